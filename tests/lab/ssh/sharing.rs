//! What the operator already has: a live master, and an ssh-agent.

use super::{WHO, stdout_of};
use crate::harness::{Lab, wait_until};

const SSH: &str = "ssh -F $LAB/ssh_config";

/// The master logs in, and then nothing else can, as after a one-time code.
fn lab_with_master(hosts: usize) -> Lab {
    let lab = Lab::of(hosts).boot();
    lab.try_sh("echo \"ControlPath $LAB/master-%h\" >>$LAB/ssh_config").exits(0);
    lab.try_sh(&format!("{SSH} -fNM root@{} >/dev/null 2>&1", lab.host(1).address)).exits(0);
    lab.host(1).sh("mv /root/.ssh/authorized_keys /root/keys");
    lab
}

#[test]
fn a_live_master_is_used_and_left_alive() {
    let lab = lab_with_master(2);
    let run = lab.play(WHO).json().run().exits(0);
    assert_eq!(["host1", "host2"].map(|host| stdout_of(&run, host, "who")), ["root@host1", "root@host2"]);
    wait_until("the agent has left", || !lab.host(1).succeeds("pgrep -f '[a]gent-'"));
    lab.try_sh(&format!("{SSH} -O exit {}", lab.host(1).address)).exits(0);
    lab.play(WHO).run().exits(1).says("Permission denied");
}

#[test]
fn a_live_master_passes_a_bastion() {
    let lab = lab_with_master(2);
    lab.host(2).cut_off("192.0.2.1");
    let jump = format!("-J{}", lab.host(1).address);
    let run = lab.play(WHO).args(["-l", "host2"]).var("ansible_ssh_extra_args", &jump).json().run().exits(0);
    assert_eq!(stdout_of(&run, "host2", "who"), "root@host2");
}

#[test]
fn a_run_outlives_the_master_that_it_shared() {
    let lab = lab_with_master(1);
    let playbook = r#"
play "Hold" {
  hosts "all"
  shell("touch /root/held; until test -e /root/go; do sleep 0.05; done; echo once >>/root/trace") timeout 1m
}"#;
    let run = lab.play(playbook).spawn();
    wait_until("the step runs", || lab.host(1).succeeds("test -e /root/held"));
    lab.host(1).sh("mv /root/keys /root/.ssh/authorized_keys");
    lab.try_sh(&format!("{SSH} -O exit {}", lab.host(1).address)).exits(0);
    lab.host(1).sh("touch /root/go");
    run.wait().exits(0);
    assert_eq!(lab.host(1).sh("cat /root/trace"), "once");
}

#[test]
fn the_agent_is_forwarded_only_when_asked_for() {
    let lab = Lab::of(1).boot();
    lab.try_sh("sed -i /IdentityAgent/d $LAB/ssh_config").exits(0);
    let exec = |flags: &str| {
        let rollplay = env!("CARGO_BIN_EXE_rollplay");
        lab.try_sh(&format!(
            "ssh-agent sh -c 'ssh-add -q $LAB/id_ed25519 && {rollplay} exec all \"ssh-add -l\" {flags}'"
        ))
    };
    exec("").exits(1).says("Could not open a connection to your authentication agent");
    exec("-e ansible_ssh_extra_args=-A").exits(0).says("lab (ED25519)");
    lab.try_sh("echo ForwardAgent yes >>$LAB/ssh_config").exits(0);
    exec("").exits(0).says("lab (ED25519)");
}

#[test]
fn a_master_that_is_full_or_silent_is_passed_over() {
    let lab = Lab::of(1).boot();
    let address = &lab.host(1).address;
    lab.host(1).sh("echo MaxSessions 1 >/etc/ssh/sshd_config.d/one.conf && systemctl restart ssh");
    lab.try_sh("echo \"ControlPath $LAB/master\" >>$LAB/ssh_config").exits(0);
    lab.try_sh(&format!("{SSH} -fM root@{address} 'touch busy; sleep 600' >/dev/null 2>&1")).exits(0);
    wait_until("the only session is taken", || lab.host(1).succeeds("test -e /root/busy"));
    lab.play(WHO).run().exits(0);

    let master = format!("$({SSH} -O check {address} 2>&1 | tr -dc 0-9)");
    lab.try_sh(&format!("kill -STOP {master}")).exits(0);
    lab.play(WHO).run().exits(0);
}
