//! Adding a member, certificates, backup, restore and uninstall, on the kinds of member that other tools install.
#![allow(clippy::unwrap_used)]

use std::fs;

use crate::harness::{Host, Kind, Lab, Rollplay, wait_until};

fn playbook<'lab>(lab: &'lab Lab, name: &str) -> Rollplay<'lab> {
    lab.playbook(format!("playbooks/{name}.play"))
}

fn edit_inventory(lab: &Lab, edit: impl FnOnce(String) -> String) {
    let path = lab.directory().join("inventory.ini");
    fs::write(&path, edit(fs::read_to_string(&path).unwrap())).unwrap();
}

fn add_to_group(lab: &Lab, host: &str) {
    edit_inventory(lab, |text| text.replacen("host2\n", &format!("host2\n{host}\n"), 1));
}

fn voters(host: &Host) -> String {
    host.sh("lab-etcdctl member list | grep -c ', started,.*, false$'")
}

fn test_data(host: &Host) -> String {
    host.sh("lab-etcdctl get treasure --print-value-only")
}

/// Gives the backup's name.
fn back_up(lab: &Lab) -> String {
    lab.run_with_kills(|| playbook(lab, "backup_etcd"), 50).exits(0);
    lab.host(1).sh("ls -A /var/backups/etcd | tail -1")
}

fn restore<'lab>(lab: &'lab Lab, name: &str) -> Rollplay<'lab> {
    playbook(lab, "restore_etcd").var("etcd_snapshot", name).var("confirm", "true")
}

fn uninstall<'lab>(lab: &'lab Lab, limit: &str) -> Rollplay<'lab> {
    playbook(lab, "uninstall_etcd").var("confirm", "true").args(["-l", limit])
}

/// Adds host3 to a cluster of two, which has `quota-backend-bytes` set.
fn grow(lab: &Lab) {
    add_to_group(lab, "host3");
    let load = lab.load();
    let install = || playbook(lab, "install_etcd").var("etcd_release_dir", lab.releases().to_str().unwrap());
    lab.run_with_kills(install, 80).exits(0);
    assert_eq!((voters(&lab.host(1)), load.finish().lost), ("3".into(), 0));
    let new = lab.host(3);
    new.sh(&format!(
        "cat /proc/{}/{{cmdline,environ}} | grep -qziE 'quota.backend.bytes=[0-9]{{7}}'",
        new.etcd_pid()
    ));
    assert_eq!(new.etcd_version(), "3.5.16");
}

fn restore_and_shrink(lab: &Lab, leaving: usize) {
    let staying = lab.host(3 - leaving);
    staying.sh("lab-etcdctl put treasure gold");
    let name = back_up(lab);
    staying.sh("lab-etcdctl put treasure lead");
    lab.run_with_kills(|| restore(lab, &name), 150).exits(0);
    assert_eq!((test_data(&staying), voters(&staying)), ("gold".into(), "3".into()));

    let host = lab.host(leaving);
    lab.run_with_kills(|| uninstall(lab, &host.name), 40).exits(0);
    assert_eq!((test_data(&staying), voters(&staying)), ("gold".into(), "2".into()));
    let left = "pgrep -x etcd; ls -A /var/lib/etcd; systemctl cat etcd
        ls -d /usr/local/bin/etcd* /etc/etcd.env /etc/kubernetes/manifests*/etcd.yaml /etc/containers/systemd/etcd*";
    assert_eq!(host.try_sh(left).stdout, "");
}

#[test]
fn a_kubespray_cluster_grows_gets_a_new_ca_is_restored_and_shrinks() {
    let lab = Lab::of(3)
        .members(2)
        .etcd("3.5")
        .kind(Kind::Tarball)
        .setting("quota-backend-bytes", "100000000")
        .boot();
    let first = lab.host(1);
    grow(&lab);

    let files =
        "cd /etc/ssl/etcd/ssl; sha256sum ca.pem ca-key.pem admin-host1.pem node-host2.pem | cut -c-64";
    let before = first.sh(files);
    lab.run_with_kills(|| playbook(&lab, "redeploy_certificates").var("redeploy_ca", "true"), 350).exits(0);
    assert!(first.sh(files).lines().all(|sum| !before.contains(sum)));

    let inventory = fs::read_to_string(lab.directory().join("inventory.ini")).unwrap();
    lab.write("mistaken.ini", inventory.replace(&lab.host(3).address, &lab.host(2).address));
    uninstall(&lab, "host3")
        .args(["-i", "mistaken.ini"])
        .run()
        .exits(1)
        .says("host3 and host2 are both member");
    assert_eq!(voters(&first), "3");

    first.write(
        "/run/systemd/system/client.service",
        "[Unit]\nRequires=etcd.service\n[Service]\nExecStart=sleep 1d\n",
    );
    first.sh("systemctl start client");
    restore_and_shrink(&lab, 2);
    first.sh("systemctl is-active client");
}

#[test]
fn a_kubernetes_cluster_of_kubeadm_grows_gets_new_certificates_is_restored_and_shrinks() {
    let lab = Lab::of(3)
        .members(2)
        .etcd("3.5")
        .kind(Kind::Kubeadm)
        .kubelets()
        .setting("quota-backend-bytes", "100000000")
        .boot();
    playbook(&lab, "etcd_static_pod")
        .var("etcd_image", "registry:5000/etcd:3.5.16")
        .run()
        .exits(1)
        .says("was not written by this playbook");
    grow(&lab);
    assert_eq!(lab.host(3).etcd_image(), "registry:5000/etcd:3.5.16-0");

    let files = "cd /etc/kubernetes/pki; sha256sum etcd/{server,peer,healthcheck-client}.crt apiserver-etcd-client.crt | cut -c-64";
    let before = lab.host(1).sh(files);
    playbook(&lab, "redeploy_certificates").run().exits(0);
    assert!(lab.host(1).sh(files).lines().all(|sum| !before.contains(sum)));
    restore_and_shrink(&lab, 1);
}

#[test]
#[ignore = "too slow for every run: `scripts/test --thorough` has it"]
fn a_quadlet_cluster_without_tls_grows_is_restored_and_shrinks() {
    let lab = Lab::of(3)
        .members(2)
        .etcd("3.5")
        .kind(Kind::Quadlet)
        .plain()
        .setting("quota-backend-bytes", "100000000")
        .boot();
    grow(&lab);
    restore_and_shrink(&lab, 1);
}

#[test]
fn two_clusters_in_one_group_are_never_taken_for_one() {
    let lab = Lab::of(2).members(1).etcd("3.5").boot();
    let releases = lab.release_dir(&["3.4.23", "3.5.16"]);
    edit_inventory(&lab, |text| text + "\n[other]\nhost2\n");
    let found = playbook(&lab, "install_etcd")
        .var("etcd_group", "other")
        .var("etcd_release_dir", releases.to_str().unwrap());
    found.run().exits(0).says("host2 (tarball)");
    assert_eq!(lab.host(2).etcd_version(), "3.5.16");
    edit_inventory(&lab, |text| text.replace("[etcd]\n", "[etcd]\nhost2\n"));

    playbook(&lab, "backup_etcd").args(["-l", "host1"]).var("etcd_backup_fetch", "here").run().exits(0);
    let snapshot = lab.try_sh("printf %s here/*.db").stdout;
    let pids = || lab.hosts().map(|host| host.etcd_pid()).collect::<Vec<_>>();
    let before = pids();
    for run in [playbook(&lab, "backup_etcd"), restore(&lab, &snapshot), uninstall(&lab, "etcd")] {
        run.run().exits(1).says("Give each a group of its own");
    }
    restore(&lab, &snapshot)
        .args(["-l", "host2", "--check"])
        .run()
        .exits(0)
        .says("a snapshot of ANOTHER CLUSTER");
    assert_eq!(pids(), before);
    uninstall(&lab, "host2").run().exits(0).says("The whole cluster is destroyed");
    assert_eq!((lab.host(1).etcd_pid(), lab.host(2).succeeds("pgrep -x etcd")), (before[0], false));
}

#[test]
fn a_backup_of_a_full_store_is_complete_and_its_restore_is_never_made_twice() {
    let lab = Lab::of(3).etcd("3.5").plain().setting("quota-backend-bytes", "1000000").boot();
    let [first, second] = [1, 2].map(|number| lab.host(number));
    let v2 =
        |options| second.sh(&format!("curl -sSf http://{}:2379/v2/keys/legacy {options}", second.address));
    second.sh("echo ETCD_ENABLE_V2=true >>/etc/etcd/etcd.conf; systemctl restart etcd");
    v2("-X PUT -d value=kept");
    first.sh("mkdir -p /var/backups/etcd/.20200101T000000-killed.part; lab-etcdctl put treasure gold
        while head -c 100000 /dev/zero | lab-etcdctl put filler; do :; done");
    let backup = playbook(&lab, "backup_etcd").var("etcd_backup_fetch", "here").run();
    backup.exits(0).says("The backup on host1 LACKS /legacy");
    lab.try_sh("grep kept here/*-v2-keys.json").exits(0);
    assert_eq!(first.sh("ls -A /var/backups/etcd | wc -l"), "1");

    // The third member does not start, and the other two serve.
    let (third, snapshot) = (lab.host(3), lab.try_sh("printf %s here/*.db").stdout);
    third.sh("echo ETCD_LOGGER=none >>/etc/etcd/etcd.conf");
    restore(&lab, &snapshot)
        .var("etcd_start_timeout", "12s")
        .run()
        .exits(1)
        .says("The restore stopped halfway");
    wait_until("the new cluster takes a change", || first.succeeds("lab-etcdctl del treasure"));
    third.sh("sed -i /LOGGER/d /etc/etcd/etcd.conf");
    restore(&lab, &snapshot).arg("--resume").run().exits(0).says("Finish the restore");
    assert_eq!(test_data(&third), "");
    assert!(v2("").contains("kept"));
    third.sh("lab-etcdctl put treasure silver && test -z \"$(lab-etcdctl alarm list)\"");
}

#[test]
fn a_member_joins_a_cluster_with_authentication() {
    let lab = Lab::of(2).members(1).etcd("3.5").plain().boot();
    lab.host(1).sh("lab-etcdctl user add root:sesame-word && lab-etcdctl user grant-role root root && lab-etcdctl auth enable");
    edit_inventory(&lab, |text| text.replace("[etcd]\n", "[etcd]\nhost2\n"));
    playbook(&lab, "install_etcd")
        .var("etcd_user", "root")
        .var("etcd_password", "sesame-word")
        .run()
        .exits(0);
    assert_eq!(lab.host(1).sh("lab-etcdctl --user root:sesame-word member list | grep -c ', false$'"), "2");
}
