use crate::harness::Lab;

#[test]
fn an_edited_file_keeps_its_owner_mode_and_attributes() {
    let lab = Lab::of(1).boot();
    let host = lab.host(1);
    host.sh(
        "mkdir /srv/edit && cd /srv/edit && echo old | tee copy lineinfile replace && chown app:deploy * &&
             chmod 2750 * && setfattr -n trusted.note -v kept *",
    );
    let playbook = r#"
play "Edit" {
  hosts "all"
  become "root"
  copy("/srv/edit/copy", content="new\n")
  lineinfile("/srv/edit/lineinfile", regexp='^old', line="new")
  replace("/srv/edit/replace", regexp='^old', replace="new")
}
"#;
    lab.play(playbook).args(["-u", "deploy"]).run().exits(0);

    for name in ["copy", "lineinfile", "replace"] {
        let state = host.sh(&format!(
            "cd /srv/edit && cat {name} && stat -c '%U:%G %a' {name} && getfattr --only-values -n trusted.note {name}"
        ));
        assert_eq!(state, "new\napp:deploy 2750\nkept", "{name}");
    }
    assert_eq!(host.sh("ls -A /srv/edit"), "copy\nlineinfile\nreplace");
}

#[test]
fn owners_are_the_hosts_own_users() {
    let lab = Lab::of(1).boot();
    let playbook = r#"
play "Give away" {
  hosts "all"
  file("/srv/given", state="directory", owner="app", group="deploy", mode="0750")
  copy("/srv/given/note", content="yours", owner="guarded", group="app", mode="0640")
}
"#;
    lab.play(playbook).run().exits(0);
    assert_eq!(lab.host(1).sh("stat -c '%U:%G %a' /srv/given{,/note}"), "app:deploy 750\nguarded:app 640");

    let again = lab.play(playbook).json().run().exits(0);
    assert_eq!(again.events("run_finished")[0]["recap"]["host1"]["changed"], 0, "{again}");
}
