//! What stops an upgrade before it has changed anything.

use super::{assert_healthy_on, footprint, upgrade, upgrade_to};
use crate::harness::{Family, Lab, Rollplay};

#[track_caller]
fn refuses(lab: &Lab, run: Rollplay, reason: &str) {
    let before = footprint(lab);
    run.run().exits(1).says(reason);
    assert_eq!(footprint(lab), before);
}

#[test]
fn a_cluster_that_is_unhealthy_or_would_not_come_back_is_left_alone() {
    let lab = Lab::of(3).family(Family::Debian).etcd("3.4").boot();
    // Not even reloaded, which the restart would do.
    lab.host(2).sh("mkdir /etc/systemd/system/etcd.service.d; cd $_
        printf '[Service]\\nEnvironment=ETCD_FORCE_NEW_CLUSTER=true' >old.conf; touch -d '1 hour' old.conf
        cp -a /var/lib/etcd/default.etcd /var/lib/etcd/copy; echo ETCD_DATA_DIR=/var/lib/etcd/copy >>/etc/default/etcd");
    let before = footprint(&lab);
    upgrade(&lab)
        .run()
        .exits(1)
        .says("host2: force-new-cluster is still set")
        .says("host2: its next start would not find the data");
    assert_eq!(footprint(&lab), before);
    lab.host(2).sh(
        "rm -r /etc/systemd/system/etcd.service.d; sed -i '$d' /etc/default/etcd; systemctl daemon-reload",
    );
    let elsewhere = upgrade(&lab).var("etcd_unit", "store").run().exits(1);
    elsewhere
        .says("host1: it has no systemd unit store")
        .says("try -e etcd_unit=etcd")
        .never_says("not healthy");

    lab.host(3).sh("mkdir /small; mount -t tmpfs -o size=1m none /small");
    refuses(&lab, upgrade(&lab).var("etcd_backup_dir", "/small/backups"), "host3 has 1 MiB free");

    lab.host(2).sh("systemctl kill --signal=STOP etcd");
    refuses(&lab, upgrade(&lab), "host2 is not healthy: https://192.0.2.12:2379: no answer");
    lab.host(2).sh("systemctl kill --signal=CONT etcd; systemctl stop etcd");
    refuses(&lab, upgrade(&lab), "host2 is not healthy: https://192.0.2.12:2379: cannot connect");
    lab.host(2).sh("systemctl start etcd");

    lab.host(1).sh("lab-etcdctl user add root:sesame && lab-etcdctl user grant-role root root && lab-etcdctl auth enable");
    let as_root = upgrade(&lab).var("etcd_user", "root").var("etcd_password", "sesame");
    refuses(&lab, as_root, "3.5 with authentication on");
}

#[test]
fn every_blocker_on_the_way_from_old_etcd_is_named_at_once() {
    let lab = Lab::of(3).etcd("3.1").boot();
    lab.host(1).hide_package("etcd", "3.3");
    lab.host(2).sh(
        "sed -i 's|LISTEN_CLIENT_URLS=https://[0-9.]*|LISTEN_CLIENT_URLS=https://host2|' /etc/etcd/etcd.conf",
    );
    lab.host(2).sh("mkdir /etc/systemd/system/etcd.service.d");
    lab.host(2).write(
        "/etc/systemd/system/etcd.service.d/name.conf",
        "[Service]\nExecStart=\nExecStart=/usr/bin/etcd --name host2\n",
    );
    lab.host(2).sh("systemctl daemon-reload");
    // A certificate that lists only a name, which is not this host's.
    lab.host(3).write("/etc/etcd/other.crt", std::fs::read(lab.directory().join("pki/client.crt")).unwrap());
    lab.host(3).sh("sed -i 's|peer.crt|other.crt|' /etc/etcd/etcd.conf");

    let before = footprint(&lab);
    upgrade_to(&lab, "3.5")
        .exits(1)
        .says("host1: etcd 3.3 is not available, and no minor version can be skipped")
        .says("host2: 3.2 listens only on IP addresses")
        .says("host2: 3.4 will not start while name is both")
        .says("host3: from 3.2 its peers refuse it, because /etc/etcd/other.crt does not list 192.0.2.13");
    assert_eq!(footprint(&lab), before);
}

#[test]
fn clusters_of_one_and_two_are_upgraded_with_consent() {
    for size in [1, 2] {
        let lab = Lab::of(size).etcd("3.4").plain().boot();
        let released = lab.playbook("tests/fixtures/released-playbooks/upgrade_etcd.play");
        if size == 1 { upgrade(&lab) } else { released }.var("allow_downtime", "true").run().exits(0);
        assert_healthy_on(&lab, "3.5.16");
    }
}

#[test]
fn old_etcd_with_certificates_that_have_only_a_common_name_is_refused_in_the_plan() {
    let lab = Lab::of(1)
        .etcd("3.4.16")
        .setting("initial-advertise-peer-urls", "https://{host}:2380")
        .setting("initial-cluster", "{host}=https://{host}:2380")
        .boot();
    let bare = "cd $LAB/pki; openssl req -x509 -new -key host1-peer.key -subj /CN=host1 -CA ca.crt -CAkey ca.key \
                -addext basicConstraints=critical,CA:FALSE";
    lab.host(1).write("/etc/etcd/peer.crt", lab.try_sh(bare).exits(0).stdout);
    refuses(&lab, upgrade(&lab), "/etc/etcd/peer.crt has no subject alternative name for host1");

    lab.host(1)
        .sh("sed -i -E '/^ETCD_(CERT_FILE|KEY_FILE|TRUSTED_CA_FILE|CLIENT_CERT_AUTH)=/d' /etc/etcd/etcd.conf
        echo ETCD_AUTO_TLS=true >>/etc/etcd/etcd.conf; systemctl restart etcd");
    refuses(&lab, upgrade(&lab), "has a P-521 key, as etcd's auto-tls makes them");
}
