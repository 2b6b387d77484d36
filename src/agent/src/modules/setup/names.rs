//! The host's full name and its resolver, from their files alone.

use super::records::Dns;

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
    let after = |key| {
        let lines = text.lines().filter_map(|line| line.split(['#', ';']).next()).map(str::split_whitespace);
        let words = lines.filter_map(|mut words| (words.next() == Some(key)).then_some(words)).flatten();
        Some(words.map(str::to_owned).collect::<Vec<_>>()).filter(|words| !words.is_empty())
    };
    Dns {
        nameservers: after("nameserver"),
        search: after("search"),
        domain: after("domain").and_then(|mut it| it.pop()),
    }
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
        let text = "# nameserver no\nnameserver 192.0.2.1\nsearch a.test b.test ; why\nnameserver ::1";
        assert_eq!(
            dns(text).to_wire(),
            json!({"nameservers": ["192.0.2.1", "::1"], "search": ["a.test", "b.test"]})
        );
    }
}
