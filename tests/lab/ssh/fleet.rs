//! More hosts than sshd lets in at once, and than the limit on open files has room for.

use super::nothing_is_left_running;
use crate::harness::{Lab, Output};

const MEET: &str = r#"
play "Meet" {
  hosts "all"
  shell("echo {{ host.name }} >>/srv/before")
  barrier
  shell("echo {{ host.name }} >>/srv/after")
}
"#;

const LOCK: &str = r#"
play "Lock" {
  hosts "all[0:7]"
  lock(host.name)
}
"#;

/// This limit has room for 6 connections, and would be used up by 15.
fn run_with_96_files(lab: &Lab, playbook: &str) -> Output {
    let fleet = lab.directory().join("fleet.ini");
    let rollplay = lab.play(playbook).arg("-i").arg(fleet).args(["--reconnect-timeout", "0"]).into_command();
    Output::of(lab.command("prlimit").arg("--nofile=96").args(rollplay.get_args()))
}

#[test]
fn neither_max_startups_nor_a_low_limit_on_open_files_fails_a_host() {
    let lab = Lab::of(1).addresses(24).boot();
    let host = lab.host(1);
    let visits =
        |file: &str| host.sh(&format!("wc -l </srv/{file}; sort -u /srv/{file} | wc -l; rm /srv/{file}"));
    lab.play(MEET).run().exits(0);
    host.sh("rm /srv/before /srv/after");

    // Past its limit, sshd drops each connection only by chance.
    let some_were_dropped = (0..8).any(|_| {
        lab.play(MEET).arg("-i").arg(lab.directory().join("fleet.ini")).run().exits(0);
        assert_eq!([visits("before"), visits("after")], ["24\n24"; 2]);
        host.succeeds("journalctl -u ssh | grep -q MaxStartups")
    });
    assert!(some_were_dropped);

    run_with_96_files(&lab, MEET).exits(0).never_says("connecting again");
    assert_eq!([visits("before"), visits("after")], ["24\n24"; 2]);

    run_with_96_files(&lab, LOCK).exits(1).says("allows 6 connections, and locks keep them all open");
    nothing_is_left_running(&lab);
}
