//! A second run finishes what an interrupted one began.

use super::{UNDO, assert_healthy_on, in_turn, invocations, upgrade, upgrade_to};
use crate::harness::{Host, Lab, wait_until};

/// Kills an upgrade as soon as `condition` holds on `host`, and lets the host come to rest.
fn kill_when(lab: &Lab, host: &Host, condition: &str) {
    upgrade(lab).var("etcd_version", "3.4").spawn().kill_when(condition, || host.succeeds(condition));
    wait_until("the agent is gone", || !host.succeeds("pgrep -x 'dnf|.*agent.*'"));
}

#[test]
#[ignore = "too slow for every run: `scripts/test --thorough` has it"]
fn an_upgrade_of_old_etcd_is_finished_whatever_state_it_was_left_in() {
    let lab = Lab::of(3).etcd("3.3").boot();
    let load = lab.load();
    let hosts = in_turn(&lab);

    kill_when(&lab, &hosts[0], "grep TRUSTED /etc/etcd/etcd.conf");
    kill_when(&lab, &hosts[1], "etcd --version | grep 3.4.23");
    assert_eq!(hosts[0].etcd_version(), "3.4.23");
    assert!(hosts[1].succeeds(&format!("test -e {UNDO}")));
    hosts[1].sh("systemctl stop etcd");
    upgrade(&lab).arg("--check").run().exits(0).says(&format!("left {} stopped", hosts[1].name));
    assert!(!hosts[1].succeeds("systemctl is-active etcd"));

    let done_already = hosts[0].invocation("etcd");
    upgrade_to(&lab, "3.4").exits(0);
    assert_healthy_on(&lab, "3.4.23");
    assert_eq!(hosts[0].invocation("etcd"), done_already);

    let before = invocations(&lab);
    hosts[2].sh("rm -r /var/backups/etcd/*-after-* /etc/profile.d/etcdctl.sh");
    upgrade_to(&lab, "3.4").exits(0);
    assert_eq!(invocations(&lab), before);
    for host in &hosts {
        assert_eq!(
            host.sh("ls /var/backups/etcd/*-after-3.4.23/snapshot.db /etc/profile.d/etcdctl.sh | wc -l"),
            "2"
        );
    }

    // Begun by hand: one member stopped on the new package, another still running over it.
    hosts[0].sh("dnf -qy install etcd-3.5.16; systemctl stop etcd");
    hosts[1].sh("dnf -qy install etcd-3.5.16");
    upgrade(&lab).run().exits(0);
    assert_healthy_on(&lab, "3.5.16");
    assert_eq!(load.finish().lost, 0);
}
