//! `firewall` against real iptables, and against a script in place of `firewall-cmd`.

use crate::converge::{Converge, diff};
use crate::harness::Lab;

/// Lets in SSH, and nothing else that is new.
pub const CLOSE: &str = "set -e; iptables -A INPUT -m conntrack --ctstate ESTABLISHED -j ACCEPT
    iptables -A INPUT -i lo -j ACCEPT; iptables -A INPUT -p tcp --dport 22 -j ACCEPT; iptables -A INPUT -j REJECT
    mkdir -p /etc/iptables; iptables-save >/etc/iptables/rules.v4";

const FIREWALL_CMD: &str = r#"#!/bin/sh
store=now zone=public
for word; do
  case $word in
    --permanent) store=boot ;;
    --zone=*) zone=${word#*=} ;;
  esac
done
mark=/run/open/$store.$zone.$(echo "${word#*=}" | tr / _)
case $word in
  --query-*) test -e "$mark" ;;
  --add-*) touch "$mark" ;;
  --remove-*) rm "$mark" ;;
esac
"#;

#[test]
fn ports_open_and_close() {
    let lab = Lab::of(1).boot();
    let it = Converge {
        lab: &lab,
        host: lab.host(1),
        snapshot: "iptables -S; cat /etc/iptables/*; ls /run/open; true",
    };
    let host = &it.host;
    assert_eq!(it.keeps(r#"firewall("2379/tcp")"#)["backend"], "none");
    it.refuses(r#"firewall("2379")"#, "is not a port");

    host.sh("systemd-run --quiet systemd-socket-activate --accept --listen=0.0.0.0:2379 true");
    crate::harness::wait_until("the port is served", || {
        lab.try_sh("bash -c ': </dev/tcp/host1/2379'").code == Some(0)
    });
    let reachable = || lab.try_sh("bash -c ': </dev/tcp/host1/2379'").code == Some(0);
    host.sh(CLOSE);
    let closed = host.sh(it.snapshot);
    assert!(!reachable());
    it.changes(r#"firewall(["2379/tcp", "8000-8010/udp"])"#);
    assert!(reachable());
    host.sh("iptables-restore </etc/iptables/rules.v4");
    assert!(reachable());
    it.changes(r#"firewall(["2379/tcp", "8000-8010/udp"], state="disabled")"#);
    assert_eq!(host.sh(it.snapshot), closed);
    host.sh("rm /etc/iptables/rules.v4");
    it.refuses(r#"firewall("2379/tcp")"#, "would close at the next boot");

    it.changes(r#"iptables("INPUT", action="insert", protocol="tcp", destination_port=2379, jump="ACCEPT", comment="! a b")"#);
    assert!(reachable());
    it.changes(r#"iptables("OWN", chain_management=true, source="!192.0.2.0/24", reject_with="icmp-host-prohibited")"#);
    it.refuses(r#"iptables("MISSING", jump="DROP")"#, "has no chain MISSING");
    it.refuses(r#"iptables("OWN", destination_port=1)"#, "refuses the rule");
    it.refuses(r#"iptables("OWN", policy="DROP")"#, "has no policy");

    host.write("/usr/local/bin/firewall-cmd", FIREWALL_CMD);
    host.sh("chmod +x /usr/local/bin/firewall-cmd; mkdir /run/open");
    it.changes(r#"firewall("2379/tcp", service="ssh", zone="work")"#);
    let step = it.changes(r#"firewall(service="ssh", zone="work", state="disabled", immediate=false)"#);
    assert_eq!(diff(&step), "ssh at boot: enabled => ssh at boot: disabled");
    assert_eq!(host.sh("ls /run/open"), "boot.work.2379_tcp\nnow.work.2379_tcp\nnow.work.ssh");

    host.sh("rm /run/open/*");
    it.changes(r#"firewalld("80/tcp", state="enabled")"#);
    it.changes(r#"firewalld(source="192.0.2.0/24", zone="work", permanent=true, state="enabled")"#);
    it.changes(r#"firewalld(service="ssh", permanent=true, immediate=true, state="enabled")"#);
    it.changes(r#"firewalld(service="ssh", state="disabled")"#);
    it.refuses(r#"firewalld(zone="new", state="present")"#, "need permanent=true");
    assert_eq!(host.sh("ls /run/open"), "boot.public.ssh\nboot.work.192.0.2.0_24\nnow.public.80_tcp");
}
