#[cfg(feature = "host")]
mod rule;
#[cfg(feature = "host")]
mod run;

use crate::shared::State;

crate::module! {
    /// Adds or removes one rule of iptables, or changes a chain. iptables(8) has more on each part of a rule.
    ///
    /// It changes only the rules in force. To open a port for good, use `firewall`. A part that takes an
    /// address, a port, a protocol, an interface or an owner is negated by a leading `!`.
    name: "iptables",
    effect: Changes,
    rules: [AtLeastOne(&["chain", "flush"]), Needs("policy", "chain"), Needs("match_set", "match_set_flags")],
    params: Args {
        /// Such as `INPUT`.
        chain: Option<String>,
        /// Such as `filter`, `nat` or `mangle`.
        table: String = "filter",
        /// Whether the rule should exist.
        state: State = "present",
        /// Where a new rule goes: last, or at `rule_num`.
        action: Action = "append",
        /// The place for `insert`. The default is first.
        rule_num: Option<u32>,
        /// iptables, ip6tables or both.
        ip_version: IpVersion = "ipv4",
        /// Make the chain if it is missing. With `absent` and no rule, delete it.
        chain_management: bool = false,
        /// Only remove every rule of the chain, or of the table. It always acts.
        flush: bool = false,
        /// Only set what becomes of a packet that no rule decides on, such as `DROP`.
        policy: Option<String>,
        /// How many seconds to wait for the lock. The default is no limit.
        wait: Option<u32>,
        /// Such as `tcp`.
        protocol: Option<String>,
        /// The sender's address or network.
        source: Option<String>,
        /// The receiver's.
        destination: Option<String>,
        /// A range of senders, as `FIRST-LAST`.
        src_range: Option<String>,
        /// A range of receivers.
        dst_range: Option<String>,
        /// The sender's port, or a range as `FIRST:LAST`.
        source_port: Option<String>,
        /// The receiver's.
        destination_port: Option<String>,
        /// Several of those.
        destination_ports: Vec<String> = [],
        /// The interface that the packet came by.
        in_interface: Option<String>,
        /// The one that it leaves by.
        out_interface: Option<String>,
        /// Extensions to load, such as `tcp`.
        r#match: Vec<String> = [],
        /// States of the connection, such as `NEW`.
        ctstate: Vec<String> = [],
        /// Whether the packet opens a TCP connection.
        syn: Syn = "ignore",
        /// TCP flags.
        tcp_flags: Option<Flags>,
        /// Such as `echo-request`.
        icmp_type: Option<String>,
        /// The name of an IP set.
        match_set: Option<String>,
        /// What is looked up in it, such as `src`.
        match_set_flags: Option<String>,
        /// A rate, such as `5/minute`.
        limit: Option<String>,
        /// How many packets may exceed it.
        limit_burst: Option<String>,
        /// The user who sent the packet.
        uid_owner: Option<String>,
        /// That user's group.
        gid_owner: Option<String>,
        /// What to do, such as `ACCEPT`, or a chain to call.
        jump: Option<String>,
        /// A chain to go on in, without coming back.
        goto: Option<String>,
        /// The answer of `REJECT`, which it implies.
        reject_with: Option<String>,
        /// For `DNAT`, the new receiver.
        to_destination: Option<String>,
        /// For `SNAT`, the new sender.
        to_source: Option<String>,
        /// For `REDIRECT` and `MASQUERADE`, the new ports.
        to_ports: Option<String>,
        /// For `TEE`, who gets the copy.
        gateway: Option<String>,
        /// For `LOG`, which it implies, the start of the line.
        log_prefix: Option<String>,
        /// Likewise, the line's level.
        log_level: Option<String>,
        /// For `DSCP`, which it implies, the mark.
        set_dscp_mark: Option<String>,
        /// Likewise, the mark's class.
        set_dscp_mark_class: Option<String>,
        /// A comment, which is a part of the rule.
        comment: Option<String>,
    },
    result: Filtered {
        /// The rule, as iptables was given it.
        rule: String,
    },
}

crate::choice! {
    pub enum Action { Append = "append", Insert = "insert" }
}

crate::choice! {
    pub enum IpVersion { Four = "ipv4", Six = "ipv6", Both = "both" }
}

crate::choice! {
    pub enum Syn { Ignore = "ignore", Match = "match", Negate = "negate" }
}

crate::record! {
    pub struct Flags {
        /// The flags to look at.
        flags: Vec<String>,
        /// Those of them that must be set.
        flags_set: Vec<String>,
    }
}
