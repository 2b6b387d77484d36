use crate::schema::Seconds;

crate::module! {
    /// Changes one thing in a zone of firewalld, or with nothing but `zone`, makes or deletes the zone.
    ///
    /// It never reloads firewalld. To open a port under whichever firewall the host has, use `firewall`.
    name: "firewalld",
    effect: Changes,
    rules: [
        AtMostOne(&["port", "service", "source", "interface", "protocol", "rich_rule", "icmp_block", "masquerade", "forward", "target"]),
        AtLeastOne(&["port", "service", "source", "interface", "protocol", "rich_rule", "icmp_block", "masquerade", "forward", "target", "zone"]),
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
        /// Whether the zone masquerades. `disabled` means the opposite.
        masquerade: Option<bool>,
        /// Whether packets pass between the zone's interfaces. `disabled` means the opposite.
        forward: Option<bool>,
        /// What becomes of other packets: `default`, `ACCEPT`, `DROP` or `%%REJECT%%`.
        target: Option<String>,
    },
    result: Configured {},
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, Configured};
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
                match (self.item(), &stores[..]) {
                    (Some((kind, name, wanted)), _) => {
                        let item = firewalld::Item {
                            zone: self.zone.as_deref(),
                            kind,
                            name,
                            timeout: self.timeout.0,
                        };
                        stores.iter().try_for_each(|store| item.set(context, *store, wanted, changes))?;
                    }
                    (None, [store @ (Store::Saved | Store::Offline)]) => {
                        self.set_zone(context, *store, changes)?;
                    }
                    _ => return Err("a zone and its `target` need permanent=true and immediate=false".into()),
                }
                Ok(Configured {})
            })
        }
    }

    impl Args {
        /// What kind of thing the step is about, its name, and whether the zone should have it.
        fn item(&self) -> Option<(&'static str, Option<&str>, bool)> {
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
            let named =
                named.into_iter().find_map(|(kind, name)| Some((kind, Some(name.as_deref()?), is_wanted)));
            let mut switches = [("masquerade", self.masquerade), ("forward", self.forward)].into_iter();
            named.or_else(|| switches.find_map(|(kind, is_on)| Some((kind, None, is_on? == is_wanted))))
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
