//! `install_etcd.play` and `uninstall_etcd.play`.
#![allow(clippy::unwrap_used)]

use crate::harness::{Family, Host, Lab, Output, Rollplay};

fn install(lab: &Lab) -> Rollplay<'_> {
    lab.playbook("playbooks/install_etcd.play")
}

fn uninstall(lab: &Lab) -> Rollplay<'_> {
    lab.playbook("playbooks/uninstall_etcd.play")
}

#[track_caller]
fn etcdctl(host: &Host, arguments: &str) -> String {
    host.sh(&format!(". /etc/profile.d/etcdctl.sh; etcdctl3 {arguments}"))
}

#[track_caller]
fn voters(host: &Host) -> String {
    etcdctl(host, "member list | grep ', started,.*, false$' | cut -d, -f3 | sort | xargs")
}

#[track_caller]
fn assert_unchanged(run: &Output) {
    let changed: Vec<_> =
        run.events("step_finished").into_iter().filter(|step| step["status"] == "changed").collect();
    assert!(changed.is_empty() && !run.events("step_finished").is_empty(), "{changed:?}");
}

#[test]
fn a_cluster_is_founded_grown_shrunk_and_removed() {
    let lab = Lab::of(3).families(&[Family::RedHat, Family::Debian]).members(2).registry().boot();
    let [first, second, third] = [1, 2, 3].map(|number| lab.host(number));
    second.sh(crate::firewall::CLOSE);
    second.sh("mkdir /var/lib/etcd; mount -t tmpfs data /var/lib/etcd");

    install(&lab)
        .arg("--check")
        .run()
        .exits(0)
        .says("Create a new cluster on host1 (package), host2 (package)");
    install(&lab).var("etcd_data_dir", "/var/lib").run().exits(1).says("no directory of etcd's own");
    assert!(!first.succeeds("test -e /etc/etcd"));
    lab.run_with_kills(|| install(&lab).var("etcd_version", "3.5"), 90).exits(0);
    etcdctl(&first, "put kept yes");
    assert_eq!(voters(&second), "host1 host2");
    assert!(!first.succeeds("curl -sk https://host1:2379/version"), "a client needs a certificate");
    assert!(!second.succeeds("test -e /etc/etcd/ca"));

    let inventory = std::fs::read_to_string(lab.directory().join("inventory.ini")).unwrap();
    let grown = inventory.replace("[etcd]\n", "[etcd]\nhost3 etcd_image=registry:5000/etcd:3.5.16\n");
    std::fs::write(lab.directory().join("inventory.ini"), grown).unwrap();
    let started = first.invocation("etcd");
    install(&lab).var("etcd_version", "3.4").run().exits(1).says("The cluster is at 3.5");
    install(&lab).run().exits(0);
    assert_eq!(voters(&first), "host1 host2 host3");
    assert_eq!(third.etcd_image(), "registry:5000/etcd:3.5.16");
    assert_unchanged(&install(&lab).json().run().exits(0));
    assert_eq!(first.invocation("etcd"), started);

    uninstall(&lab).run().exits(1).says("host2 loses its DATA in /var/lib/etcd").says("confirm=true");
    uninstall(&lab)
        .var("confirm", "true")
        .arg("--check")
        .run()
        .exits(0)
        .says("The whole cluster is destroyed");
    uninstall(&lab).var("confirm", "true").args(["-l", "host3"]).run().exits(0);
    assert_eq!(voters(&first), "host1 host2");
    assert_eq!(etcdctl(&second, "get kept --print-value-only"), "yes");

    first.sh("systemctl mask etcd");
    uninstall(&lab).var("confirm", "true").run().exits(0);
    for host in lab.hosts() {
        let left = "ls -A /var/lib/etcd || echo no directory; pgrep -x etcd; iptables -S | grep 2379
            ls -d /etc/{etcd,default/etcd,profile.d/etcd*,systemd/system/etcd*,rollplay/facts.d/etcd*} /usr/bin/etcd; true";
        assert_eq!(host.sh(left), "", "on {}", host.name);
    }
    assert_unchanged(&uninstall(&lab).var("confirm", "true").json().run().exits(0));
}
