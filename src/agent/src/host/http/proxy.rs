//! The proxies that `http_proxy`, `https_proxy` and `no_proxy` name.
//!
//! reqwest would read the agent's environment and not the step's, and its `no_proxy` has no ports or `*.`.

use std::net::IpAddr;

use ipnet::IpNet;

use super::Url;
use crate::host::{Context, OrFail, Result};

pub fn for_url(context: &Context, url: &Url) -> Result<Option<Url>> {
    let var = |name: &str| context.var(name).or_else(|| context.var(&name.to_uppercase()));
    let name = format!("{}_proxy", url.address.scheme());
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
    let network = entry.parse::<IpNet>().ok().zip(url.host().parse::<IpAddr>().ok());
    entry == "*"
        || !entry.is_empty() && (within(url.host()) || within(&format!("{}:{}", url.host(), url.port())))
        || network.is_some_and(|(network, address)| network.contains(&address))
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
