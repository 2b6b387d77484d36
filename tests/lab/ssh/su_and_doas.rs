use std::path::Path;
use std::process::Command;

use super::{failure_of, nothing_is_left_running, stdout_of};
use crate::harness::{Lab, Output, SUDO_PASSWORD as PASSWORD};

const WHO: &str = r#"
play "Who" {
  hosts "all"
  copy("~/bytes", content=range(50000) | join("\r\n"))
  shell("echo $(id -un) $HOME ${LC_ALL-} $(wc -l <~/bytes)") as "who"
}
"#;

/// The method, and that there is one, come from ansible.cfg.
fn become_with(lab: &Lab, method: &str, (login, user): (&str, &str), password: Option<&str>) -> Output {
    let config = format!(
        "[defaults]\nremote_user = {login}\n\
         [privilege_escalation]\nbecome = True\nbecome_method = {method}\nbecome_user = {user}\n"
    );
    lab.write("ansible.cfg", config);
    let run = lab.play(WHO).json();
    let run = if let Some(password) = password { run.var("ansible_become_password", password) } else { run };
    let run = run.run().never_says(PASSWORD).never_says("not-the-one");
    nothing_is_left_running(lab);
    run
}

#[track_caller]
fn assert_became(run: Output, user_and_home: &str) {
    assert_eq!(stdout_of(&run.exits(0), "host1", "who"), format!("{user_and_home} 49999"));
}

#[track_caller]
fn assert_refused(run: Output, why: &str) {
    let run = run.exits(1);
    assert!(failure_of(&run, "host1").contains(why), "{run}");
}

#[test]
fn su_takes_the_password_of_the_user_to_become() {
    let lab = Lab::of(1).boot();
    lab.host(1).sh(&format!("echo root:{PASSWORD} | chpasswd && usermod -s /usr/sbin/nologin app"));
    let su = |users, password| become_with(&lab, "su", users, password);
    assert_became(su(("root", "app"), None), "app /home/app");
    assert_became(su(("root", "app"), Some("not-the-one")), "app /home/app");
    assert_became(su(("deploy", "root"), Some(PASSWORD)), "root /root");
    assert_refused(su(("deploy", "root"), None), "ansible_become_password");
    assert_refused(su(("deploy", "root"), Some("not-the-one")), "su says that the password is incorrect");
    assert_refused(su(("root", "nobody-here"), None), "does not exist");
    assert!(!lab.host(1).sh("journalctl").contains(PASSWORD));
}

#[test]
fn doas_works_with_and_without_a_password() {
    let lab = Lab::of(1).boot();
    let doas = |users, password| become_with(&lab, "doas", users, password);
    assert_refused(doas(("deploy", "root"), None), "Install doas");

    let prepare = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/lab.d/prepare");
    let package = Output::of(Command::new(prepare).arg("doas")).exits(0).stdout;
    for file in ["usr/bin/doas", "etc/pam.d/doas"] {
        lab.host(1)
            .write(&format!("/{file}"), std::fs::read(Path::new(package.trim_end()).join(file)).unwrap());
    }
    lab.host(1).write("/etc/doas.conf", "permit nopass deploy\npermit guarded\n");
    lab.host(1).sh("chmod 4755 /usr/bin/doas && chmod 600 /etc/doas.conf");

    assert_became(doas(("deploy", "app"), None), "app /home/app");
    assert_became(doas(("deploy", "root"), Some("not-the-one")), "root /root");
    assert_became(doas(("guarded", "root"), Some(PASSWORD)), "root /root");
    assert_refused(doas(("guarded", "root"), None), "ansible_become_password");
    assert_refused(
        doas(("guarded", "root"), Some("not-the-one")),
        "doas says that the password is incorrect",
    );
    assert_refused(doas(("app", "root"), None), "doas.conf");
    assert!(!lab.host(1).sh("journalctl").contains(PASSWORD));
}
