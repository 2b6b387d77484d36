use crate::schema::Seconds;

crate::module! {
    /// Changes one thing in a zone of firewalld, or with nothing but `zone`, makes or deletes the zone.
    ///
    /// It never reloads firewalld. To open a port under whichever firewall the host has, use `firewall`.
    name: "firewalld",
    effect: Changes,
    rules: [
        AtMostOne(&["port", "service", "source", "interface", "protocol", "rich_rule", "icmp_block", "icmp_block_inversion", "port_forward", "masquerade", "forward", "target"]),
        AtLeastOne(&["port", "service", "source", "interface", "protocol", "rich_rule", "icmp_block", "icmp_block_inversion", "port_forward", "masquerade", "forward", "target", "zone"]),
    ],
    params: Args {
        /// A port or a range, with its protocol: `2379/tcp`.
        port: Option<String>,
        /// Whether the zone should have it.
        state: super::firewall::State,
        /// The default is the host's default zone.
        zone: Option<String>,
        /// Change the rules that are loaded at boot. A zone and its `target` have no others.
        permanent: bool = false,
        /// Change the rules in force. Without `permanent` that is done anyway.
        immediate: bool = false,
        /// With `permanent`, let `immediate` pass while firewalld is not running.
        offline: bool = false,
        /// How long an addition to the rules in force lasts. The default is no limit.
        timeout: Seconds = 0s,
        /// A service that firewalld knows.
        service: Option<String>,
        /// An address or a network whose packets belong to the zone.
        source: Option<String>,
        /// An interface whose packets belong to the zone. It leaves any other.
        interface: Option<String>,
        /// A protocol to let in, such as `ospf`.
        protocol: Option<String>,
        /// A rule in firewalld's own language.
        rich_rule: Option<String>,
        /// A type of ICMP message to block.
        icmp_block: Option<String>,
        /// Whether the zone blocks just the other types. `disabled` means the opposite.
        icmp_block_inversion: Option<bool>,
        /// Ports to forward.
        port_forward: Option<Vec<Forward>>,
        /// Whether the zone masquerades. `disabled` means the opposite.
        masquerade: Option<bool>,
        /// Whether packets pass between the zone's interfaces. `disabled` means the opposite.
        forward: Option<bool>,
        /// What becomes of other packets: `default`, `ACCEPT`, `DROP` or `%%REJECT%%`.
        target: Option<String>,
    },
    result: Configured {},
}

crate::record! {
    pub struct Forward {
        /// The port or range that packets arrive at.
        port: String,
        /// `tcp` or `udp`.
        proto: String,
        /// The port that they go to.
        toport: String,
        /// The address that they go to. The default is this host.
        toaddr: Option<String>,
    }
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, Configured, Forward};
    use crate::host::firewalld::{self, Store};
    use crate::host::{Changes, Context, Done, Result, Run};
    use crate::modules::firewall::State;

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Configured>> {
            let is_running = firewalld::is_running(context)?.ok_or("the host has no firewalld")?;
            let is_immediate = self.immediate || !self.permanent;
            if !is_running && is_immediate && !(self.permanent && self.offline) {
                return Err(
                    "firewalld is not running, so it has no rules in force; start it, or change only \
                            its `permanent` ones"
                        .into(),
                );
            }
            let stores = Store::chosen(is_running, is_immediate, self.permanent);
            Changes::to("firewalld").track(context, |changes| {
                let items = self.items();
                for (kind, name, wanted) in &items {
                    let (zone, name) = (self.zone.as_deref(), name.as_deref());
                    let item = firewalld::Item { zone, kind, name, timeout: self.timeout.0 };
                    stores.iter().try_for_each(|store| item.set(context, *store, *wanted, changes))?;
                }
                match &stores[..] {
                    _ if !items.is_empty() || self.port_forward.is_some() => {}
                    [store @ (Store::Saved | Store::Offline)] => self.set_zone(context, *store, changes)?,
                    _ => return Err("a zone and its `target` need permanent=true and immediate=false".into()),
                }
                Ok(Configured {})
            })
        }
    }

    impl Args {
        /// The kind and name of each thing that the step is about, and whether the zone should have it.
        fn items(&self) -> Vec<(&'static str, Option<String>, bool)> {
            let is_wanted = self.state == State::Enabled;
            let named = [
                ("port", &self.port),
                ("service", &self.service),
                ("source", &self.source),
                ("interface", &self.interface),
                ("protocol", &self.protocol),
                ("rich-rule", &self.rich_rule),
                ("icmp-block", &self.icmp_block),
            ];
            let named = named.into_iter().filter_map(|(kind, name)| Some((kind, name.clone()?)));
            let forwards =
                self.port_forward.iter().flatten().map(|Forward { port, proto, toport, toaddr }| {
                    let toaddr =
                        toaddr.as_ref().map(|address| format!(":toaddr={address}")).unwrap_or_default();
                    ("forward-port", format!("port={port}:proto={proto}:toport={toport}{toaddr}"))
                });
            let switches = [
                ("masquerade", self.masquerade),
                ("forward", self.forward),
                ("icmp-block-inversion", self.icmp_block_inversion),
            ];
            let switches =
                switches.into_iter().filter_map(|(kind, is_on)| Some((kind, None, is_on? == is_wanted)));
            named.chain(forwards).map(|(kind, name)| (kind, Some(name), is_wanted)).chain(switches).collect()
        }

        fn set_zone(&self, context: &Context, store: Store, changes: &mut Changes) -> Result<()> {
            let (zone, is_wanted) = (self.zone.as_deref(), self.state == State::Enabled);
            let (is_due, change) = if let Some(target) = &self.target {
                let before = store.tool(context, zone).arg("--get-target").succeed()?.stdout.text();
                let after = if is_wanted { target.trim_matches('%') } else { "default" };
                let change = store.tool(context, zone).arg(format!("--set-target={after}"));
                (changes.note("target", before.trim().trim_matches('%'), after), change)
            } else {
                let zones = store.tool(context, None).arg("--get-zones").succeed()?.stdout.text();
                let (zone, verb) = (zone.unwrap_or_default(), if is_wanted { "new" } else { "delete" });
                let exists = zones.split_whitespace().any(|name| name == zone);
                let change = store.tool(context, None).arg(format!("--{verb}-zone={zone}"));
                (changes.note(&format!("zone {zone}"), exists, is_wanted), change)
            };
            if is_due && !context.dry {
                change.succeed()?;
            }
            Ok(())
        }
    }
}
