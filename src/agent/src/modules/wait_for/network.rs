//! Names, connections and the kernel's table of them.

use std::fs;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::time::Duration;

use super::TcpState;
use crate::host::{Context, OrFail, Result};

/// A static glibc cannot resolve names itself, so this reads /etc/hosts and then asks `getent`.
pub fn resolve(context: &Context, host: &str, limit: Duration) -> Result<Vec<IpAddr>> {
    if let Ok(address) = host.trim_start_matches('[').trim_end_matches(']').parse() {
        return Ok(vec![address]);
    }
    let hosts = fs::read_to_string("/etc/hosts").unwrap_or_default();
    let entries = hosts.lines().filter_map(|line| line.split('#').next());
    let mut found = addresses(
        entries.filter(|entry| entry.split_whitespace().any(|name| name.eq_ignore_ascii_case(host))),
    );
    if found.is_empty() && !host.starts_with('-') {
        let answer = context.process("getent").args(["ahosts", host]).timeout(limit).run()?;
        found = addresses(answer.stdout.text().lines());
    }
    if found.is_empty() { Err(format!("the name `{host}` has no address").into()) } else { Ok(found) }
}

fn addresses<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<IpAddr> {
    let mut addresses: Vec<_> =
        lines.filter_map(|line| line.split_whitespace().next()?.parse().ok()).collect();
    addresses.dedup();
    addresses
}

/// Tries each address in turn, and fails with the last one's error.
pub fn connect(context: &Context, addresses: &[IpAddr], port: u16, limit: Duration) -> Result<TcpStream> {
    let mut outcome = Err("there is no address".into());
    for &address in addresses {
        context.check()?;
        outcome =
            TcpStream::connect_timeout(&SocketAddr::new(address, port), limit).or_fail("cannot connect");
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

/// How many connections this host has on the port, at one of these addresses. `0.0.0.0` is any.
pub(super) fn connections(
    addresses: &[IpAddr],
    port: u16,
    states: &[TcpState],
    ignored: &[IpAddr],
) -> Result<usize> {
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
