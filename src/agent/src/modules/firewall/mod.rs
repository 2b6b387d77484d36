#[cfg(feature = "host")]
mod firewalld;
#[cfg(feature = "host")]
mod iptables;
#[cfg(feature = "host")]
mod nftables;
#[cfg(feature = "host")]
mod run;

crate::module! {
    /// Opens ports in the host's firewall, or takes such an opening away.
    ///
    /// It never starts a firewall, so on a host that filters nothing it changes nothing. Native nftables
    /// rules are not edited: opening a port that they keep closed fails.
    name: "firewall",
    effect: Changes,
    rules: [AtLeastOne(&["port", "service"])],
    params: Args {
        /// A port or a range, with its protocol: `2379/tcp`, `30000-32767/udp`. Or a list of them.
        port: Option<Vec<String>>,
        /// firewalld only: a service that it knows, such as `etcd-client`. Or a list of them.
        service: Option<Vec<String>>,
        /// `enabled` opens. `disabled` removes the opening, and adds no rule that blocks.
        state: State = "enabled",
        /// `auto` is firewalld if it runs or is enabled, and otherwise iptables if that filters input.
        /// Only `auto` looks at native nftables rules.
        backend: Backend = "auto",
        /// firewalld only: the zone. The default is the host's default zone.
        zone: Option<String>,
        /// Change the rules that are loaded at boot.
        permanent: bool = true,
        /// Change the rules that are in force.
        immediate: bool = true,
    },
    result: Filtered {
        /// `firewalld`, `iptables`, `nftables` if only native rules filter, or `none`.
        backend: String,
    },
}

crate::choice! {
    pub enum State { Enabled = "enabled" | "present", Disabled = "disabled" | "absent" }
}

crate::choice! {
    pub enum Backend { Auto = "auto", Firewalld = "firewalld", Iptables = "iptables" }
}
