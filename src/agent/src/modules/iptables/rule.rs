//! A rule as arguments of iptables.

use super::{Args, Syn};

#[derive(Default)]
struct Words(Vec<String>);

impl Words {
    fn text(&mut self, option: &str, value: Option<&str>) {
        self.0.extend(value.iter().flat_map(|value| [option, value]).map(str::to_owned));
    }

    fn negatable(&mut self, option: &str, value: Option<&str>) {
        let negated = value.and_then(|value| value.strip_prefix('!'));
        self.0.extend(negated.map(|_| "!".to_owned()));
        self.text(option, negated.or(value).map(str::trim));
    }

    /// Loads the extension, unless the rule has, if one of its options is given.
    fn extension(&mut self, name: &str, options: &[(&str, Option<&str>)]) {
        let is_loaded = self.0.windows(2).any(|pair| pair[0] == "-m" && pair[1] == name);
        if !is_loaded && options.iter().any(|(_, value)| value.is_some()) {
            self.text("-m", Some(name));
        }
        for (option, value) in options {
            self.negatable(option, *value);
        }
    }
}

impl Args {
    /// Rules whose extensions come in another order are different rules, so this is the order of Ansible's.
    pub(super) fn rule(&self, is_ipv6: bool) -> Vec<String> {
        let commas = |items: &[String]| Some(items.join(",")).filter(|text| !text.is_empty());
        let mut words = Words::default();
        words.negatable("-p", self.protocol.as_deref());
        words.negatable("-s", self.source.as_deref());
        words.negatable("-d", self.destination.as_deref());
        for name in self.r#match.iter().flat_map(|names| names.split(',')) {
            words.text("-m", Some(name));
        }
        if let Some(tcp) = &self.tcp_flags {
            words.0.extend(["--tcp-flags".into(), tcp.flags.join(","), tcp.flags_set.join(",")]);
        }
        self.target(&mut words);
        words.extension("multiport", &[("--dports", commas(&self.destination_ports).as_deref())]);
        words.negatable("-i", self.in_interface.as_deref());
        words.negatable("-o", self.out_interface.as_deref());
        words.negatable("--source-port", self.source_port.as_deref());
        words.negatable("--destination-port", self.destination_port.as_deref());
        words.0.extend((self.syn == Syn::Negate).then(|| "!".to_owned()));
        words.0.extend((self.syn != Syn::Ignore).then(|| "--syn".to_owned()));
        let has = |name: &str| self.r#match.iter().any(|given| given == name);
        let (tracker, option) =
            if has("state") && !has("conntrack") { ("state", "--state") } else { ("conntrack", "--ctstate") };
        words.extension(tracker, &[(option, commas(&self.ctstate).as_deref())]);
        let ranges = [("--src-range", self.src_range.as_deref()), ("--dst-range", self.dst_range.as_deref())];
        words.extension("iprange", &ranges);
        words.extension("set", &[("--match-set", self.match_set.as_deref())]);
        words.0.extend(self.match_set.as_ref().and(self.match_set_flags.clone()));
        words.extension(
            "limit",
            &[("--limit", self.limit.as_deref()), ("--limit-burst", self.limit_burst.as_deref())],
        );
        words.extension("owner", &[("--uid-owner", self.uid_owner.as_deref())]);
        words.text("-m", self.uid_owner.as_ref().and(self.gid_owner.as_ref()).map(|_| "owner"));
        words.extension("owner", &[("--gid-owner", self.gid_owner.as_deref())]);
        words.negatable(if is_ipv6 { "--icmpv6-type" } else { "--icmp-type" }, self.icmp_type.as_deref());
        words.text("-m", self.comment.as_ref().map(|_| "comment"));
        words.text("--comment", self.comment.as_deref());
        words.0
    }

    fn target(&self, words: &mut Words) {
        let options = [
            ("--reject-with", &self.reject_with, Some("REJECT")),
            ("--log-prefix", &self.log_prefix, Some("LOG")),
            ("--log-level", &self.log_level, Some("LOG")),
            ("--set-dscp", &self.set_dscp_mark, Some("DSCP")),
            ("--set-dscp-class", &self.set_dscp_mark_class, Some("DSCP")),
            ("--to-destination", &self.to_destination, None),
            ("--to-source", &self.to_source, None),
            ("--to-ports", &self.to_ports, None),
            ("--gateway", &self.gateway, None),
            ("-g", &self.goto, None),
        ];
        let implied = options.iter().find_map(|(_, value, target)| target.filter(|_| value.is_some()));
        words.text("-j", self.jump.as_deref().or(implied));
        for (option, value, _) in options {
            words.text(option, value.as_deref());
        }
    }
}
