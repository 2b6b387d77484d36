//! The kernel's table of TCP connections.

use std::fs;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use super::TcpState;
use crate::host::{OrFail, Result};

/// How many connections this host has on the port, at one of these addresses. `0.0.0.0` is any.
pub fn count(addresses: &[IpAddr], port: u16, states: &[TcpState], ignored: &[IpAddr]) -> Result<usize> {
    let active: Vec<_> = states.iter().map(|state| format!("{:02X}", *state as u8 + 1)).collect();
    let table = fs::read_to_string("/proc/net/tcp").or_fail("cannot read /proc/net/tcp")?
        + &fs::read_to_string("/proc/net/tcp6").unwrap_or_default();
    let locals = table.lines().filter_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, local, remote, state, ..] if active.iter().any(|wanted| wanted == state) => parse_endpoint(local)
            .filter(|_| parse_endpoint(remote).is_none_or(|peer| !ignored.contains(&peer.ip()))),
        _ => None,
    });
    let is_ours =
        |local: IpAddr| addresses.iter().any(|address| address.is_unspecified() || *address == local);
    Ok(locals.filter(|local| local.port() == port && is_ours(local.ip())).count())
}

/// The address is written as 32-bit words in the machine's byte order.
fn parse_endpoint(text: &str) -> Option<SocketAddr> {
    let (words, port) = text.split_once(':')?;
    let word = |index: usize| {
        Some(u32::from_str_radix(words.get(index * 8..index * 8 + 8)?, 16).ok()?.to_ne_bytes())
    };
    let bytes: Vec<u8> = (0..4).map_while(word).flatten().collect();
    let address = match <[u8; 4]>::try_from(bytes) {
        Ok(bytes) => Ipv4Addr::from(bytes).into(),
        Err(bytes) => Ipv6Addr::from(<[u8; 16]>::try_from(bytes).ok()?).to_canonical(),
    };
    Some(SocketAddr::new(address, u16::from_str_radix(port, 16).ok()?))
}
