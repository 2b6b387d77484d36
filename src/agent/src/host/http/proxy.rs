//! The proxies that `http_proxy`, `https_proxy` and `no_proxy` name.

use std::fmt::Write;
use std::net::IpAddr;

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::Url;
use crate::host::net::{self, Stream};
use crate::host::{Context, OrFail, Result};

const MAX_HEAD_BYTES: usize = 64 << 10;

pub fn for_url(context: &Context, url: &Url) -> Result<Option<Url>> {
    let var = |name: &str| context.var(name).or_else(|| context.var(&name.to_uppercase()));
    let name = format!("{}_proxy", url.scheme);
    let exempt = var("no_proxy").is_some_and(|list| list.split(',').any(|entry| covers(entry.trim(), url)));
    let proxy = var(&name)
        .filter(|proxy| !proxy.is_empty() && !exempt)
        .map(|proxy| Url::parse(&if proxy.contains("://") { proxy } else { format!("http://{proxy}") }));
    proxy.transpose().or_fail(format_args!("cannot use ${name}"))
}

/// An entry is `*`, a domain, a host with its port, an address or a network.
fn covers(entry: &str, url: &Url) -> bool {
    let entry = entry.trim_start_matches("*.").trim_start_matches('.').to_ascii_lowercase();
    let within =
        |name: &str| name.strip_suffix(&entry).is_some_and(|front| front.is_empty() || front.ends_with('.'));
    entry == "*"
        || !entry.is_empty() && (within(&url.host) || within(&format!("{}:{}", url.host, url.port)))
        || in_network(&entry, &url.host) == Some(true)
}

fn in_network(network: &str, host: &str) -> Option<bool> {
    let (base, length) = network.split_once('/')?;
    let differing = match (base.parse().ok()?, host.parse().ok()?) {
        (IpAddr::V4(base), IpAddr::V4(host)) => (base.to_bits() ^ host.to_bits()).leading_zeros(),
        (IpAddr::V6(base), IpAddr::V6(host)) => (base.to_bits() ^ host.to_bits()).leading_zeros(),
        _ => return None,
    };
    Some(differing >= length.parse::<u32>().ok()?)
}

pub fn login(proxy: &Url) -> Option<String> {
    proxy.login.as_ref().map(|(user, password)| net::basic_login(user, password))
}

/// Has the proxy pass all that follows on to the server.
pub async fn tunnel(stream: &mut Box<dyn Stream>, proxy: &Url, server: &Url) -> Result<()> {
    let host = if server.host.contains(':') { format!("[{}]", server.host) } else { server.host.clone() };
    let mut request = format!("CONNECT {host}:{0} HTTP/1.1\r\nHost: {host}:{0}\r\n", server.port);
    if let Some(login) = login(proxy) {
        let _ = write!(request, "Proxy-Authorization: {login}\r\n");
    }
    stream.write_all(format!("{request}\r\n").as_bytes()).await.or_fail("cannot write")?;
    stream.flush().await.or_fail("cannot write")?;
    // A byte at a time, so that none of the server's is taken.
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && head.len() < MAX_HEAD_BYTES {
        head.push(stream.read_u8().await.or_fail("cannot read")?);
    }
    let head = String::from_utf8_lossy(&head);
    match head.lines().next().and_then(|line| line.split_once(' ')) {
        Some((_, status)) if status.starts_with('2') => Ok(()),
        status => Err(format!("it answered {}", status.map_or("nonsense", |(_, status)| status)).into()),
    }
}

#[cfg(test)]
mod tests {
    use super::{Url, covers};

    #[test]
    fn no_proxy_covers_domains_ports_and_networks() {
        let [named, numbered] =
            ["https://a.Example.com", "http://10.1.2.3:81"].map(|url| Url::parse(url).unwrap());
        for entry in ["*", "example.com", ".example.com", "*.example.com", "a.example.com:443"] {
            assert!(covers(entry, &named), "{entry}");
        }
        for entry in ["", "ample.com", "example.com:80", "10.0.0.0/8"] {
            assert!(!covers(entry, &named), "{entry}");
        }
        assert!(covers("10.0.0.0/8", &numbered) && covers("10.1.2.3", &numbered));
        assert!(!covers("10.0.0.0/16", &numbered) && !covers("::/0", &numbered));
    }
}
