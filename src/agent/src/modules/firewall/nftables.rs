//! Finds out whether native nftables rules keep a port closed.
//!
//! They are not changed: each site lays out its own, and no rule added elsewhere can undo their refusal.

use serde_json::Value;

use super::run::Port;
use crate::host::{Context, OrFail, Result, platform};

/// The kernel's limit on nested jumps.
const MAX_JUMPS: usize = 16;

/// Fails if a native chain refuses one of the ports. Otherwise says whether there is any such chain.
pub fn require_open(context: &Context, ports: &[Port]) -> Result<bool> {
    if !platform::has_program(context, "nft") {
        return Ok(false);
    }
    // A kernel without nftables has no such rules.
    let chains = list(context, &["chains"]).unwrap_or_default();
    let mut has_any = false;
    for chain in of_kind(&chains, "chain").filter(|chain| is_native_input(context, chain)) {
        let [family, table, name] =
            ["family", "table", "name"].map(|key| chain[key].as_str().unwrap_or_default());
        let objects = list(context, &["table", family, table])?;
        for port in ports {
            let is_closed = |number| {
                let verdict = Packet { objects: &objects, protocol: &port.protocol, number }.through(name, 0);
                verdict.map_or(chain["policy"] == "drop", |verdict| verdict == Verdict::Refused)
            };
            if port.numbers().any(is_closed) {
                return Err(format!(
                    "the native nftables chain `{family} {table} {name}` keeps {port} closed, and such rules are not \
                     edited. Add `{} dport {} accept` to it, and to the file that it is loaded from",
                    port.protocol,
                    port.range('-')
                )
                .into());
            }
        }
        has_any = true;
    }
    Ok(has_any)
}

fn list(context: &Context, what: &[&str]) -> Result<Vec<Value>> {
    let output = context.tool("nft").args(["--json", "list"]).args(what).succeed()?;
    let mut answer: Value = serde_json::from_str(&output.stdout.text()).or_fail("nft did not print JSON")?;
    Ok(answer.get_mut("nftables").and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default())
}

fn of_kind<'a>(objects: &'a [Value], kind: &'a str) -> impl Iterator<Item = &'a Value> {
    objects.iter().filter_map(move |object| object.get(kind))
}

/// firewalld and iptables keep their rules in nftables too.
fn is_native_input(context: &Context, chain: &Value) -> bool {
    let is_of_iptables =
        chain["name"] == "INPUT" && chain["family"] != "inet" && platform::has_program(context, "iptables");
    chain["hook"] == "input"
        && ["inet", "ip", "ip6"].iter().any(|family| chain["family"] == *family)
        && chain["table"] != "firewalld"
        && !is_of_iptables
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Accepted,
    Refused,
}

/// Whether a rule applies to the packet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Applies {
    No,
    /// It depends on something else, such as the source address.
    Maybe,
    Yes,
}

/// The first packet of a connection from another machine.
struct Packet<'a> {
    /// Those of one table.
    objects: &'a [Value],
    protocol: &'a str,
    number: u16,
}

impl Packet<'_> {
    /// `None` if the chain leaves it undecided. A rule that opens this very port to some sources counts as opening it.
    fn through(&self, chain: &str, jumps: usize) -> Option<Verdict> {
        for rule in of_kind(self.objects, "rule").filter(|rule| rule["chain"] == chain && jumps <= MAX_JUMPS)
        {
            let (mut applies, mut names_port) = (Applies::Yes, false);
            let mut branches = Vec::new();
            for statement in rule["expr"].as_array().into_iter().flatten() {
                if let Some(test) = statement.get("match") {
                    applies = applies.min(self.fits(&test["left"], &test["right"], test["op"].as_str()));
                    names_port |= is_port(&test["left"]);
                } else if let Some(map) = statement.get("vmap") {
                    names_port |= is_port(&map["key"]);
                    let entries = self.elements(&map["data"]).into_iter();
                    branches.extend(
                        entries
                            .map(|entry| (applies.min(self.fits(&map["key"], &entry[0], None)), &entry[1])),
                    );
                } else if ["limit", "quota", "meter", "xt"].iter().any(|kind| statement.get(kind).is_some()) {
                    applies = applies.min(Applies::Maybe);
                } else {
                    branches.push((applies, statement));
                }
            }
            for (applies, action) in branches.into_iter().filter(|(applies, _)| *applies != Applies::No) {
                let has = |kind| action.get(kind).is_some();
                let target = ["jump", "goto"].iter().find_map(|kind| action.get(kind)?["target"].as_str());
                let verdict = match target {
                    Some(target) => self.through(target, jumps + 1),
                    None if has("accept") => Some(Verdict::Accepted),
                    None => (has("drop") || has("reject")).then_some(Verdict::Refused),
                };
                if applies == Applies::Yes && (verdict.is_some() || has("return") || has("goto"))
                    || verdict == Some(Verdict::Accepted) && (names_port || target.is_some())
                {
                    return verdict;
                }
            }
        }
        None
    }

    fn fits(&self, left: &Value, right: &Value, operator: Option<&str>) -> Applies {
        let (key, field) = (&left["meta"]["key"], &left["payload"]["field"]);
        let any = |is_it: &dyn Fn(&Value) -> bool| self.elements(right).into_iter().any(is_it);
        let is_among = if is_port(left) {
            if left["payload"]["protocol"] != self.protocol && left["payload"]["protocol"] != "th" {
                return Applies::No;
            }
            let number = Some(u64::from(self.number));
            any(&|item| {
                item.as_u64() == number
                    || (item["range"][0].as_u64()..=item["range"][1].as_u64()).contains(&number)
            })
        } else if key == "l4proto" || field == "protocol" || field == "nexthdr" {
            any(&|item| item == self.protocol)
        } else if left["ct"]["key"] == "state" {
            any(&|item| item == "new")
        } else if (key == "iif" || key == "iifname") && right == "lo" {
            false
        } else {
            return Applies::Maybe;
        };
        match operator.unwrap_or("==") {
            "==" | "in" if is_among => Applies::Yes,
            "!=" if !is_among => Applies::Yes,
            "==" | "in" | "!=" => Applies::No,
            _ => Applies::Maybe,
        }
    }

    /// The items of a list or of a set, named or not. Anything else is its own one item.
    fn elements<'v>(&'v self, value: &'v Value) -> Vec<&'v Value> {
        let named = value.as_str().and_then(|name| name.strip_prefix('@')).and_then(|name| {
            of_kind(self.objects, "set").chain(of_kind(self.objects, "map")).find(|set| set["name"] == name)
        });
        let items = named.map_or_else(|| value.get("set").unwrap_or(value), |set| &set["elem"]);
        // An item with a comment or a timeout is wrapped.
        let bare = |item: &'v Value| item.pointer("/elem/val").unwrap_or(item);
        items.as_array().map_or_else(|| vec![items], |items| items.iter().map(bare).collect())
    }
}

fn is_port(expression: &Value) -> bool {
    expression["payload"]["field"] == "dport"
}
