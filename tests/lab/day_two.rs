//! Status, defragmentation, settings, replacing a member, downgrades and patching, under write load.
#![allow(clippy::unwrap_used)]

use std::fs;

use crate::harness::{Family, Host, Kind, Lab, Rollplay, wait_until};

fn playbook<'lab>(lab: &'lab Lab, name: &str) -> Rollplay<'lab> {
    lab.playbook(format!("playbooks/{name}.play")).var("etcd_start_timeout", "40s")
}

fn configure<'lab>(lab: &'lab Lab, settings: &str) -> Rollplay<'lab> {
    playbook(lab, "configure_etcd").args(["-e", &format!("{{etcd_settings: {{{settings}}}}}")])
}

fn from_tarballs<'lab>(lab: &'lab Lab, name: &str) -> Rollplay<'lab> {
    playbook(lab, name).var("etcd_release_dir", lab.releases().to_str().unwrap())
}

fn pids(lab: &Lab) -> Vec<u32> {
    lab.hosts().map(|host| host.etcd_pid()).collect()
}

fn versions(lab: &Lab) -> Vec<String> {
    lab.hosts().map(|host| host.etcd_version()).collect()
}

fn voters(host: &Host) -> String {
    host.sh("lab-etcdctl member list | grep ', started,.*, false$' | cut -d, -f3 | sort | xargs")
}

#[test]
fn a_full_store_is_shown_and_cured_by_a_quota_or_by_compaction() {
    let lab = Lab::of(3).etcd("3.5").kind(Kind::Tarball).setting("quota-backend-bytes", "3000000").boot();
    let first = lab.host(1);
    let fill = || first.sh("while head -c 200000 /dev/zero | lab-etcdctl put filler; do :; done");
    playbook(&lab, "status_etcd").run().exits(0).says("leader").says("/3 ");
    let load = lab.load();
    fill();
    playbook(&lab, "status_etcd").run().exits(1).says("NOSPACE");

    let before = pids(&lab);
    configure(&lab, "quota-backend-bytes: 9000000").arg("--check").run().exits(0);
    playbook(&lab, "defrag_etcd").var("etcd_compact", "true").arg("--check").run().exits(0);
    assert_eq!(pids(&lab), before);
    lab.run_with_kills(|| configure(&lab, "quota-backend-bytes: 9000000"), 120).exits(0);
    first.sh("lab-etcdctl put probe 1");

    fill();
    lab.run_with_kills(|| playbook(&lab, "defrag_etcd").var("etcd_compact", "true"), 70).exits(0);
    first.sh("lab-etcdctl put probe 2");
    assert_eq!(load.finish().lost, 0);
    lab.host(2).sh("systemctl stop etcd");
    playbook(&lab, "status_etcd").run().exits(1).says("no answer").says("before-configure");
}

#[test]
fn settings_change_on_packages_quadlet_and_kubernetes_pods_and_a_wiped_pod_joins_again() {
    let lab = Lab::of(3).etcd("3.5").kinds(&[Kind::Package, Kind::Quadlet, Kind::Kubeadm]).boot();
    let (load, before) = (lab.load(), pids(&lab));
    configure(&lab, "no-such-flag: 1").run().exits(1).says("Nothing was changed");
    configure(&lab, "data-dir: /tmp/other").run().exits(1).says("cannot be changed in place");
    assert_eq!(pids(&lab), before);

    // etcd takes this, and then cannot listen on sshd's port.
    configure(&lab, "listen-metrics-urls: 'http://0.0.0.0:22'").run().exits(1).says("It was rolled back");
    assert_eq!(pids(&lab).iter().zip(&before).filter(|(now, old)| now != old).count(), 1);

    configure(&lab, "snapshot-count: 12345").run().exits(0);
    for host in lab.hosts() {
        host.sh(&format!(
            "cat /proc/{}/{{cmdline,environ}} | grep -qzi 'snapshot.count=12345'",
            host.etcd_pid()
        ));
    }
    let configured = pids(&lab);
    configure(&lab, "snapshot-count: 12345").run().exits(0).says("has these settings already");
    playbook(&lab, "defrag_etcd").run().exits(0);
    playbook(&lab, "status_etcd").run().exits(0);
    assert_eq!(pids(&lab), configured);

    let pod = lab.host(3);
    pod.sh(&format!("rm -r /var/lib/etcd/member; kill -9 {}", pod.etcd_pid()));
    playbook(&lab, "replace_etcd_member").var("etcd_member", "host3").run().exits(0);
    assert_eq!((voters(&pod).as_str(), load.finish().lost), ("host1 host2 host3", 0));
}

#[test]
fn a_wiped_member_joins_again_and_a_host_that_is_gone_is_replaced() {
    let lab = Lab::of(4).members(3).etcd("3.5").kind(Kind::Tarball).boot();
    let (first, load) = (lab.host(1), lab.load());
    let replace = |name| from_tarballs(&lab, "replace_etcd_member").var("etcd_member", name);
    replace("etcd2").run().exits(0).says("etcd2 is healthy");

    lab.host(2).sh("systemctl stop etcd; rm -r /var/lib/etcd/member; systemctl start --no-block etcd");
    replace("etcd2").arg("--check").run().exits(0).says("join again as a learner");
    lab.run_with_kills(|| replace("etcd2"), 110).exits(0);
    assert_eq!(voters(&first), "etcd1 etcd2 etcd3");

    lab.host(3).sh("systemctl stop etcd; systemctl stop ssh");
    replace("etcd3").run().exits(1).says("No host can take its place");
    let inventory = lab.directory().join("inventory.ini");
    fs::write(&inventory, fs::read_to_string(&inventory).unwrap().replacen("host2\n", "host2\nhost4\n", 1))
        .unwrap();
    replace("etcd3").run().exits(0).says("Take host3 out of the inventory");
    replace("etcd3").run().exits(0).says("Nothing to replace");
    assert_eq!((voters(&first).as_str(), load.finish().lost), ("etcd1 etcd2 host4", 0));
}

#[test]
fn a_half_done_hop_is_abandoned() {
    let lab = Lab::of(3).family(Family::Debian).etcd("3.4").boot();
    let load = lab.load();
    lab.host(2).sh("apt-get install -qy 'etcd-server=3.5.*' && systemctl restart etcd");
    wait_until("it serves", || lab.host(2).succeeds("lab-etcdctl put probe 1"));
    playbook(&lab, "downgrade_etcd").arg("--check").run().exits(0).says("Abandon the upgrade to 3.5");
    assert_eq!(versions(&lab), ["3.4.23", "3.5.16", "3.4.23"]);
    lab.run_with_kills(|| playbook(&lab, "downgrade_etcd"), 130).exits(0);
    playbook(&lab, "downgrade_etcd").run().exits(0).says("Nothing to downgrade");
    assert_eq!((versions(&lab), load.finish().lost), (vec!["3.4.23".to_owned(); 3], 0));
}

#[test]
fn new_etcd_goes_back_from_3_7_to_3_5_on_kubernetes_pods_quadlet_and_a_tarball() {
    let lab = Lab::of(3).etcd("3.7.1").kinds(&[Kind::Kubeadm, Kind::Quadlet, Kind::Tarball]).boot();
    let load = lab.load();
    let downgrade = |minor| from_tarballs(&lab, "downgrade_etcd").var("etcd_version", minor);
    downgrade("3.5").run().exits(1).says("one minor version at a time");
    lab.run_with_kills(|| downgrade("3.6"), 200).exits(0);
    assert_eq!(versions(&lab), ["3.6.14"; 3]);
    downgrade("3.5").run().exits(0);
    assert_eq!((versions(&lab), load.finish().lost), (vec!["3.5.33".to_owned(); 3], 0));
}

#[test]
fn hosts_are_patched_and_rebooted_in_turn_and_etcd_keeps_its_version() {
    let lab = Lab::of(3).families(&[Family::Debian, Family::RedHat, Family::Debian]).etcd("3.4").boot();
    let (load, before) = (lab.load(), pids(&lab));
    let due = lab.host(3);
    due.sh("touch /run/reboot-required");
    playbook(&lab, "patch_hosts").arg("--check").run().exits(0);
    assert_eq!(pids(&lab), before);

    let mut running = playbook(&lab, "patch_hosts").spawn();
    wait_until("the host goes down", || running.has_ended() || due.is_off());
    assert!(!running.has_ended(), "{}", running.output());
    due.power_cycle();
    running.wait().exits(0);
    let after = pids(&lab);
    assert_eq!((&after[..2], versions(&lab)), (&before[..2], vec!["3.4.23".to_owned(); 3]));
    playbook(&lab, "patch_hosts").run().exits(0);
    assert_eq!((pids(&lab), load.finish().lost), (after, 0));
}
