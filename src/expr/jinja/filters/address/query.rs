//! What `ipaddr` can be asked. Whether a missing answer is `none` or `false` follows Ansible.

use super::network::Network;
use crate::expr::jinja::data::Outcome;
use crate::expr::jinja::table::suggesting;
use crate::value::Value;

pub const LOOPBACK: &str = "127.0.0.0/8 ::1/128";
const LINK_LOCAL: &str = "169.254.0.0/16 fe80::/10";
pub const MULTICAST: &str = "224.0.0.0/4 ff00::/8";
/// What IANA's special-purpose registries do not call globally reachable.
pub const PRIVATE: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
    192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 ::/127 ::ffff:0:0/96 \
    100::/64 2001::/23 2001:db8::/32 fc00::/7 fe80::/10";

type Answer = fn(Network) -> Outcome;

#[rustfmt::skip]
const QUERIES: &[(&str, Answer)] = &[
    ("address ip", |net| Ok((!net.is_network() || net.is_pair() || net.width() == 128).then(|| net.show(net.address())).into())),
    ("address/prefix host/prefix gateway gw hostnet router", |net| Ok(or_false(is_usable(net).then(|| net.cidr())))),
    ("bool", |_| Ok(true.into())),
    ("broadcast", |net| Ok((!net.is_single() && !net.is_pair()).then(|| net.show(net.last())).into())),
    ("cidr", |net| Ok(net.cidr().into())),
    ("first_usable", |net| Ok(usable(net)?.map(|(first, _)| net.show(first)).into())),
    ("last_usable", |net| Ok(usable(net)?.map(|(_, last)| net.show(last)).into())),
    ("range_usable", |net| Ok(usable(net)?.map(|(first, last)| format!("{}-{}", net.show(first), net.show(last))).into())),
    ("next_usable", |net| usable(net).map(|_| usable_at(net, 1))),
    ("previous_usable", |net| usable(net).map(|_| usable_at(net, -1))),
    ("size_usable", |net| Ok(number(net.usable().map_or(0, |(first, last)| last - first + 1)))),
    ("size", |net| net.hostmask().checked_add(1).map(number).ok_or("the size is out of range".into())),
    ("host", |net| Ok((!net.is_network() || net.is_pair()).then(|| net.cidr()).into())),
    ("hostmask wildcard", |net| Ok(net.show(net.hostmask()).into())),
    ("int", |net| Ok(if net.is_bare { number(net.address()) } else { format!("{}/{}", net.address(), net.prefix()).into() })),
    ("ip/prefix", |net| Ok(is_host_in_network(net).then(|| net.cidr()).into())),
    ("ip_netmask", |net| Ok(is_host_in_network(net).then(|| pair(net, net.address(), net.netmask())).into())),
    ("ipv4 v4", |net| Ok(or_false(as_v4(net)))),
    ("ipv6 v6", |net| Ok(as_v6(net).into())),
    ("link-local", |net| Ok(kept_if(net, net.is_in(LINK_LOCAL)))),
    ("loopback lo", |net| Ok(kept_if(net, net.is_in(LOOPBACK)))),
    ("multicast", |net| Ok(kept_if(net, net.is_in(MULTICAST)))),
    ("unicast", |net| Ok(kept_if(net, !net.is_in(MULTICAST)))),
    ("private", |net| Ok(kept_if(net, net.is_in(PRIVATE)))),
    ("public", |net| Ok(kept_if(net, !net.is_in(PRIVATE) && !net.is_in(MULTICAST)))),
    ("net", |net| Ok(net.is_network().then(|| net.cidr()).into())),
    ("netmask", |net| Ok(net.show(net.netmask()).into())),
    ("network network_id", |net| Ok(net.show(net.first()).into())),
    ("network/prefix subnet", |net| Ok(net.widened(net.prefix()).cidr().into())),
    ("network_netmask", |net| Ok(pair(net, net.first(), net.netmask()).into())),
    ("network_wildcard", |net| Ok(pair(net, net.first(), net.hostmask()).into())),
    ("peer", peer),
    ("prefix", |net| Ok(net.prefix().into())),
    ("revdns", |net| Ok(reverse_name(net).into())),
    ("type", |net| Ok(if net.is_network() { "network" } else { "address" }.into())),
    ("version", |net| Ok(if net.width() == 32 { 4 } else { 6 }.into())),
    ("wrap", |net| Ok(wrapped(net).into())),
];

/// The query is a word, a position in the network, or a network that must hold it. A misspelt one is
/// refused even if there is no address to ask it of.
pub fn query_function(query: &str) -> Outcome<Box<dyn Fn(Network) -> Outcome>> {
    let words = |row: &(&'static str, Answer)| row.0.split(' ');
    if let Some((_, answer)) = QUERIES.iter().find(|row| words(row).any(|word| word == query)) {
        return Ok(Box::new(*answer));
    }
    match (query.parse(), Network::parse(query)) {
        _ if query.is_empty() => Ok(Box::new(|net| Ok(net.to_string().into()))),
        (Ok(position), _) => Ok(Box::new(move |net| {
            let nth =
                || net.nth(position).map(|address| Network::new(net.width(), address, net.prefix()).cidr());
            Ok(if net.is_single() { net.to_string().into() } else { or_false(nth()) })
        })),
        (_, Some(outer)) => Ok(Box::new(move |net| Ok(kept_if(net, outer.contains(net))))),
        _ => Err(suggesting(&format!("there is no query `{query}`"), query, QUERIES.iter().flat_map(words))),
    }
}

pub fn or_false(text: Option<String>) -> Value {
    text.map_or(false.into(), Value::from)
}

pub fn wrapped(net: Network) -> String {
    let text = net.to_string();
    let (address, prefix) = text.split_at(text.find('/').unwrap_or(text.len()));
    if net.width() == 128 { format!("[{address}]{prefix}") } else { text }
}

/// `none` unless the address at that distance is usable.
pub fn usable_at(net: Network, distance: i128) -> Value {
    let is_within = |found: &u128| net.usable().is_some_and(|(first, last)| (first..=last).contains(found));
    net.offset(distance).filter(is_within).map(|found| net.show(found)).into()
}

fn number(number: u128) -> Value {
    i64::try_from(number).map_or_else(|_| number.into(), Value::from)
}

fn kept_if(net: Network, holds: bool) -> Value {
    holds.then(|| net.to_string()).into()
}

fn pair(net: Network, address: u128, mask: u128) -> String {
    format!("{} {}", net.show(address), net.show(mask))
}

fn is_usable(net: Network) -> bool {
    net.usable().is_none_or(|(first, last)| (first..=last).contains(&net.address()))
}

fn is_host_in_network(net: Network) -> bool {
    net.is_pair() || net.address() != net.first()
}

fn usable(net: Network) -> Outcome<Option<(u128, u128)>> {
    if net.is_bare {
        Err(format!("`{net}` has no prefix length, so it names no network"))
    } else {
        Ok(net.usable())
    }
}

fn peer(net: Network) -> Outcome {
    let other = match net.hostmask() {
        mask @ (1 | 3) if is_usable(net) => net.address() ^ mask,
        _ => return Err(format!("`{net}` is not an end of a point-to-point link")),
    };
    Ok(net.show(other).into())
}

fn as_v4(net: Network) -> Option<String> {
    if net.width() == 32 {
        return Some(net.to_string());
    }
    let prefix = net.prefix().checked_sub(96).filter(|_| matches!(net.address() >> 32, 0 | 0xffff))?;
    Some(Network::new(32, net.address() & 0xffff_ffff, prefix).cidr())
}

fn as_v6(net: Network) -> String {
    if net.width() == 128 {
        return net.to_string();
    }
    Network::new(128, 0xffff << 32 | net.address(), net.prefix() + 96).cidr()
}

fn reverse_name(net: Network) -> String {
    let part = |bits: u32, index: u32| net.address() >> (bits * index) & ((1 << bits) - 1);
    let (parts, zone): (Vec<_>, _) = match net.width() {
        32 => ((0..4).map(|index| part(8, index).to_string()).collect(), "in-addr"),
        _ => ((0..32).map(|index| format!("{:x}", part(4, index))).collect(), "ip6"),
    };
    format!("{}.{zone}.arpa.", parts.join("."))
}
