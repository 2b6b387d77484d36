//! The host's names, its resolver and its public keys, from their files alone.

use serde_json::Value;

use super::records::Dns;
use crate::host::platform::{names_in, read};

pub fn full_name<'a>(nodename: &'a str, hosts: &'a str) -> &'a str {
    if nodename.contains('.') {
        return nodename;
    }
    let entries = hosts.lines().filter_map(|line| Some(line.split('#').next()?.split_whitespace().skip(1)));
    entries
        .filter(|names| names.clone().any(|name| name.eq_ignore_ascii_case(nodename)))
        .flatten()
        .find(|name| name.contains('.') && !name.starts_with("localhost"))
        .unwrap_or(nodename)
}

/// Reads resolv.conf.
pub fn dns(text: &str) -> Dns {
    let lines = |key| {
        let lines = text.lines().filter_map(|line| line.split(['#', ';']).next()).map(str::split_whitespace);
        lines.filter_map(move |mut words| (words.next() == Some(key)).then_some(words))
    };
    let list = |words: &mut dyn Iterator<Item = &str>| {
        Some(words.map(str::to_owned).collect::<Vec<_>>()).filter(|words| !words.is_empty())
    };
    let option = |word: &str| match word.split_once(':') {
        Some((name, value)) => (name.to_owned(), value.into()),
        None => (word.to_owned(), Value::Bool(true)),
    };
    Dns {
        nameservers: list(&mut lines("nameserver").flatten()),
        search: list(&mut lines("search").next_back().into_iter().flatten()),
        domain: lines("domain").flatten().last().map(str::to_owned),
        sortlist: list(&mut lines("sortlist").next_back().into_iter().flatten()),
        options: lines("options").next_back().map(|words| words.map(option).collect()),
    }
}

/// Its type and its Base64.
pub fn host_key(algorithm: &str) -> [Option<String>; 2] {
    let line = read(format!("/etc/ssh/ssh_host_{algorithm}_key.pub"));
    let mut words = line.split_whitespace().map(str::to_owned);
    [words.next(), words.next()]
}

pub fn iscsi_initiator() -> String {
    let text = read("/etc/iscsi/initiatorname.iscsi");
    text.lines().find_map(|line| line.strip_prefix("InitiatorName=")).unwrap_or_default().to_owned()
}

pub fn nvme_host() -> String {
    read("/etc/nvme/hostnqn").lines().find(|line| line.starts_with("nqn.")).unwrap_or_default().to_owned()
}

pub fn fibre_channel_ports() -> Vec<String> {
    let name =
        |port| read(format!("/sys/class/fc_host/{port}/port_name")).trim_start_matches("0x").to_owned();
    names_in("/sys/class/fc_host").into_iter().map(name).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::host::ToWire;

    #[test]
    fn the_full_name_comes_from_the_hosts_own_line() {
        let hosts = "127.0.0.1 localhost localhost.localdomain db1 db3\n# 192.0.2.9 db1.old.test db1\n\
                     192.0.2.1 db1.example.test db1 # primary\n192.0.2.2 db2.example.test db2";
        assert_eq!(full_name("db1", hosts), "db1.example.test");
        assert_eq!(full_name("db3", hosts), "db3");
        assert_eq!(full_name("db4.example.test", hosts), "db4.example.test");
    }

    #[test]
    fn the_resolver_has_only_what_its_file_sets() {
        let text = "# nameserver no\nnameserver 192.0.2.1\nsearch old.test\nsearch a.test b.test ; why\n\
                    nameserver ::1\noptions ndots:2 rotate";
        assert_eq!(
            dns(text).to_wire(),
            json!({"nameservers": ["192.0.2.1", "::1"], "search": ["a.test", "b.test"],
                   "options": {"ndots": "2", "rotate": true}})
        );
    }
}
