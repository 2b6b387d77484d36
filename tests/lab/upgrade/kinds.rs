//! Tarballs, kubeadm's static Pods, Quadlet and Debian's own packages, under write load.
#![allow(clippy::unwrap_used)]

use std::fs;

use super::{UNDO, assert_healthy_on, in_turn, pids, upgrade};
use crate::harness::{Host, Kind, Lab, Rollplay, wait_until};

/// Kills the controller as soon as that member's old process has ended.
fn kill_at_restart(run: Rollplay, host: &Host) {
    let old = format!("test -e /proc/{}", host.etcd_pid());
    run.spawn().kill_when("the member has stopped", || !host.succeeds(&old));
    wait_until("the agent is gone", || !host.succeeds("pgrep -x '.*agent.*'"));
}

#[test]
#[ignore = "too slow for every run: `scripts/test --thorough` has it"]
fn tarballs_of_old_etcd_go_from_3_3_to_3_5_in_any_group() {
    let lab = Lab::of(3).etcd("3.3").kind(Kind::Tarball).boot();
    let inventory = fs::read_to_string(lab.directory().join("inventory.ini")).unwrap();
    let inventory = lab.write("store.ini", inventory.replace("[etcd]", "[store]"));
    let upgrade = || upgrade(&lab).arg("-i").arg(&inventory);
    let from = |directory: &std::path::Path| {
        upgrade().var("etcd_group", "store").var("etcd_release_dir", directory.to_str().unwrap())
    };
    let load = lab.load();
    let before = pids(&lab);
    upgrade().run().exits(1).says("no host in the group etcd");

    // The last hop's tarball is found to be damaged before the first hop begins.
    let damaged = lab.release_dir(&["3.4.23", "3.5.16"]);
    lab.try_sh(&format!("echo >>{}/etcd-v3.5.16-*", damaged.display())).exits(0);
    from(&damaged).run().exits(1).says("does not have the checksum that SHA256SUMS lists");
    assert_eq!(pids(&lab), before);

    let hosts = in_turn(&lab);
    let files = "cd /usr/local/bin; sha256sum etcd*; cat /etc/etcd.env";
    let old_files = hosts[0].sh(files);
    from(&lab.release_dir(&["broken:3.4.23"]))
        .run()
        .exits(1)
        .says("It was rolled back, and runs 3.3.15")
        .says("broken on purpose")
        .says("Next: The cluster serves");
    assert_eq!((hosts[0].sh(files), hosts[0].etcd_version()), (old_files, "3.3.15".into()));

    let base = lab.serve_releases(lab.release_dir(&["3.4.16", "3.4.23", "3.5.16"]));
    let by_url = || upgrade().args(["-l", "store"]).var("etcd_release_url", &base).var("etcd_version", "3.5");
    let run = by_url().run().exits(0).says("etcd-v3.4.23-linux").never_says("etcd-v3.4.16-linux");
    assert!(run.stdout.ends_with("Next: Nothing is left to do.\n"), "{run}");
    assert_healthy_on(&lab, "3.5.16");
    assert_eq!(load.finish().lost, 0);
    for host in lab.hosts() {
        assert_eq!(host.sh("(etcdctl version; etcdutl version) | grep -c 'version: 3.5.16'"), "2");
        assert_eq!(
            host.sh("cd /var/lib/rollplay-etcd-releases; ls; previous/etcd --version | head -1"),
            "previous\netcd Version: 3.4.23"
        );
    }
}

#[test]
fn kubernetes_static_pods_go_from_3_4_to_3_5_past_a_bad_image_and_a_killed_controller() {
    let lab = Lab::of(3).etcd("3.4").kind(Kind::Kubeadm).setting("debug", "false").boot();
    let load = lab.load();
    let hosts = in_turn(&lab);
    let manifests = "cd /etc/kubernetes; ls -A manifests*; cat manifests/etcd.yaml";
    let before = (pids(&lab), hosts[0].sh(manifests));

    let from = |repository| upgrade(&lab).var("etcd_image_repository", repository).run().exits(1);
    from("registry:5000/mislabelled/etcd").says("holds etcd 3.4.23, not 3.5.16");
    assert_eq!(pids(&lab), before.0);
    from("registry:5000/broken/etcd").says("It was rolled back, and runs 3.4.23").says("broken on purpose");
    assert_eq!((hosts[0].sh(manifests), hosts[0].etcd_version()), (before.1, "3.4.23".into()));

    kill_at_restart(upgrade(&lab), &hosts[0]);
    kill_at_restart(upgrade(&lab).arg("--resume"), &hosts[1]);
    upgrade(&lab)
        .run()
        .exits(0)
        .says("etcd.local.imageTag: 3.5.16-0")
        .says("extraArgs, if it is there: debug goes");
    assert_healthy_on(&lab, "3.5.16");
    assert_eq!(load.finish().lost, 0);
    for host in lab.hosts() {
        assert_eq!(host.etcd_image(), "registry:5000/etcd:3.5.16-0");
        let manifest = host.sh(manifests);
        assert!(manifest.starts_with("etcd.yaml\napiVersion"), "{manifest}");
        assert!(manifest.contains("path: /livez") && !manifest.contains("--debug"), "{manifest}");
    }
}

#[test]
fn a_cluster_of_quadlet_debians_packages_and_a_tarball_survives_a_killed_controller() {
    let lab = Lab::of(3).etcd("3.4").kinds(&[Kind::Quadlet, Kind::Debian, Kind::Tarball]).boot();
    let releases = lab.release_dir(&["3.5.16"]);
    let run = || upgrade(&lab).var("etcd_release_dir", releases.to_str().unwrap());
    let load = lab.load();
    let (quadlet, source) = (lab.host(1), "cat /etc/containers/systemd/etcd.container");
    // The leader goes last, so Quadlet's member is first.
    let id = quadlet.sh("lab-etcdctl member list | grep etcd3 | cut -d, -f1");
    in_turn(&lab)[2].sh(&format!("lab-etcdctl move-leader {id}"));

    let before = quadlet.sh(source);
    let broken = run().var("etcd_image_repository", "registry:5000/broken/etcd").run().exits(1);
    broken.says("It was rolled back, and runs 3.4.23 from registry:5000/etcd:3.4.23");
    assert_eq!(quadlet.sh(source), before);

    kill_at_restart(run(), &quadlet);
    kill_at_restart(run().arg("--resume"), &lab.host(2));
    assert!(lab.host(2).succeeds(&format!("test -e {UNDO}")));
    kill_at_restart(run(), &lab.host(3));
    run().arg("--resume").run().exits(0);
    assert_healthy_on(&lab, "3.5.16");
    assert_eq!(load.finish().lost, 0);
    assert_eq!(quadlet.sh(source), before.replace("3.4.23", "3.5.16"));
    assert!(lab.host(2).sh("dpkg-query --show etcd-server").contains("3.5.16"));
}
