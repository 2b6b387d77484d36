//! Settings are migrated wherever they are given.

use super::{assert_healthy_on, upgrade, upgrade_to, v2};
use crate::harness::{Family, Kind, Lab};

const DROP_IN: &str = "/etc/systemd/system/etcd.service.d/site.conf";

#[test]
fn flags_unit_variables_and_yaml_of_old_etcd_are_migrated() {
    let lab = Lab::of(3).families(&[Family::Debian, Family::RedHat, Family::RedHat]).etcd("3.3").boot();
    v2(&lab.host(1), "/v2/keys/legacy", "-X PUT -d value=kept");

    lab.host(1).sh(r#"sed -i /CA_FILE/d /etc/default/etcd
        echo 'DAEMON_ARGS="--ca-file /etc/etcd/ca.crt -peer-ca-file=/etc/etcd/ca.crt --debug --log-output stdout --log-package-levels etcdserver=INFO"' >>/etc/default/etcd"#);

    lab.host(2).sh("sed -i /PEER_CA_FILE/d /etc/etcd/etcd.conf; mkdir /etc/systemd/system/etcd.service.d
        printf '%s\\n' 'ETCD_TRUSTED_CA_FILE=\"\"' ETCD_DEBUG=false >>/etc/etcd/etcd.conf");
    lab.host(2).write(
        DROP_IN,
        "[Service]\nEnvironment=\"ETCD_LOG_PACKAGE_LEVELS=etcdserver=INFO\" ETCD_PEER_CA_FILE=/etc/etcd/ca.crt\n",
    );

    let tls = |role: &str| {
        format!(
            "  cert-file: /etc/etcd/{role}.crt\n  key-file: /etc/etcd/{role}.key\n  trusted-ca-file: /etc/etcd/ca.crt\n  client-cert-auth: true\n"
        )
    };
    let yaml = format!(
        "name: host3\ndata-dir: /var/lib/etcd/default.etcd\nlisten-peer-urls: https://192.0.2.13:2380\n\
         listen-client-urls: https://192.0.2.13:2379\nadvertise-client-urls: https://192.0.2.13:2379\n\
         debug: false\nlog-output: stdout\nclient-transport-security:\n{}peer-transport-security:\n{}",
        tls("server"),
        tls("peer")
    );
    lab.host(3).write("/etc/etcd/etcd.yml", yaml);
    lab.host(3).use_etcd_config_file("/etc/etcd/etcd.yml");
    for host in lab.hosts() {
        host.sh("systemctl daemon-reload; systemctl restart etcd");
    }

    upgrade_to(&lab, "3.5").exits(0);
    assert_healthy_on(&lab, "3.5.16");
    for host in lab.hosts() {
        assert!(v2(&host, "/v2/keys/legacy", "").contains("kept"));
    }
    assert_eq!(
        lab.host(1).sh("grep DAEMON_ARGS= /etc/default/etcd | tr -s ' '; grep LOG_LEVEL /etc/default/etcd"),
        "DAEMON_ARGS=\"--trusted-ca-file /etc/etcd/ca.crt -peer-trusted-ca-file=/etc/etcd/ca.crt --log-outputs stdout \"\n\
         ETCD_LOG_LEVEL=debug"
    );
    assert_eq!(
        lab.host(2).sh(&format!("grep -hE 'CA_FILE|DEBUG' /etc/etcd/etcd.conf {DROP_IN}")),
        "ETCD_TRUSTED_CA_FILE=/etc/etcd/ca.crt\nEnvironment= ETCD_PEER_TRUSTED_CA_FILE=/etc/etcd/ca.crt"
    );
    assert_eq!(
        lab.host(3).sh("grep -E '^(debug|log|enable)' /etc/etcd/etcd.yml"),
        "log-outputs: [stdout]\nenable-v2: true"
    );
}

#[test]
fn members_that_serve_http_apart_from_grpc_are_surveyed() {
    let lab = Lab::of(3)
        .etcd("3.5")
        .kind(Kind::Tarball)
        .setting("listen-client-http-urls", "https://{address}:2382")
        .boot();
    let run = upgrade(&lab).var("etcd_release_dir", &lab.releases().to_string_lossy()).run().exits(0);
    run.says("Nothing to upgrade").says("after-3.5.16 is on host1, host2, host3");
    let gate = "play 'Gate' {\n hosts 'etcd'\n etcdctl('health', cluster=true, cluster_version='3.5') failed_when not result.healthy\n}";
    lab.play(gate).run().exits(0);
}
