//! The tests of the collection ansible.utils. What is no address fails each of them.

use super::args::{Args, Test};
use super::data::{self, Outcome};
use super::filters::address::Network;
use super::filters::address::query::{LOOPBACK, MULTICAST, PRIVATE};
use super::filters::hardware;
use super::table::Row;
use crate::value::Value;

#[rustfmt::skip]
pub const TESTS: &[Row<Test>] = &[
    ("ip", |args| Ok(network(&args.subject).is_some()), "It is an IP address, or a network with no host bits set."),
    ("ipv4", |args| Ok(network(&args.subject).is_some_and(|net| net.width() == 32)), "The same, of IPv4."),
    ("ipv6", |args| Ok(network(&args.subject).is_some_and(|net| net.width() == 128)), "The same, of IPv6."),
    ("ip_address", |args| Ok(address(args).is_some()), "It is an IP address without a prefix."),
    ("ipv4_address", |args| Ok(address(args).is_some_and(|net| net.width() == 32)), "The same, of IPv4."),
    ("ipv6_address", |args| Ok(address(args).is_some_and(|net| net.width() == 128)), "The same, of IPv6."),
    ("ipv4_netmask", |args| is_mask(args, Network::netmask), "It is a mask such as `255.255.255.0`."),
    ("ipv4_hostmask", |args| is_mask(args, Network::hostmask), "It is a mask such as `0.0.0.255`."),
    ("loopback", |args| Ok(address(args).is_some_and(|net| net.is_in(LOOPBACK))), "It is a loopback address."),
    ("multicast", |args| Ok(address(args).is_some_and(|net| net.is_in(MULTICAST))), "It is a multicast address."),
    ("private", |args| Ok(address(args).is_some_and(|net| net.is_in(PRIVATE))), "It is an address that is not reachable from everywhere."),
    ("public", |args| Ok(address(args).is_some_and(|net| !net.is_in(PRIVATE))), "It is any other address."),
    ("unspecified", |args| Ok(address(args).is_some_and(|net| net.first() == 0)), "It is `0.0.0.0` or `::`."),
    ("in_network|subnet_of(network)", |args| Ok(holds(&args.value("network"), &args.subject)), "`network` holds the address or network."),
    ("supernet_of(network)", |args| Ok(holds(&args.subject, &args.value("network"))), "It holds `network`."),
    ("in_any_network(networks)", |args| Ok(holders(args)? > 0), "One or more of `networks` hold it."),
    ("in_one_network(networks)", |args| Ok(holders(args)? == 1), "Exactly one does."),
    ("mac", |args| Ok(hardware::parse(&args.string()?).is_some()), "It is a MAC address."),
];

fn network(value: &Value) -> Option<Network> {
    // `Network` also reads the text of a number.
    let text =
        value.as_str().filter(|text| text.split('/').next().is_some_and(|it| it.contains(['.', ':'])))?;
    Network::parse(text).filter(|net| net.address() == net.first())
}

fn address(args: &Args) -> Option<Network> {
    network(&args.subject).filter(|net| net.is_bare)
}

fn is_mask(args: &Args, mask: fn(Network) -> u128) -> Outcome<bool> {
    let text = args.string()?;
    Ok(Network::parse(&format!("0.0.0.0/{text}")).is_some_and(|net| net.show(mask(net)) == text))
}

fn holds(outer: &Value, inner: &Value) -> bool {
    network(outer).zip(network(inner)).is_some_and(|(outer, inner)| outer.contains(inner))
}

fn holders(args: &Args) -> Outcome<usize> {
    Ok(data::list(&args.value("networks"))?.iter().filter(|outer| holds(outer, &args.subject)).count())
}
