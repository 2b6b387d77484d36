//! Host names and addresses. A static binary has no resolver of its own, so /etc/hosts and then `getent` answer.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};
use std::time::Duration;

use hyper::Uri;

use crate::host::{Context, OrFail, Result, platform};

pub fn resolve(context: &Context, host: &str) -> Result<Vec<IpAddr>> {
    resolve_within(context, host, Duration::from_secs(10))
}

pub fn resolve_within(context: &Context, host: &str, limit: Duration) -> Result<Vec<IpAddr>> {
    if let Ok(address) = host.trim_matches(['[', ']']).parse() {
        return Ok(vec![address]);
    }
    if host == "localhost" {
        return Ok(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
    }
    let mut found = listed(&platform::read("/etc/hosts"), host);
    if found.is_empty() {
        let lookup = context.process("getent").args(["ahosts", "--", host]).timeout(limit);
        found = addresses(lookup.run().or_fail(format_args!("cannot look up {host}"))?.stdout.text().lines());
    }
    if found.is_empty() { Err(format!("the name {host} has no address").into()) } else { Ok(found) }
}

fn listed(hosts: &str, host: &str) -> Vec<IpAddr> {
    let entries = hosts.lines().filter_map(|line| line.split('#').next());
    addresses(entries.filter(|entry| entry.split_whitespace().any(|name| name.eq_ignore_ascii_case(host))))
}

fn addresses<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<IpAddr> {
    let mut addresses: Vec<_> =
        lines.filter_map(|line| line.split_whitespace().next()?.parse().ok()).collect();
    addresses.dedup();
    addresses
}

/// Whether the URL asks for TLS, its host and its port.
pub fn split(url: &str) -> Result<(bool, String, u16)> {
    let invalid = || format!("`{url}` is not a URL such as https://10.0.0.1:2379");
    let uri: Uri = url.parse().map_err(|_| invalid())?;
    let (secure, usual_port) = match uri.scheme_str() {
        Some("https") => (true, 443),
        Some("http") => (false, 80),
        _ => return Err(invalid().into()),
    };
    let host = uri.host().filter(|host| !host.contains(',')).ok_or_else(invalid)?;
    Ok((secure, host.trim_matches(['[', ']']).to_owned(), uri.port_u16().unwrap_or(usual_port)))
}

/// The address that the kernel would connect to this URL from. No packet is sent.
pub fn source_address(context: &Context, url: &str) -> Option<IpAddr> {
    let (_, host, port) = split(url).ok()?;
    resolve(context, &host).ok()?.into_iter().find_map(|address| {
        let socket = UdpSocket::bind(if address.is_ipv4() { "0.0.0.0:0" } else { "[::]:0" }).ok()?;
        socket.connect((address, port)).ok()?;
        Some(socket.local_addr().ok()?.ip())
    })
}
