//! Hosts as they really are. One host takes on each quirk in turn, and keeps most of them.

use std::fs;

use super::{WHO, nothing_is_left, stdout_of};
use crate::harness::{Lab, SUDO_PASSWORD};

const ROLLPLAY: &str = env!("CARGO_BIN_EXE_rollplay");

/// `$PPID` is the agent.
const AGENT: &str = r#"
play "Where" {
  hosts "all"
  shell('dirname "$(readlink /proc/$PPID/exe)"') as "cache"
}
"#;

#[test]
fn a_host_with_every_quirk_is_reached_and_left_clean() {
    let lab = Lab::of(1).untouched().boot();
    a_banner_and_a_noisy_profile_are_skipped(&lab);
    binary_output_and_a_daemon_do_not_hold_up_the_run(&lab);
    a_closed_stdout_does_not_stop_the_run(&lab);
    lab.play(WHO).var("ansible_ssh_extra_args", "-oForkAfterAuthentication=yes").run().exits(0);
    nothing_is_left(&lab);
    the_sudo_password_is_asked_for_on_the_terminal(&lab);
    requiretty_is_met(&lab);
    the_agent_finds_a_place_that_is_safe_and_allows_programs(&lab);
    a_changed_host_key_is_refused_with_a_remedy_that_works(&lab);
    nothing_is_left(&lab);
}

fn a_banner_and_a_noisy_profile_are_skipped(lab: &Lab) {
    lab.host(1).sh(r#"
        echo 'Authorised use only' >/etc/banner
        printf '%s\n' 'Banner /etc/banner' 'AuthorizedKeysFile /home/%u/.ssh/authorized_keys .ssh/authorized_keys' \
          >/etc/ssh/sshd_config.d/quirks.conf && systemctl restart ssh
        echo 'seq 5000; echo "stty: not a terminal" >&2; printf "Welcome \377"' >/root/.bashrc"#);
    lab.try_sh("ssh -F $LAB/ssh_config host1 true").says("Authorised use only").says("Welcome");
    let run = lab.play(WHO).json().run().exits(0).never_says("Authorised").never_says("Welcome");
    assert_eq!(stdout_of(&run, "host1", "who"), "root@host1");
}

fn binary_output_and_a_daemon_do_not_hold_up_the_run(lab: &Lab) {
    let playbook = r#"
play "Odd commands" {
  hosts "all"
  shell('printf "a\000\377\033[2Jb"; head -c 100000 /bin/bash >&2') as "binary"
  shell('sleep 600 & echo $!') as "daemon"
}
"#;
    let run = lab.play(playbook).arg("-v").json().run().exits(0).never_says("\u{1b}");
    assert_eq!(stdout_of(&run, "host1", "binary"), "a\0\u{fffd}\u{1b}[2Jb");
    nothing_is_left(lab);
    lab.host(1).sh(&format!("kill {}", stdout_of(&run, "host1", "daemon")));
}

fn a_closed_stdout_does_not_stop_the_run(lab: &Lab) {
    let steps = r#"play "Talk" {
  hosts "all"
  shell("seq 50000")
  command("touch /root/reached")
}"#;
    lab.write("talk.play", steps);
    lab.try_sh(&format!("set -o pipefail; '{ROLLPLAY}' run talk.play -v | head -n 1")).exits(0);
    assert!(lab.host(1).succeeds("test -e /root/reached"));
    nothing_is_left(lab);
}

fn the_sudo_password_is_asked_for_on_the_terminal(lab: &Lab) {
    lab.write("who.play", WHO);
    // Like a person, it types only once the prompt has turned the echo off.
    let typed = lab.try_sh(&format!(
        r#"export ROLLPLAY='{ROLLPLAY}'
        {{ until [ -s pty ] && stty -F "$(<pty)" -a | grep -q -e '-echo ' || ((SECONDS > 60)); do sleep 0.05; done
          echo {SUDO_PASSWORD}; }} |
        script -qec 'tty >pty; exec "$ROLLPLAY" run who.play -u guarded -b -K -v' /dev/null"#
    ));
    typed.exits(0).says("sudo password: ").says("root@host1").never_says(SUDO_PASSWORD);
    lab.try_sh(&format!("setsid -w '{ROLLPLAY}' run who.play -b -K")).exits(2).says("needs a terminal");
}

fn requiretty_is_met(lab: &Lab) {
    let host = lab.host(1);
    host.sh("echo 'Defaults requiretty' >/etc/sudoers.d/tty");
    host.sh("echo MaxSessions 1 >/etc/ssh/sshd_config.d/one.conf && systemctl restart ssh");
    lab.try_sh("ssh -F $LAB/ssh_config deploy@host1 sudo true").exits(1).says("must have a tty");
    let every_byte: Vec<u8> = (0..=255).cycle().take(500_000).collect();
    lab.write("bytes", &every_byte);
    let playbook = r#"
play "Through a terminal" {
  hosts "all"
  become "root"
  copy("/root/bytes", src="bytes")
  fetch("/root/bytes", dest="back", flat=true)
  command("rm /root/bytes")
}
"#;
    let as_user =
        |user, password| lab.play(playbook).args(["-u", user]).var("ansible_become_password", password);
    for run in [lab.play(playbook).args(["-u", "deploy"]), as_user("guarded", SUDO_PASSWORD)] {
        run.run().exits(0);
        assert!(fs::read(lab.path("back")).unwrap() == every_byte);
        fs::remove_file(lab.path("back")).unwrap();
    }
    as_user("guarded", "wrong").run().exits(1).says("password is incorrect");
    nothing_is_left(lab);

    host.sh("rm /usr/bin/script");
    lab.play(WHO).args(["-u", "deploy", "-b"]).run().exits(1).says("Install `script`").says("!requiretty");
    host.sh("rm /etc/sudoers.d/tty");
}

fn the_agent_finds_a_place_that_is_safe_and_allows_programs(lab: &Lab) {
    let host = lab.host(1);
    let uid = host.sh("id -u app");
    // Another user has made app's cache first, with a program of the agent's name and size in it.
    host.sh(&format!(
        r"mount -o bind,ro /home/app /home/app && mount -t tmpfs -o noexec,mode=1777 noexec /tmp
        agent=$(echo /root/.rollplay/agent-*) && planted=/var/tmp/rollplay-{uid}/${{agent##*/}}
        mkdir -m 755 ${{planted%/*}} && printf '#!/bin/sh\ntouch /tmp/planted; exit\n' >$planted
        truncate -r $agent $planted && chmod 755 $planted && chown -R guarded ${{planted%/*}}"
    ));
    let run = lab.play(AGENT).args(["-u", "app"]).json().run().exits(0);
    let cache = format!("/dev/shm/rollplay-{uid}");
    assert_eq!(stdout_of(&run, "host1", "cache"), cache);
    assert!(!host.succeeds("test -e /tmp/planted"));
    assert_eq!(host.sh(&format!("stat -c '%U %a' {cache} {cache}/* | uniq")), "app 700");

    // The login's home is missing, and `nobody` has neither a home nor a login shell.
    host.sh("sed -i s,:/home/deploy:,:/missing:, /etc/passwd");
    let homeless = lab.play(AGENT).args(["-u", "deploy", "-b"]).var("ansible_become_user", "nobody");
    assert_eq!(stdout_of(&homeless.json().run().exits(0), "host1", "cache"), "/var/tmp/rollplay-65534");

    host.sh("mount -o remount,bind,noexec /dev/shm");
    let run = lab.play(AGENT).args(["-u", "app"]).run().exits(1).says("/home/app: not writable");
    run.says(&format!("/var/tmp/rollplay-{uid}: not this user's")).says("mounted noexec");
}

fn a_changed_host_key_is_refused_with_a_remedy_that_works(lab: &Lab) {
    lab.host(1).sh("cd /etc/ssh && rm ssh_host_* && ssh-keygen -A && systemctl restart ssh");
    let fingerprint = lab.host(1).sh("ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key | cut -d' ' -f2");
    let run = lab.play(WHO).run().exits(1).says("has changed").says(&fingerprint);
    let (_, remedy) = run.stdout.split_once("remove the old key with `").unwrap();
    let remedy = remedy.split('`').next().unwrap();
    assert!(remedy.contains(&*lab.directory().to_string_lossy()), "{remedy}");
    lab.try_sh(remedy).exits(0);
    lab.play(WHO).run().exits(1).says("The host key is not known");
}
