//! Backups, proved by restoring them.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::footprint;
use crate::harness::Lab;

#[test]
fn a_fetched_backup_restores_even_when_a_member_was_down() {
    let lab = Lab::of(3).etcd("3.5").boot();
    let back_up = || lab.playbook("playbooks/backup_etcd.play").var("etcd_backup_fetch", "kept here");
    let host = lab.host(2);
    host.sh("lab-etcdctl put treasure gold");

    let before = footprint(&lab);
    back_up().arg("--check").run().exits(0);
    back_up().var("etcd_backup_tag", "../up").run().exits(1).says("may hold only letters");
    assert_eq!(footprint(&lab), before);
    assert!(!lab.path("kept here").exists());

    lab.host(1).sh("systemctl stop etcd");
    back_up().run().exits(0).says("host1 is not backed up").says("is on host2, host3");
    let mut fetched: Vec<_> =
        fs::read_dir(lab.path("kept here")).unwrap().map(|file| file.unwrap().path()).collect();
    fetched.sort();
    let [manifest, snapshot] = &fetched[..] else { panic!("{fetched:?}") };
    assert_eq!(manifest.extension().unwrap(), "json");
    assert_eq!(snapshot.extension().unwrap(), "db");
    assert_eq!(snapshot.metadata().unwrap().permissions().mode() & 0o077, 0);

    lab.host(3).sh("systemctl stop etcd");
    back_up().var("etcd_backup_tag", "alone").run().exits(1).says("No backup was taken");
    assert_eq!(host.sh("ls -A /var/backups/etcd | cut -d- -f2-"), "manual");

    host.write("/root/snapshot.db", fs::read(snapshot).unwrap());
    host.sh("systemctl stop etcd; etcdutl snapshot restore /root/snapshot.db --data-dir /root/restored && \
         systemd-run --property=Type=notify etcd --data-dir /root/restored");
    assert_eq!(host.sh("etcdctl get treasure --print-value-only"), "gold");
}
