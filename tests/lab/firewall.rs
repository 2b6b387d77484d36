//! `firewall` and its two backends' own modules, against real iptables and firewalld.

use crate::converge::{Converge, assert_says, diff};
use crate::harness::{Family, Lab, wait_until};

/// Lets in SSH, and nothing else that is new.
pub const CLOSE: &str = "set -e; iptables -A INPUT -m conntrack --ctstate ESTABLISHED -j ACCEPT
    iptables -A INPUT -i lo -j ACCEPT; iptables -A INPUT -p tcp --dport 22 -j ACCEPT; iptables -A INPUT -j REJECT
    mkdir -p /etc/iptables; iptables-save >/etc/iptables/rules.v4";

/// Serves port 2379 on the first host, and gives a test of whether the controller gets through.
fn serve_a_port(lab: &Lab) -> impl Fn() -> bool {
    lab.host(1).sh("systemd-run --quiet systemd-socket-activate --accept --listen=0.0.0.0:2379 true");
    let reachable = || lab.try_sh("bash -c ': </dev/tcp/host1/2379'").code == Some(0);
    wait_until("the port is served", reachable);
    reachable
}

#[test]
fn ports_open_and_close() {
    let lab = Lab::of(1).boot();
    let it = Converge { lab: &lab, host: lab.host(1), snapshot: "iptables -S; cat /etc/iptables/*; true" };
    let host = &it.host;
    assert_eq!(it.keeps(r#"firewall("2379/tcp")"#)["backend"], "none");
    it.refuses(r#"firewall("2379")"#, "is not a port");

    let reachable = serve_a_port(&lab);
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
}

/// The host has libnftables, for firewalld, and lacks the program that is its command line.
const NFT: &str = r#"#!/usr/bin/python3
import sys, nftables
nft = nftables.Nftables()
nft.set_json_output("--json" in sys.argv)
status, output, errors = nft.cmd(" ".join(word for word in sys.argv[1:] if word != "--json"))
print(output)
sys.exit(errors if status else 0)"#;

fn native_nftables_rules_are_obeyed(it: &Converge) {
    it.host.write("/usr/sbin/nft", NFT);
    it.host.sh(r"chmod +x /usr/sbin/nft && nft '
        table inet own {
          set open { type inet_service; flags interval; elements = { 22, 8000-8010 } }
          chain outside { tcp dport @open accept; ip saddr 192.0.2.0/24 udp dport 53 accept; }
          chain input {
            type filter hook input priority 0; policy drop
            ct state vmap { established : accept, related : accept, invalid : drop }
            iifname lo accept
            ip protocol icmp accept
            tcp dport 8005 reject
            jump outside
          }
          chain bans { type filter hook input priority -1; ip saddr 198.51.100.1 drop; }
        }'");
    let open = r#"firewall(["22/tcp", "8006-8010/tcp", "53/udp"])"#;
    let closed = ["2379/tcp", "22/udp", "8000-8010/tcp"].map(|port| format!(r#"firewall("{port}")"#));
    let run = it.play(&[open, &closed[0], &closed[1], &closed[2]]).run().exits(0);
    assert_eq!(run.step("host1", "0")["result"]["backend"], "nftables", "{run}");
    for label in ["1", "2", "3"] {
        assert_says(&run.step("host1", label), "the native nftables chain `inet own input` keeps");
    }
    it.host.sh("nft delete table inet own");
}

#[test]
#[ignore = "too slow for every run: `scripts/test --thorough` has it"]
fn a_port_opens_in_firewalld_whether_it_runs_or_not() {
    let lab = Lab::of(1).family(Family::Python).boot();
    let it = Converge {
        lab: &lab,
        host: lab.host(1),
        snapshot: "grep -rs . /etc/firewalld/zones; firewall-cmd --list-ports; true",
    };
    let reachable = serve_a_port(&lab);
    native_nftables_rules_are_obeyed(&it);
    it.host.sh("systemctl enable firewalld");
    it.changes(r#"firewall("2379/tcp")"#);
    it.host.sh("grep '<forward/>' /etc/firewalld/zones/public.xml && systemctl start firewalld");
    assert!(reachable());
    let step = it.changes(r#"firewalld("2379/tcp", state="disabled")"#);
    assert_eq!(diff(&step), "2379/tcp now: enabled => 2379/tcp now: disabled");
    assert!(!reachable());
    assert_eq!(it.changes(r#"firewall("2379/tcp")"#)["result"]["backend"], "firewalld");
    assert!(reachable());

    it.host.sh("for store in '' --permanent; do firewall-cmd $store --zone=work --remove-service=ssh; done");
    it.changes(r#"firewall("2379/tcp", service="ssh", zone="work")"#);
    let step = it.changes(r#"firewall(service="ssh", zone="work", state="disabled", immediate=false)"#);
    assert_eq!(diff(&step), "ssh at boot: enabled => ssh at boot: disabled");
    let listed = "for store in '' --permanent; do
        firewall-cmd $store --zone=work --list-all | grep -E '^  (services|ports):' | xargs; done";
    assert_eq!(
        it.host.sh(listed),
        "services: dhcpv6-client ssh ports: 2379/tcp\nservices: dhcpv6-client ports: 2379/tcp"
    );
    it.refuses(r#"firewalld(zone="new", state="present")"#, "need permanent=true");
}
