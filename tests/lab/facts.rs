use serde_json::json;

use crate::harness::{Family, Lab};

#[test]
fn facts_describe_both_families() {
    let lab = Lab::of(2).families(&[Family::RedHat, Family::Debian]).boot();
    for host in lab.hosts() {
        host.sh("link=$(ip -o -4 address show scope global | cut -d' ' -f2)
            ip route replace default via 192.0.2.1 dev $link
            echo 192.0.2.99 $(uname -n).lab.test $(uname -n) >/etc/hosts");
    }
    let playbook = "play \"Facts\" {\n  hosts \"all\"\n  setup() as \"facts\"\n  assert(host.facts.hostname == host.name)\n}\n";
    let run = lab.play(playbook).json().var("ansible_user", "app").run().exits(0);
    for (host, expected) in
        lab.hosts().zip([["CentOS", "9", "RedHat", "dnf"], ["Debian", "12", "Debian", "apt"]])
    {
        let facts = &run.step(&host.name, "facts")["result"];
        let named =
            ["distribution", "distribution_major_version", "os_family", "pkg_mgr"].map(|name| &facts[name]);
        assert_eq!(named, expected);
        let named = ["service_mgr", "is_atomic", "fqdn", "all_ipv4_addresses", "user_id", "user_dir"]
            .map(|name| &facts[name]);
        let fqdn = format!("{}.lab.test", host.name);
        assert_eq!(json!(named), json!(["systemd", false, fqdn, [host.address], "app", "/home/app"]));
        let default = &facts["default_ipv4"];
        assert_eq!([&default["address"], &default["gateway"]], [host.address.as_str(), "192.0.2.1"]);
        assert!(facts["interfaces"].as_array().unwrap().contains(&default["interface"]));
    }
}
