//! The lab itself: other tests prove nothing unless it is what it claims to be.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

use crate::harness::{Family, Kind, Lab, wait_until};

#[test]
fn each_host_has_its_own_repository() {
    let lab = Lab::of(3).families(&[Family::RedHat, Family::Debian]).boot();
    let installs = [
        (lab.host(1), "dnf -qy install etcd-3.5.16"),
        (lab.host(2), "apt-get -qq install etcd-server=3.5.16-1"),
    ];
    for (host, install) in &installs {
        host.hide_package("etcd", "3.5");
        assert!(!host.succeeds(install));
        host.publish_package("etcd", "3.5");
        host.break_etcd_package("3.5");
        host.sh(install);
        assert!(!host.succeeds("systemctl start etcd"));
    }
    lab.host(3).sh("dnf -qy install etcd-3.5.16 && systemctl start etcd");
    assert_eq!(lab.host(3).etcd_version(), "3.5.16");
}

#[test]
fn every_kind_joins_one_cluster_kubernetes_too() {
    let kinds = [Kind::Tarball, Kind::Kubeadm, Kind::Container, Kind::Quadlet, Kind::Debian];
    let lab =
        Lab::of(5).etcd("3.4").kinds(&kinds).setting("listen-metrics-urls", "http://{address}:2381").boot();
    let load = lab.load();
    let [tarball, kubeadm, container, quadlet, debian] = [1, 2, 3, 4, 5].map(|number| lab.host(number));
    for host in lab.hosts() {
        assert_eq!(host.etcd_version(), "3.4.23");
        assert_eq!(host.etcd_header("cluster_id"), tarball.etcd_header("cluster_id"));
        host.sh(&format!("curl -sSf http://{}:2381/health | grep true", host.address));
    }

    assert_eq!(tarball.sh(&format!("readlink /proc/{}/exe", tarball.etcd_pid())), "/usr/local/bin/etcd");
    assert_eq!(
        tarball.sh("lab-etcdctl member list | cut -d, -f3 | sort | xargs"),
        "etcd1 host2 host3 host4 host5"
    );
    assert_eq!(kubeadm.etcd_image(), "registry:5000/etcd:3.4.23-0");
    for host in [&container, &quadlet] {
        assert_eq!(host.etcd_image(), "registry:5000/etcd:3.4.23");
    }
    assert_eq!(quadlet.sh("systemctl show -P SourcePath etcd"), "/etc/containers/systemd/etcd.container");
    assert!(!kubeadm.succeeds("command -v etcd etcdctl") && !quadlet.succeeds("command -v etcd etcdctl"));
    debian.sh("apt-cache show etcd-server=3.5.16-* | grep '^Maintainer: Debian'");

    quadlet.sh("systemctl restart etcd && lab-etcdctl endpoint health");

    let base = lab.serve_releases(lab.release_dir(&["3.4.23", "broken:3.5.16"]));
    let download = format!(
        "set -e; cd $(mktemp -d); curl -sSfO {base}/v3.5.16/SHA256SUMS; read _ file <SHA256SUMS
         curl -sSfO {base}/v3.5.16/$file; sha256sum --check SHA256SUMS; tar -xf $file; */etcd --version; */etcd"
    );
    tarball.try_sh(&download).exits(1).says("etcd Version: 3.5.16").says("broken on purpose");
    assert_eq!(load.finish().lost, 0);
}

#[test]
fn new_etcd_comes_from_the_given_releases() {
    let lab = Lab::of(1).etcd("3.6").kind(Kind::Tarball).boot();
    assert!(lab.host(1).etcd_version().starts_with("3.6."));
    assert_eq!(lab.load().finish().lost, 0);
}

#[test]
fn old_etcd_turns_away_a_client_without_a_certificate() {
    let lab = Lab::of(1).etcd("3.1").boot();
    let curl = "curl -sS --cacert $LAB/pki/ca.crt https://host1:2379/version";
    lab.try_sh(curl).never_says("etcdserver");
    lab.try_sh(&format!("{curl} --cert $LAB/pki/client.crt --key $LAB/pki/client.key"))
        .says(r#""etcdcluster":"3.1.0""#);
    lab.load().wait_for_writes(10);
}

#[test]
fn the_load_notices_an_outage_and_a_lost_write() {
    let lab = Lab::of(1).family(Family::Debian).etcd("3.5").plain().boot();
    let load = lab.load();
    load.wait_for_writes(10);
    lab.host(1).sh("systemctl stop etcd && sleep 1 && systemctl start etcd");
    lab.host(1).sh("lab-etcdctl del --prefix /lab/load/");
    load.wait_for_writes(10);

    let report = load.finish();
    assert!(report.lost >= 10 && report.lost < report.acknowledged, "{report:?}");
    assert!(report.longest_gap >= Duration::from_secs(1), "{report:?}");
}

#[test]
fn the_load_moves_on_from_a_stopped_member() {
    let lab = Lab::of(3).etcd("3.4").boot();
    let load = lab.load();
    for host in lab.hosts() {
        host.sh("systemctl stop etcd");
        load.wait_for_writes(10);
        host.sh("systemctl start etcd");
    }
    assert_eq!(load.finish().lost, 0);
}

#[test]
fn nothing_outlives_a_killed_owner() {
    let mut owner = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/lab"))
        .args(["--hosts", "1", "--", "sh", "-c"])
        .arg("setsid sleep 600 >/dev/null & echo $LAB /proc/$!/root /proc/$(cat $LAB/host1.pid)/root $(cat $LAB/cgroups); wait")
        .stdout(Stdio::piped())
        .process_group(0)
        .spawn()
        .unwrap();
    let mut traces = String::new();
    BufReader::new(owner.stdout.take().unwrap()).read_line(&mut traces).unwrap();
    let traces: Vec<_> = traces.split_whitespace().map(Path::new).collect();
    assert!(traces.len() >= 4 && traces.iter().all(|trace| trace.exists()), "{traces:?}");

    kill_process_group(Pid::from_child(&owner), Signal::KILL).unwrap();
    owner.wait().unwrap();
    wait_until("the lab is gone", || !traces.iter().any(|trace| trace.exists()));
}
