use super::{WHO, failure_of, nothing_is_left_running, stdout_of};
use crate::harness::{Family, Lab, SUDO_PASSWORD};

const SWITCHING: &str = r#"
play "Switch users" {
  hosts "all"
  become "root"
  command("id -un") as "default"
  shell("echo $(id -un) $HOME") as "another" become "app"
  copy("/home/app/note", content="mine") become "app"
  command("id -un") as "login" become none
  command("id -un") as "again"
}
"#;

#[test]
fn each_step_runs_as_the_user_that_it_names() {
    let lab = Lab::of(1).family(Family::Debian).boot();
    for user in ["root", "deploy", "guarded"] {
        if user == "deploy" {
            lab.host(1).sh("echo MaxSessions 1 >/etc/ssh/sshd_config.d/one.conf && systemctl restart ssh");
        }
        let run = lab.play(SWITCHING).args(["-u", user]).json();
        let run = if user == "guarded" { run.var("ansible_become_password", SUDO_PASSWORD) } else { run };
        let run = run.run().exits(0).never_says(SUDO_PASSWORD);

        let users = ["default", "another", "login", "again"].map(|label| stdout_of(&run, "host1", label));
        assert_eq!(users, ["root", "app /home/app", user, "root"]);
        assert_eq!(lab.host(1).sh("stat -c %U /home/app/note && rm /home/app/note"), "app");
        nothing_is_left_running(&lab);
    }
    assert!(!lab.host(1).sh("journalctl").contains(SUDO_PASSWORD));
}

#[test]
fn the_command_line_or_the_inventory_turns_sudo_on() {
    let lab = Lab::of(1).boot();
    let run = lab.play(WHO).args(["-u", "deploy", "-b"]).json().run().exits(0);
    assert_eq!(stdout_of(&run, "host1", "who"), "root@host1");

    lab.try_sh("cp $LAB/inventory.ini hosts.ini").exits(0);
    lab.write(
        "host_vars/host1.yml",
        format!(
            "ansible_user: guarded\nansible_become: yes\nansible_become_user: app\n\
             ansible_become_password: {SUDO_PASSWORD}\n"
        ),
    );
    let run = lab.play(WHO).args(["-i", "hosts.ini", "-vvv"]).json().run().exits(0).never_says(SUDO_PASSWORD);
    assert_eq!(stdout_of(&run, "host1", "who"), "app@host1");
}

#[test]
fn a_refusal_by_sudo_is_explained() {
    let lab = Lab::of(1).boot();
    lab.host(1).sh(&format!("echo app:{SUDO_PASSWORD} | chpasswd"));
    for (user, password, explanation) in [
        ("guarded", None, "ansible_become_password"),
        ("guarded", Some("not-the-one"), "password is incorrect"),
        ("app", Some(SUDO_PASSWORD), "sudoers"),
    ] {
        let mut run = lab.play(WHO).args(["-u", user, "-b"]).json();
        if let Some(password) = password {
            run = run.var("ansible_become_password", password);
        }
        let run = run.run().exits(1).never_says("not-the-one").never_says(SUDO_PASSWORD);
        assert!(failure_of(&run, "host1").contains(explanation), "{run}");
        nothing_is_left_running(&lab);
    }
}

/// Hosts that lock an account after a few failures must not see one for every step.
#[test]
fn a_wrong_password_is_tried_once() {
    let lab = Lab::of(1).boot();
    let playbook = r#"
play "Insist" {
  hosts "all"
  become "root"
  do {
    command("true") retries 2 delay 10ms
  } always {
    command("true")
  }
}
"#;
    lab.play(playbook).args(["-u", "guarded"]).var("ansible_become_password", "wrong").run().exits(1);
    nothing_is_left_running(&lab);
    assert_eq!(lab.host(1).sh("journalctl --sync && journalctl | grep -c 'authentication failure'"), "1");
}

#[test]
fn a_custom_module_runs_as_another_user_where_nothing_can_be_executed() {
    let lab = Lab::of(1).family(Family::Debian).boot();
    lab.host(1).sh("mkdir /srv/tmp && mount -t tmpfs -o noexec,mode=1777 none /srv/tmp");
    lab.write("who.sh", "#!/bin/sh\necho \"{\\\"stdout\\\": \\\"$(id -un) ${0%/*/*}\\\"}\"\n");
    let playbook = r#"
module who() -> (stdout: string) from "who.sh" readonly
play "Ask" {
  hosts "all"
  who() become "app" env {TMPDIR: "/srv/tmp"}
}
"#;
    let run = lab.play(playbook).args(["-u", "deploy"]).json().run().exits(0);
    assert_eq!(stdout_of(&run, "host1", "who"), "app /srv/tmp");
    assert_eq!(lab.host(1).sh("ls -A /srv/tmp"), "");
}
