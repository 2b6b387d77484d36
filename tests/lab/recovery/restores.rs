use std::fs;

use serde_json::Value;

use super::{FIXTURE, confirmed, fetched_snapshot, restore, test_data};
use crate::harness::{Family, Host, Lab, Rollplay};

const DATA: &str = "/var/lib/etcd/default.etcd";

/// All that a restore which does not go ahead must leave alone.
fn footprint(lab: &Lab) -> Vec<String> {
    lab.hosts().map(|host| host.invocation("etcd") + &host.sh(&format!("ls -A {DATA}"))).collect()
}

#[track_caller]
fn refuses(lab: &Lab, run: Rollplay, reason: &str) {
    let before = footprint(lab);
    run.run().exits(1).says(reason);
    assert_eq!(footprint(lab), before);
}

/// The ID of the cluster that the hosts form, each of them holding the backup's data and taking writes.
#[track_caller]
fn restored_cluster(lab: &Lab) -> u64 {
    let id = lab.host(1).etcd_header("cluster_id");
    for host in lab.hosts() {
        assert_eq!((host.etcd_header("cluster_id"), test_data(&host)), (id, "gold".into()), "{}", host.name);
        assert_eq!(
            host.sh("lab-etcdctl member list | grep -c ', started,'"),
            lab.hosts().count().to_string()
        );
        host.sh(&format!("lab-etcdctl put probe 1 && test ! -e {DATA}/.restore"));
    }
    id
}

#[test]
fn a_fetched_backup_brings_back_a_cluster_whose_members_are_all_dead() {
    let lab = Lab::of(3).families(&[Family::RedHat, Family::Debian]).etcd("3.5").boot();
    let [first, second, third] = [1, 2, 3].map(|number| lab.host(number));
    third.sh(&format!(
        "systemctl stop etcd && mv {DATA}/member/wal /var/lib/etcd/log &&
         echo ETCD_WAL_DIR=/var/lib/etcd/log >>/etc/etcd/etcd.conf && systemctl start etcd"
    ));
    first.sh("lab-etcdctl put treasure gold");
    let snapshot = fetched_snapshot(&lab);
    first.sh("lab-etcdctl put treasure lead");
    let (old_cluster, old_revision) = (first.etcd_header("cluster_id"), first.etcd_header("revision"));

    refuses(&lab, restore(&lab, &snapshot), "To go ahead, run with -e confirm=true");
    refuses(&lab, confirmed(&lab, &snapshot).args(["-l", "host1"]), "-l leaves out host2, host3");
    second.sh(r#"cd /usr/local/sbin; cat >env <<'END'
#!/bin/sh
case "$*" in *--initial-cluster*) echo out of inodes >&2; exit 1; esac
exec /usr/bin/env "$@"
END
chmod +x env"#);
    refuses(&lab, confirmed(&lab, &snapshot), "out of inodes");
    second.sh("rm /usr/local/sbin/env");

    // One has only stopped and keeps its data on a mount, one has lost its disk, and one has a corrupt store.
    for host in lab.hosts() {
        host.sh("systemctl stop etcd");
    }
    first.sh(&format!("mount --bind {DATA} {DATA}"));
    second.sh(&format!("rm -r {DATA}"));
    third.sh(&format!("yes | head -c 20000 >{DATA}/member/snap/db; ! systemctl start etcd"));
    let old_data = first.sh(&format!("cat {DATA}/member/snap/db | sha256sum"));

    restore(&lab, &snapshot)
        .arg("--check")
        .run()
        .exits(0)
        .says(&format!("cluster {old_cluster:x}, etcd 3.5.16"));
    assert!(!second.succeeds(&format!("test -e {DATA}")));

    let run = confirmed(&lab, &snapshot).var("ansible_user", "deploy").run().exits(0);
    assert_eq!(first.etcd_header("revision"), old_revision + 1_000_000_000);
    let new_cluster = restored_cluster(&lab);
    assert_ne!(new_cluster, old_cluster);
    run.says(&format!("are the new cluster {new_cluster:x}"));
    first.try_sh(&format!("lab-etcdctl get treasure --rev {old_revision}")).says("has been compacted");
    assert_eq!(first.sh(&format!("cat {DATA}/member.before-restore-*/snap/db | sha256sum")), old_data);
    third.sh("ls /var/lib/etcd/log/*.wal /var/lib/etcd/log.before-restore-*/*.wal");
    assert_eq!(second.sh(&format!("stat -c '%U %a' {DATA}")), "etcd 700");

    first.sh("lab-etcdctl put treasure silver");
    let before = footprint(&lab);
    confirmed(&lab, &snapshot).run().exits(0).says("already restored from this snapshot");
    assert_eq!((footprint(&lab), test_data(&first)), (before, "silver".into()));

    // As from `etcdctl snapshot save`, with no manifest.
    lab.try_sh(&format!("cp '{snapshot}' bare.db")).exits(0);
    let revision = first.etcd_header("revision");
    confirmed(&lab, "bare.db").var("etcd_restore_again", "true").run().exits(0).says("with no manifest");
    assert!(first.etcd_header("revision") >= revision + 1_000_000_000);
    assert!(![old_cluster, new_cluster].contains(&restored_cluster(&lab)));
}

#[test]
fn a_member_in_a_container_is_restored_with_the_programs_of_its_image() {
    let lab = Lab::of(2).etcd("3.5").registry().boot();
    let host = lab.host(1);
    host.containerize_etcd("registry:5000/etcd:3.5.16");
    host.sh("rm /usr/bin/etcd /usr/bin/etcdutl && lab-etcdctl put treasure gold");
    let snapshot = fetched_snapshot(&lab);
    host.sh("lab-etcdctl put treasure lead");
    let old_cluster = host.etcd_header("cluster_id");
    lab.host(2).sh("systemctl stop etcd");

    confirmed(&lab, &snapshot).run().exits(0);
    assert_ne!(restored_cluster(&lab), old_cluster);
    assert_eq!(host.etcd_image(), "registry:5000/etcd:3.5.16");
}

fn v2(host: &Host, path: &str, options: &str) -> Value {
    let answer = host.sh(&format!("curl -sSf 'http://{}:2379/v2/keys/{path}' {options}", host.address));
    serde_json::from_str::<Value>(&answer).unwrap()["node"].take()
}

#[test]
fn the_first_format_restores_and_damaged_backups_do_not() {
    let lab = Lab::of(1).etcd("3.4").plain().boot();
    let host = lab.host(1);
    for (damage, reason) in [
        ("rm snapshot.db", "is not a file"),
        ("truncate -s -1 snapshot.db", "is not a sound snapshot"),
        ("rm v2-keys.json", "v2-keys.json is missing, or is not the file that"),
        ("truncate -s 9 manifest.json", "it is not JSON"),
        ("sed -i 's/\"format\": 1/\"format\": 2/' manifest.json", "is not a manifest of format 1"),
        ("sed -i s/3.4.0/3.5.0/ manifest.json", "has etcd 3.4.23, and the snapshot needs 3.5.0"),
        ("true", "Set enable-v2=true"),
    ] {
        lab.try_sh(&format!("rm -rf copy && cp -r '{FIXTURE}' copy && cd copy && {damage}")).exits(0);
        refuses(&lab, confirmed(&lab, "copy/snapshot.db"), reason);
    }

    // A member that will not start leaves the restore unfinished, and the next run completes it.
    host.sh("systemctl stop etcd; printf 'ETCD_ENABLE_V2=true\\nETCD_LOGGER=none\\n' >>/etc/etcd/etcd.conf");
    let snapshot = format!("{FIXTURE}/snapshot.db");
    let run = confirmed(&lab, &snapshot).var("etcd_start_timeout", "5s").run().exits(1);
    run.says("The revision goes back").says("Its log says").says("The restore stopped halfway");
    host.sh(&format!("test ! -e {DATA}/.restore && sed -i /LOGGER/d /etc/etcd/etcd.conf"));
    confirmed(&lab, &snapshot).run().exits(0);
    restored_cluster(&lab);
    assert_eq!(v2(&host, "legacy", "")["value"], "kept");
    assert_eq!(host.sh(&format!("ls -d {DATA}/member.before-restore-* | wc -l")), "1");
}

#[test]
fn old_etcd_gets_both_of_its_stores_back() {
    let lab = Lab::of(3).etcd("3.1").plain().boot();
    let host = lab.host(2);
    host.sh("lab-etcdctl put treasure gold");
    v2(&host, "a%20b/%25%3F%C3%A9", "-X PUT --data-urlencode 'value=x=1&y +%\n'");
    v2(&host, "blank", "-X PUT -d value=");
    v2(&host, "lease", "-X PUT -d dir=true -d ttl=5000");
    let snapshot = fetched_snapshot(&lab);
    let saved = fs::read_to_string(lab.path(&snapshot.replace("snapshot.db", "v2-keys.json"))).unwrap();
    assert!(saved.contains("/a b/%?é"), "{saved}");
    v2(&host, "later", "-X PUT -d value=lost");
    let old_cluster = host.etcd_header("cluster_id");

    confirmed(&lab, &snapshot).run().exits(0);
    assert_ne!(restored_cluster(&lab), old_cluster);
    let nodes = v2(&host, "?recursive=true&sorted=true&quorum=true", "")["nodes"].take();
    let [directory, blank, lease] = &nodes.as_array().unwrap()[..] else { panic!("{nodes}") };
    assert_eq!([&directory["nodes"][0]["key"], &directory["nodes"][0]["value"]], ["/a b/%?é", "x=1&y +%\n"]);
    assert_eq!(blank["value"], "");
    assert!(lease["dir"] == true && lease["ttl"].as_u64().unwrap() <= 5000, "{lease}");
}
