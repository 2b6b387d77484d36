//! Host names and addresses. A static binary has no resolver of its own, so `getent` answers.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};
use std::time::Duration;

use hyper::Uri;

use crate::host::{Context, OrFail, Result};

pub fn resolve(context: &Context, host: &str) -> Result<Vec<IpAddr>> {
    if let Ok(address) = host.parse() {
        return Ok(vec![address]);
    }
    if host == "localhost" {
        return Ok(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
    }
    let lookup = context.process("getent").args(["ahosts", "--", host]).timeout(Duration::from_secs(10));
    let text = lookup.run().or_fail(format_args!("cannot look up {host}"))?.stdout.text();
    let mut addresses: Vec<_> =
        text.lines().filter_map(|line| line.split_whitespace().next()?.parse().ok()).collect();
    addresses.dedup();
    if addresses.is_empty() {
        return Err(format!("the name {host} has no address").into());
    }
    Ok(addresses)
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
