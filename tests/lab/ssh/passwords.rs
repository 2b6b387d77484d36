use super::{WHO, failure_of, nothing_is_left, stdout_of};
use crate::harness::{Host, Lab, Output, SUDO_PASSWORD as PASSWORD};

const INSISTING: &str = r#"
play "Insist" {
  hosts "host1"
  do {
    command("true") retries 2 delay 10ms
  } always {
    command("true")
  }
}
"#;

/// Only a password lets `guarded` in.
fn keyless(hosts: usize) -> Lab {
    let lab = Lab::of(hosts).boot();
    for host in lab.hosts() {
        host.sh("rm /home/guarded/.ssh/authorized_keys");
    }
    lab
}

fn configure(host: &Host, settings: &str) {
    host.write("/etc/ssh/sshd_config.d/a.conf", settings);
    host.sh("systemctl restart ssh");
}

fn wrong_tries(host: &Host) -> String {
    host.sh("journalctl --sync; journalctl | grep -cE 'Failed password|PAM: Authentication failure' || true")
}

fn with_password(lab: &Lab, playbook: &str, variables: &str) -> Output {
    lab.try_sh("cp $LAB/inventory.ini hosts.ini").exits(0);
    lab.write("group_vars/all.yml", format!("ansible_user: guarded\n{variables}\n"));
    lab.play(playbook).args(["-i", "hosts.ini", "-vv"]).json().run().never_says(PASSWORD)
}

#[test]
fn a_password_logs_in_and_is_in_no_process_or_file() {
    let lab = keyless(1);
    assert!(failure_of(&with_password(&lab, WHO, "").exits(1), "host1").contains("-k"));

    // The pattern does not match itself.
    let search = r#"
play "Look" {
  hosts "all"
  command("true")
  shell("""
    for process in $(pgrep -f $TMPDIR); do cat /proc/$process/cmdline /proc/$process/environ; done >seen
    grep -qa ROLLPLAY_ASKPASS seen && ! grep -ras 'lab-passwor[d]' seen $TMPDIR $XDG_STATE_HOME
    """) on "localhost"
}
"#;
    for (variable, methods) in [
        ("ansible_password", "PasswordAuthentication yes"),
        ("ansible_ssh_pass", "PasswordAuthentication no\nKbdInteractiveAuthentication yes"),
    ] {
        configure(&lab.host(1), methods);
        let run = with_password(&lab, &format!("{WHO}{search}"), &format!("{variable}: {PASSWORD}")).exits(0);
        assert_eq!(stdout_of(&run, "host1", "who"), "guarded@host1");
        nothing_is_left(&lab);
    }
    assert_eq!(wrong_tries(&lab.host(1)), "0");

    lab.write("test.play", format!("{WHO}fail('stop')"));
    let command = format!("{} run test.play -k -u guarded", env!("CARGO_BIN_EXE_rollplay"));
    let typed = "rm -r group_vars; (until grep -qs 'password:' shown; do sleep 0.05; done; sleep 0.2; echo";
    let run = lab.try_sh(&format!("{typed} {PASSWORD}) | script -qefc '{command}' shown"));
    run.exits(1)
        .says("SSH password:")
        .says("stop")
        .says(" -k")
        .never_says("unreachable:")
        .never_says(PASSWORD);
}

#[test]
fn a_wrong_password_is_tried_once_and_named() {
    let lab = keyless(1);
    for (methods, tries) in
        [("KbdInteractiveAuthentication no", "1"), ("KbdInteractiveAuthentication yes", "2")]
    {
        configure(&lab.host(1), methods);
        let run = with_password(&lab, INSISTING, "ansible_password: not-the-one")
            .exits(1)
            .never_says("not-the-one");
        assert!(failure_of(&run, "host1").contains("The SSH password was not accepted"), "{run}");
        nothing_is_left(&lab);
        assert_eq!(wrong_tries(&lab.host(1)), tries);
    }
}

#[test]
fn the_password_goes_to_no_jump_host_and_trusts_no_new_key() {
    let lab = keyless(2);
    let run = |options: &str| {
        let variables = format!("ansible_password: {PASSWORD}\nansible_ssh_extra_args: {options}");
        with_password(&lab, INSISTING, &variables)
    };
    run("-J deploy@host2").exits(0);
    // There, the same password would be right.
    run("-J guarded@host2").exits(1).says("jump host");
    assert!(!lab.host(2).succeeds("journalctl --sync; journalctl | grep 'Accepted password'"));

    let unknown = run("-o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=ask").exits(1);
    assert!(failure_of(&unknown, "host1").contains("The host key is not known"), "{unknown}");
}
