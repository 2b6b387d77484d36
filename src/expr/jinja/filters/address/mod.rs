//! IP addresses and networks, as in the collection ansible.utils.

mod network;
pub mod query;

use std::net::{Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

pub use self::network::Network;
use self::query::{or_false, query_function, usable_at, wrapped};
use crate::expr::jinja::args::{Args, Rows};
use crate::expr::jinja::data::{self, Outcome};
use crate::value::{self, Value};

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("ipaddr(query='')", |args| ipaddr(args, None), "The address or network, or false if it is neither; of a list, those that have an answer. `query` is a position in the network, a network that must hold it, a part (`address`, `host`, `net`, `network`, `subnet`, `cidr`, `prefix`, `netmask`, `hostmask`, `broadcast`, `size`, `first_usable`, `last_usable`, `range_usable`, `next_usable`, `previous_usable`, `size_usable`, `peer`, `address/prefix`, `ip/prefix`, `ip_netmask`, `network_netmask`, `network_wildcard`), a form (`bool`, `int`, `ipv4`, `ipv6`, `revdns`, `type`, `version`, `wrap`) or a class (`public`, `private`, `loopback`, `link-local`, `multicast`, `unicast`)."),
    ("ipv4(query='')", |args| ipaddr(args, Some(32)), "As `ipaddr`, for IPv4 alone."),
    ("ipv6(query='')", |args| ipaddr(args, Some(128)), "As `ipaddr`, for IPv6 alone."),
    ("ipwrap", |args| Ok(ipwrap(&args.subject)), "An IPv6 address, or each in a list, in brackets; anything else as it is."),
    ("ipmath(amount) -> string", ipmath, "The address that is `amount` further on."),
    ("nthhost(query)", nthhost, "The address at this position in the network, or false."),
    ("next_nth_usable(offset)", |args| Ok(usable_at(required(&args.subject)?, whole(args, "offset")?)), "The address that is `offset` further on, if a host of its network may have it."),
    ("previous_nth_usable(offset)", |args| Ok(usable_at(required(&args.subject)?, -whole(args, "offset")?)), "The same, backwards."),
    ("ipsubnet(query='', index=none)", ipsubnet, "For a network and a prefix length, how many such subnets it has, or the one at `index`. For an address, its network of that length. For a network as `query`, its place in that one, from 1."),
    ("network_in_network(test)", |args| holds(args, |net| Some((net.first(), net.last()))), "Whether the network holds the address or network `test`."),
    ("network_in_usable(test)", |args| holds(args, Network::usable), "The same, without its first and last address."),
    ("cidr_merge(action='merge')", cidr_merge, "The fewest networks that cover just these or, with `span`, the one that covers them all."),
    ("reduce_on_network(network)", reduce_on_network, "The addresses and networks that `network` holds."),
    ("usable_range", usable_range, "A map of `usable_ips`, which are all the network's addresses, and `number_of_ips`."),
    ("ip4_hex(delimiter='') -> string", ip4_hex, "An IPv4 address in hex."),
    ("ipv6form(format) -> string", ipv6form, "An IPv6 address in the form `expand`, `compress` or `x509`."),
];

fn required(value: &Value) -> Outcome<Network> {
    Network::read(value, 32).ok_or_else(|| format!("`{value}` is not an IP address or network"))
}

/// It may come as text, from a command's output or an inventory.
fn whole(args: &Args, name: &str) -> Outcome<i128> {
    let text = args.text(name)?;
    let number = text.parse::<i128>().ok().filter(|number| *number > i128::MIN);
    number.ok_or_else(|| format!("`{name}` must be an integer, not `{text}`"))
}

fn ipaddr(args: &Args, width: Option<u32>) -> Outcome {
    let answer = query_function(&args.text("query")?)?;
    let one = |item: &Value| {
        let found = Network::read(item, width.unwrap_or(32));
        let found = found.filter(|net| width.is_none_or(|width| net.width() == width));
        found.map_or(Ok(false.into()), &answer)
    };
    let Some(items) = value::items(&args.subject) else { return one(&args.subject) };
    let answers = items.iter().map(one).collect::<Outcome<Vec<_>>>()?;
    Ok(answers.into_iter().filter(Value::is_true).collect())
}

fn ipwrap(value: &Value) -> Value {
    if let Some(items) = value::items(value) {
        return items.iter().map(ipwrap).collect();
    }
    let address = value.as_str().filter(|text| text.contains(':')).and_then(Network::parse);
    address.map_or_else(|| value.clone(), |net| wrapped(net).into())
}

fn ipmath(args: &Args) -> Outcome {
    let (net, amount) = (required(&args.subject)?, whole(args, "amount")?);
    let sum = net.offset(amount).ok_or_else(|| format!("there is no address {amount} from `{net}`"))?;
    Ok(net.show(sum).into())
}

fn nthhost(args: &Args) -> Outcome {
    let position = whole(args, "query")?;
    Ok(or_false(Network::read(&args.subject, 32).and_then(|net| Some(net.show(net.nth(position)?)))))
}

fn ipsubnet(args: &Args) -> Outcome {
    let Some(net) = Network::read(&args.subject, 32) else { return Ok(false.into()) };
    let query = args.text("query")?;
    if query.is_empty() {
        return Ok(net.widened(net.prefix()).cidr().into());
    }
    let Ok(length) = query.parse::<u32>() else {
        let outer = Some(required(&query.into())?).filter(|outer| outer.contains(net));
        let outer = outer.ok_or_else(|| format!("`{net}` is not in that network"))?;
        let before = (net.first() - outer.first()).checked_shr(net.width() - net.prefix()).unwrap_or(0);
        return Ok(before.saturating_add(1).to_string().into());
    };
    let index = args.optional("index").map(|_| whole(args, "index")).transpose()?;
    if length > net.width() {
        return Ok(false.into());
    }
    if net.is_single() {
        // The networks around it, from the widest.
        let index = index.unwrap_or(0);
        let prefix = i128::from(if index < 0 { net.width() } else { length }).saturating_add(index);
        let prefix = u32::try_from(prefix).ok().filter(|prefix| (length..net.width()).contains(prefix));
        return Ok(or_false(prefix.map(|prefix| net.widened(prefix).cidr())));
    }
    let count = length.checked_sub(net.prefix()).and_then(|bits| 1_i128.checked_shl(bits)).filter(|n| *n > 0);
    let count = count.ok_or_else(|| format!("`{net}` cannot be cut into subnets of length {length}"))?;
    let Some(index) = index else { return Ok(count.to_string().into()) };
    let subnet = (-count..count).contains(&index).then(|| {
        let address = net.first() | index.rem_euclid(count).unsigned_abs() << (net.width() - length);
        Network::new(net.width(), address, length).cidr()
    });
    Ok(or_false(subnet))
}

fn holds(args: &Args, range: fn(Network) -> Option<(u128, u128)>) -> Outcome {
    let (outer, inner) = (required(&args.subject)?, required(&args.value("test"))?);
    let is_within = range(outer).is_some_and(|(first, last)| first <= inner.first() && inner.last() <= last);
    Ok((outer.width() == inner.width() && is_within).into())
}

fn cidr_merge(args: &Args) -> Outcome {
    let given = data::list(&args.subject)?.iter().map(required).collect::<Outcome<Vec<_>>>()?;
    if args.choice("action", &[("merge", false), ("span", true)])? {
        let Some(first) = given.first() else { return Ok(().into()) };
        let mut around = (0..=first.prefix()).rev().map(|prefix| first.widened(prefix));
        let span = around.find(|span| given.iter().all(|net| span.contains(*net)));
        let span = if given.len() == 1 { Some(*first) } else { span };
        return Ok(span.ok_or("IPv4 and IPv6 networks have no span")?.cidr().into());
    }
    let merged = IpNet::aggregate(&given.iter().map(|given| given.net).collect());
    Ok(merged.into_iter().map(|net| Network::from(net).cidr()).collect())
}

fn reduce_on_network(args: &Args) -> Outcome {
    let outer = required(&args.value("network"))?;
    let is_held = |item: &Value| Network::read(item, 32).is_some_and(|net| outer.contains(net));
    Ok(data::list(&args.subject)?.into_iter().filter(is_held).collect())
}

fn usable_range(args: &Args) -> Outcome {
    let net = required(&args.subject)?;
    data::check_length(usize::try_from(net.hostmask()).unwrap_or(usize::MAX))?;
    let all: Vec<_> = (net.first()..=net.last()).map(|address| Value::from(net.show(address))).collect();
    let count = all.len();
    Ok(Value::from_pairs([("usable_ips", Value::from(all)), ("number_of_ips", count.into())]))
}

fn ip4_hex(args: &Args) -> Outcome {
    let address: Ipv4Addr =
        args.string()?.parse().map_err(|_| data::expected("an IPv4 address", &args.subject))?;
    Ok(address.octets().map(|byte| format!("{byte:02x}")).join(&args.text("delimiter")?).into())
}

fn ipv6form(args: &Args) -> Outcome {
    let address: Ipv6Addr =
        args.string()?.parse().map_err(|_| data::expected("an IPv6 address", &args.subject))?;
    let digits = args.choice("format", &[("expand", Some(4)), ("x509", Some(1)), ("compress", None)])?;
    let in_full = |digits| address.segments().map(|group| format!("{group:0digits$x}")).join(":");
    Ok(digits.map_or_else(|| address.to_string(), in_full).into())
}
