//! The hops into 3.6 and 3.7, from release tarballs.
#![allow(clippy::unwrap_used)]

use super::{assert_healthy_on, pids, upgrade};
use crate::harness::{Host, Kind, Lab, Rollplay};

fn from_tarballs(lab: &Lab) -> Rollplay<'_> {
    upgrade(lab).var("etcd_release_dir", lab.releases().to_str().unwrap())
}

fn v2(host: &Host, path: &str, options: &str) {
    host.sh(&format!("curl -sSf http://{}:2379/v2/keys{path} {options}", host.address));
}

#[test]
fn a_quiet_cluster_with_v2_on_and_a_monitor_goes_from_3_5_to_3_7() {
    let lab = Lab::of(3)
        .etcd("3.5.33")
        .kind(Kind::Tarball)
        .plain()
        .setting("enable-v2", "true")
        .setting("discovery-fallback", "proxy")
        .setting("v2-deprecation", "not-yet")
        .setting("experimental-initial-corrupt-check", "true")
        .setting("experimental-watch-progress-notify-interval", "5s")
        .boot();
    let first = lab.host(1);
    first.sh("lab-etcdctl put kept 1");
    for host in lab.hosts() {
        let poll = format!("while sleep 0.5; do curl -s http://{}:2379/health; done", host.address);
        host.sh(&format!("systemd-run --quiet --unit=monitor sh -c '{poll}'"));
    }
    let count = |host: Host| host.try_sh("grep SNAPSHOT_COUNT /etc/etcd.env").stdout;
    let (before, counts) = (pids(&lab), lab.hosts().map(count).collect::<Vec<_>>());

    // No listing shows this key.
    v2(&first, "/_hidden", "-X PUT -d value=1");
    from_tarballs(&lab).run().exits(1).says("3.6 has no v2 store, and this cluster's holds /_hidden");
    assert_eq!(pids(&lab), before);
    v2(&first, "/_hidden", "-X DELETE");

    from_tarballs(&lab).run().exits(0);
    assert_healthy_on(&lab, "3.7.1");
    assert_eq!(lab.hosts().map(count).collect::<Vec<_>>(), counts);
    for host in lab.hosts() {
        assert_eq!(host.sh("lab-etcdctl get kept --print-value-only"), "1");
        assert!(!host.succeeds("journalctl -u etcd | grep -E 'panic|Main process exited'"), "{}", host.name);
        assert_eq!(
            host.sh("grep -E 'GATES|EXPERIMENTAL' /etc/etcd.env"),
            "ETCD_FEATURE_GATES=InitialCorruptCheck=true"
        );
        assert!(!host.succeeds("grep etcdctl2 /etc/profile.d/etcdctl.sh"));
    }
}

#[test]
fn keys_under_a_v2_api_that_is_off_are_found() {
    let lab = Lab::of(1)
        .etcd("3.5.33")
        .kind(Kind::Tarball)
        .plain()
        .setting("enable-v2", "true")
        .setting("snapshot-count", "2")
        .boot();
    let host = lab.host(1);
    for key in ["/old", "/older", "/oldest"] {
        v2(&host, key, "-X PUT -d value=1");
    }
    host.sh("sed -i /ENABLE_V2/d /etc/etcd.env; systemctl restart etcd");
    from_tarballs(&lab).var("allow_downtime", "true").run().exits(1).says("holds /old, /older, /oldest");
}

#[test]
fn kubernetes_pods_quadlet_and_a_tarball_go_from_3_5_to_3_7_under_load() {
    let lab = Lab::of(3)
        .etcd("3.5.33")
        .kinds(&[Kind::Kubeadm, Kind::Quadlet, Kind::Tarball])
        .setting("experimental-initial-corrupt-check", "true")
        .boot();
    let load = lab.load();
    from_tarballs(&lab).run().exits(0).says("feature-gates=InitialCorruptCheck=true is added");
    assert_healthy_on(&lab, "3.7.1");
    assert_eq!(load.finish().lost, 0);
}
