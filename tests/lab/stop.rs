//! `rollplay stop` during a real rollout.

use crate::harness::Lab;

#[test]
fn an_upgrade_stops_between_members_and_resumes_without_a_lost_write() {
    let lab = Lab::of(3).etcd("3.4").boot();
    let load = lab.load();
    let upgrade = || lab.playbook("playbooks/upgrade_etcd.play").var("etcd_version", "3.5");
    let upgraded = || lab.hosts().filter(|host| host.etcd_version().starts_with("3.5")).count();

    let mut run = upgrade().spawn();
    run.wait_for_text("batch 1 of 3");
    lab.rollplay().arg("stop").run().exits(0);
    run.wait().exits(130).says("Stopped after");
    assert!((1..3).contains(&upgraded()));
    for host in lab.hosts() {
        host.sh("lab-etcdctl endpoint health");
    }

    upgrade().arg("--resume").run().exits(0);
    assert_eq!((upgraded(), load.finish().lost), (3, 0));
}
