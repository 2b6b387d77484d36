//! Addresses, routes and names, from the kernel and /etc/hosts alone.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use if_addrs::IfAddr;

use super::DefaultAddress;
use crate::host::platform::read;

/// The route flag that marks a destination as unreachable.
const REJECT: u32 = 0x200;

pub struct Network(Vec<Address>);

struct Address {
    interface: String,
    ip: IpAddr,
    prefix: u8,
}

struct Route<'a> {
    metric: u32,
    interface: &'a str,
    gateway: IpAddr,
}

impl Network {
    /// A sandbox that forbids netlink has no addresses to report.
    pub fn read() -> Self {
        let addresses = if_addrs::get_if_addrs().unwrap_or_default().into_iter().map(|found| Address {
            // The name may carry a label, as in `eth0:1`.
            interface: found.name.split(':').next().unwrap_or_default().to_owned(),
            ip: found.ip(),
            prefix: match found.addr {
                IfAddr::V4(address) => address.prefixlen,
                IfAddr::V6(address) => address.prefixlen,
            },
        });
        Self(addresses.filter(|address| !address.ip.is_loopback()).collect())
    }

    pub fn addresses(&self, of_family: fn(&IpAddr) -> bool) -> Vec<String> {
        self.0.iter().map(|address| address.ip).filter(of_family).map(|ip| ip.to_string()).collect()
    }

    /// Reads `/proc/net/route`.
    pub fn default_ipv4(&self, table: &str) -> DefaultAddress {
        self.on_best_route(table, |fields| match fields {
            [interface, "00000000", gateway, flags, _, _, metric, "00000000", ..]
                if hex(flags)? & REJECT == 0 =>
            {
                let gateway = Ipv4Addr::from(hex(gateway)?.to_ne_bytes()).into();
                Some(Route { metric: metric.parse().ok()?, interface, gateway })
            }
            _ => None,
        })
    }

    /// Reads `/proc/net/ipv6_route`.
    pub fn default_ipv6(&self, table: &str) -> DefaultAddress {
        self.on_best_route(table, |fields| match fields {
            [_, "00", _, _, gateway, metric, _, _, flags, interface] if hex(flags)? & REJECT == 0 => {
                let gateway = Ipv6Addr::from(u128::from_str_radix(gateway, 16).ok()?).into();
                Some(Route { metric: hex(metric)?, interface, gateway })
            }
            _ => None,
        })
    }

    fn on_best_route<'a>(
        &self,
        table: &'a str,
        parse: impl Fn(&[&'a str]) -> Option<Route<'a>>,
    ) -> DefaultAddress {
        let routes = table.lines().filter_map(|line| parse(&line.split_whitespace().collect::<Vec<_>>()));
        routes.min_by_key(|route| route.metric).map(|route| self.describe(&route)).unwrap_or_default()
    }

    fn describe(&self, route: &Route) -> DefaultAddress {
        let same_family = self.0.iter().filter(|address| address.ip.is_ipv4() == route.gateway.is_ipv4());
        let source = same_family.min_by_key(|address| {
            let off_link = address.network_of(address.ip) != address.network_of(route.gateway);
            (address.is_link_local(), address.interface != route.interface, off_link)
        });
        let ipv4 =
            |part: fn(&Address) -> IpAddr| source.filter(|it| it.ip.is_ipv4()).map(|it| part(it).to_string());
        let link = |property| read(format!("/sys/class/net/{}/{property}", route.interface));
        DefaultAddress {
            address: source.map(|address| address.ip.to_string()),
            interface: Some(route.interface.to_owned()),
            gateway: (!route.gateway.is_unspecified()).then(|| route.gateway.to_string()),
            prefix: source.map(|address| address.prefix.to_string()),
            netmask: ipv4(|address| address.network_of(Ipv4Addr::BROADCAST.into())),
            network: ipv4(|address| address.network_of(address.ip)),
            macaddress: Some(link("address")).filter(|address| !address.is_empty()),
            mtu: link("mtu").parse().ok(),
        }
    }
}

impl Address {
    /// `ip`, cut to this address's prefix.
    fn network_of(&self, ip: IpAddr) -> IpAddr {
        let prefix = self.prefix.into();
        match ip {
            IpAddr::V4(ip) => (ip & !Ipv4Addr::from(u32::MAX.unbounded_shr(prefix))).into(),
            IpAddr::V6(ip) => (ip & !Ipv6Addr::from(u128::MAX.unbounded_shr(prefix))).into(),
        }
    }

    fn is_link_local(&self) -> bool {
        match self.ip {
            IpAddr::V4(ip) => ip.is_link_local(),
            IpAddr::V6(ip) => ip.is_unicast_link_local(),
        }
    }
}

fn hex(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16).ok()
}

/// Reads `/proc/net/dev`, which also lists interfaces that have no address.
pub fn interface_names(table: &str) -> Vec<String> {
    table.lines().filter_map(|line| Some(line.split_once(':')?.0.trim().to_owned())).collect()
}

pub fn full_name<'a>(nodename: &'a str, hosts: &'a str) -> &'a str {
    if nodename.contains('.') {
        return nodename;
    }
    let entries = hosts.lines().filter_map(|line| Some(line.split('#').next()?.split_whitespace().skip(1)));
    entries
        .filter(|names| names.clone().any(|name| name.eq_ignore_ascii_case(nodename)))
        .flatten()
        .find(|name| name.contains('.') && !name.starts_with("localhost"))
        .unwrap_or(nodename)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn network() -> Network {
        let addresses = [
            ("slow0", "198.51.100.7", 24),
            ("fast0", "203.0.113.9", 32),
            ("fast0", "192.0.2.130", 25),
            ("fast0", "fe80::2", 64),
            ("fast0", "2001:db8::2", 64),
        ];
        let address = |(name, ip, prefix): (&str, &str, u8)| Address {
            interface: name.into(),
            ip: ip.parse().unwrap(),
            prefix,
        };
        Network(addresses.map(address).into())
    }

    #[test]
    fn the_default_address_is_beside_the_cheapest_routes_gateway() {
        let [slow, fast] = [[198, 51, 100, 1], [192, 0, 2, 129]].map(u32::from_ne_bytes);
        let table = format!(
            "Iface Destination Gateway Flags RefCnt Use Metric Mask MTU Window IRTT\n\
             slow0 00000000 {slow:08X} 0003 0 0 600 00000000 0 0 0\n\
             slow0 00000000 {slow:08X} 0003 0 0 0 00000080 0 0 0\n\
             fast0 00000000 {fast:08X} 0003 0 0 100 00000000 0 0 0\n"
        );
        assert_eq!(
            json!(network().default_ipv4(&table)),
            json!({"address": "192.0.2.130", "interface": "fast0", "gateway": "192.0.2.129", "prefix": "25",
                   "netmask": "255.255.255.128", "network": "192.0.2.128"})
        );
        assert_eq!(json!(network().default_ipv4("")), json!({}));
    }

    #[test]
    fn the_default_ipv6_address_is_global_even_behind_a_link_local_router() {
        let any = "0".repeat(32);
        let unreachable = format!("{any} 00 {any} 00 {any} ffffffff 00000001 00000000 00200200 lo\n");
        assert_eq!(json!(network().default_ipv6(&unreachable)), json!({}));
        let table = format!(
            "{unreachable}{any} 00 {any} 00 fe80{:028x} 00000400 00000001 00000000 00000003 fast0",
            1
        );
        assert_eq!(
            json!(network().default_ipv6(&table)),
            json!({"address": "2001:db8::2", "interface": "fast0", "gateway": "fe80::1", "prefix": "64"})
        );
    }

    #[test]
    fn the_full_name_comes_from_the_hosts_own_line() {
        let hosts = "127.0.0.1 localhost localhost.localdomain db1 db3\n# 192.0.2.9 db1.old.test db1\n\
                     192.0.2.1 db1.example.test db1 # primary\n192.0.2.2 db2.example.test db2";
        assert_eq!(full_name("db1", hosts), "db1.example.test");
        assert_eq!(full_name("db3", hosts), "db3");
        assert_eq!(full_name("db4.example.test", hosts), "db4.example.test");
    }
}
