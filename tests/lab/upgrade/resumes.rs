//! `--resume` takes an upgrade to its end, and costs no quorum on the way.
#![allow(clippy::unwrap_used)]

use super::{assert_healthy_on, in_turn, outage, upgrade, wrap_dnf};
use crate::harness::{Family, HOLD, Lab, wait_until};

/// Each member restarted once, and no two were down together.
#[track_caller]
fn assert_one_at_a_time(lab: &Lab) {
    let mut outages: Vec<_> = lab.hosts().map(|host| outage(&host)).collect();
    outages.sort_unstable();
    assert!(outages.as_flattened().is_sorted(), "{outages:?}");
}

#[test]
fn an_upgrade_that_is_killed_again_and_again_reaches_its_target_and_loses_no_write() {
    let lab = Lab::of(3).families(&[Family::Debian, Family::RedHat]).etcd("3.4").boot();
    let load = lab.load();
    let mut rng = fastrand::Rng::with_seed(2);
    let first = upgrade(&lab).var("etcd_version", "3.5").spawn();
    let (mut run, mut kills) = (first.kill_after(&lab, rng.usize(100..150)), 0);
    while run.code.is_none() {
        kills += 1;
        load.wait_for_writes(5);
        run = upgrade(&lab).arg("--resume").spawn().kill_after(&lab, rng.usize(20..90));
    }
    // The last kill may come after the run's last record.
    assert!(kills >= 4 && (run.code == Some(0) || run.contains("has finished")), "{kills} kills\n{run}");
    assert_healthy_on(&lab, "3.5.16");
    assert_eq!(load.finish().lost, 0);
    assert_one_at_a_time(&lab);
    for host in lab.hosts() {
        assert_eq!(host.sh("ls -A /var/backups/etcd | cut -d- -f2- | sort"), "after-3.5.16\nbefore-3.5");
    }
}

#[test]
fn a_partition_during_a_turn_stops_the_upgrade_and_a_second_operator_is_refused() {
    let lab = Lab::of(3).etcd("3.4").boot();
    let load = lab.load();
    let hosts = in_turn(&lab);
    wrap_dnf(&hosts[0], HOLD);
    // The last one's package restarts the service by itself.
    wrap_dnf(&hosts[2], r#"/usr/bin/dnf "$@" && systemctl restart etcd; exit"#);
    let before = hosts[0].invocation("etcd");

    let mut run = upgrade(&lab).spawn();
    wait_until("the install has begun", || run.has_ended() || hosts[0].succeeds("test -e /run/held"));
    upgrade(&lab)
        .run()
        .exits(1)
        .says("the lock `etcd` is held by")
        .says("upgrade_etcd.play")
        .never_says("Survey");
    hosts[1].cut_off(&hosts[0].address);
    hosts[1].cut_off(&hosts[2].address);
    hosts[0].sh("touch /run/go");
    let stopped = run.wait().exits(1).says("The member was left running");
    assert_eq!(hosts[0].invocation("etcd"), before);
    load.wait_for_writes(5);

    hosts[1].reconnect();
    let name = stopped.stdout.split_whitespace().find(|word| word.starts_with("--resume=")).unwrap();
    upgrade(&lab).arg(name).run().exits(0);
    assert_healthy_on(&lab, "3.5.16");
    assert_eq!(load.finish().lost, 0);
    assert_one_at_a_time(&lab);
}
