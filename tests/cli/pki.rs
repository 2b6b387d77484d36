use crate::case::Case;

const PLAYBOOK: &str = r#"
use "std/pki"
input alias: string = "etcd.example"

pki.create_ca("ca", name="test")
play "Issue" {
  hosts "one"
  pki.trust("ca.crt", "localhost", "ca")
  let issued = pki.issue("one.crt", "one.key", "localhost", "ca", subject=["CN=one"], names=["192.0.2.1", alias])
  debug("changed: {{ issued.changed }}")
}
"#;

#[test]
fn a_certificate_is_issued_once_and_again_for_a_new_name() {
    let case = Case::new(PLAYBOOK).hosts(&["one"]);
    case.run(&["--check"]).exits(0);
    assert!(!case.path("ca").exists());

    case.run(&["--diff", "-vv"]).exits(0).shows("changed: True").hides("PRIVATE KEY");
    let files = || ["ca/ca.crt", "one.key", "one.crt"].map(|name| case.read(name));
    let first = files();
    case.run(&[]).exits(0).shows("changed: False");
    assert_eq!(files(), first);

    case.run(&["-e", "alias=new.example"]).exits(0).shows("changed: True");
    assert_eq!(files()[..2], first[..2]);
    let verify = ["verify", "-CAfile", "ca.crt", "-verify_hostname", "new.example", "one.crt"];
    assert!(case.program("openssl").args(verify).status().unwrap().success());

    std::fs::remove_file(case.path("ca/ca.key")).unwrap();
    case.run(&[]).exits(1).shows("Restore it from a backup");
}
