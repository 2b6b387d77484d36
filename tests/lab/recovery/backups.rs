use std::fs;

use serde_json::Value;

use super::{FIXTURE, back_up, read_json};
use crate::harness::{Host, Lab, wait_until};

fn keys(object: &Value) -> Vec<&String> {
    object.as_object().unwrap().keys().collect()
}

/// The backups' names, with `now` for a time of this century.
fn backups(host: &Host) -> Vec<String> {
    let names = host.sh("ls -A /var/backups/etcd | sed -E 's/^20[0-9]{6}T[0-9]{6}/now/' | LC_ALL=C sort");
    names.lines().map(str::to_owned).collect()
}

#[test]
fn retention_removes_only_sound_older_backups_of_this_tag_and_cluster() {
    let lab = Lab::of(1).etcd("3.5").boot();
    let host = lab.host(1);
    back_up(&lab, "seed").var("etcd_backup_fetch", "here").run().exits(0);

    lab.try_sh("mv here/*-seed-manifest.json manifest.json").exits(0);
    let manifest = read_json(lab.path("manifest.json"));
    assert_eq!(keys(&manifest), keys(&read_json(format!("{FIXTURE}/manifest.json"))));
    assert_eq!(
        [&manifest["etcd_version"], &manifest["cluster_version"], &manifest["tag"]],
        ["3.5.16", "3.5.0", "seed"]
    );
    assert_eq!(manifest["cluster_id"], format!("{:x}", host.etcd_header("cluster_id")));
    assert_eq!(manifest["files"]["snapshot.db"]["sha256"], lab.try_sh("sha256sum here/*.db").stdout[..64]);

    host.sh(r#"set -e; cd /var/backups/etcd; mv *-seed /root/seed
        plant() { cp -a /root/seed $1; sed -i "s/\"name\": .*/\"name\": \"$1\",/" $1/manifest.json; }
        for day in 1 2 3 4 5 6 7 8 9; do plant 1999010${day}T000000-nightly; done
        plant 19990101T000000-pre-nightly
        plant 29990101T000000-nightly
        touch 19990102T000000-nightly/note
        sed -i 's/"cluster_id": "/&0/' 19990103*/manifest.json
        sed -i 's/"format": 1/"format": 2/' 19990104*/manifest.json
        rm 19990105*/manifest.json
        mv 19990106* /root/linked; ln -s /root/linked 19990106T000000-nightly
        truncate -s 100 19990109*/snapshot.db"#);
    let planted = backups(&host);
    let nightly = |keep| back_up(&lab, "nightly").var("etcd_backup_keep", keep);
    let removed = || planted.iter().filter(|name| !backups(&host).contains(name)).collect::<Vec<_>>();

    nightly("0").run().exits(1).says("must be at least 1");
    nightly("1").arg("--check").run().exits(0).says("Remove /var/backups/etcd/19990108T000000-nightly");
    host.sh("cd /usr/local/sbin; printf '#!/bin/sh\\necho disk failure >&2; exit 1' >mv; chmod +x mv");
    nightly("1").run().exits(1).says("disk failure");
    host.sh("rm /usr/local/sbin/mv");
    assert_eq!(backups(&host), planted);

    nightly("3").run().exits(0).says("19990109T000000-nightly is damaged");
    assert_eq!(removed(), ["19990101T000000-nightly", "19990107T000000-nightly"]);

    // The new backup stays even though a clock that was wrong has made another look newer.
    wait_until("a new name is due", || {
        !host.succeeds("test -e /var/backups/etcd/$(date -u +%Y%m%dT%H%M%S)-nightly")
    });
    nightly("1").run().exits(0);
    assert_eq!(removed()[2..], ["19990108T000000-nightly", "29990101T000000-nightly"]);
    assert_eq!(backups(&host).iter().filter(|name| *name == "now-nightly").count(), 1);
}

/// etcd's own server plays the master: it runs outside the unit, with an old master's files.
#[test]
fn old_etcd_inside_the_first_master_is_backed_up_where_there_are_no_members() {
    let lab = Lab::of(2).etcd("3.1").members(1).boot();
    let host = lab.host(1);
    let inventory = fs::read_to_string(lab.directory().join("inventory.ini")).unwrap();
    let inventory =
        lab.write("masters.ini", inventory.replace("[etcd]", "[masters]") + "\n[masters]\nhost2\n");
    let run = |tag| back_up(&lab, tag).arg("-i").arg(&inventory);
    run("lost").run().exits(1).says("host1 has no /etc/origin/master/master-config.yaml");

    host.sh(r"set -e; lab-etcdctl put treasure gold; systemctl stop etcd
        mkdir -p /etc/openshift /var/lib/openshift; mv /etc/etcd /etc/openshift/master; cd /etc/openshift/master
        mv /var/lib/etcd/default.etcd /var/lib/openshift/openshift.local.etcd
        systemd-run --property=Type=notify --same-dir etcd --data-dir /var/lib/openshift/openshift.local.etcd \
          --listen-client-urls https://192.0.2.11:4001 --advertise-client-urls https://192.0.2.11:4001 \
          --cert-file server.crt --key-file server.key --ca-file ca.crt
        curl -sSf --cacert ca.crt --cert peer.crt --key peer.key https://host1:4001/v2/keys/legacy -X PUT -d value=kept");
    host.write(
        "/etc/openshift/master/master-config.yaml",
        "etcdClientInfo: {ca: ca.crt, certFile: peer.crt, keyFile: peer.key, urls: ['https://host1:4001']}\n\
         etcdConfig: {storageDirectory: /var/lib/origin/openshift.local.etcd}\n",
    );
    run("dry").arg("--check").run().exits(0).says("would be on host1.");
    assert!(!host.succeeds("test -e /var/lib/origin"));
    run("both").run().exits(0).says("is on host1.");
    assert_eq!(host.sh("readlink /var/lib/origin"), "/var/lib/openshift");
    host.sh("cd /var/backups/etcd/*-both && grep -q gold snapshot.db && grep -q kept v2-keys.json");

    // A proxy serves only the v2 API, as etcd 2 does.
    host.sh("systemd-run --property=Type=notify --working-directory=/etc/openshift/master etcd --proxy on \
             --data-dir /root/proxy --listen-client-urls http://127.0.0.1:4002 --name proxy \
             --initial-cluster host1=http://localhost:2380 \
             --peer-cert-file peer.crt --peer-key-file peer.key --peer-ca-file ca.crt");
    wait_until("the proxy serves", || host.succeeds("curl -sf 127.0.0.1:4002/v2/keys/legacy"));
    run("v2").var("etcd_endpoint", "http://127.0.0.1:4002").run().exits(0);
    host.sh("cd /root && tar -xf /var/backups/etcd/*-v2/v2-data.tar.gz && \
             systemd-run --property=Type=notify etcd --data-dir /root/v2-data --force-new-cluster \
             --listen-peer-urls http://127.0.0.1:7001 --listen-client-urls http://127.0.0.1:4003 \
             --advertise-client-urls http://127.0.0.1:4003");
    assert!(host.sh("curl -sS 127.0.0.1:4003/v2/keys/legacy").contains("kept"));
}
