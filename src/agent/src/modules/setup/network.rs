//! Interfaces, addresses and routes, from the kernel alone.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use if_addrs::IfAddr;
use ipnet::IpNet;

use super::records::{DefaultAddress, Interface, Ipv4, Ipv6, Reachable};
use crate::host::platform::{link_name, names_in, read, read_if_any};

/// The route flag that marks a destination as unreachable.
const REJECT: u32 = 0x200;

/// The flag of an interface that takes all packets.
const PROMISCUOUS: u32 = 0x100;

pub struct Network(Vec<Address>);

struct Address {
    /// The interface's name, or a label such as `eth0:1`.
    label: String,
    ip: IpAddr,
    prefix: u8,
    broadcast: Option<Ipv4Addr>,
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
            label: found.name.clone(),
            ip: found.ip(),
            broadcast: if let IfAddr::V4(address) = &found.addr { address.broadcast } else { None },
            prefix: match found.addr {
                IfAddr::V4(address) => address.prefixlen,
                IfAddr::V6(address) => address.prefixlen,
            },
        });
        Self(addresses.collect())
    }

    pub fn addresses(&self, of_family: fn(&IpAddr) -> bool) -> Vec<String> {
        self.outward().map(|address| address.ip).filter(of_family).map(|ip| ip.to_string()).collect()
    }

    fn outward(&self) -> impl Iterator<Item = &Address> {
        self.0.iter().filter(|address| !address.ip.is_loopback())
    }

    pub fn reachable(&self) -> Reachable {
        let of_family = |is_ipv4| {
            let own = self.0.iter().filter(|address| address.ip.is_ipv4() == is_ipv4);
            let routes = own.flat_map(|address| {
                let network = address.network_of(address.ip);
                let whole = (is_ipv4 && address.label == "lo" && address.prefix < 32)
                    .then(|| (network, format!("{network}/{}", address.prefix)));
                whole.into_iter().chain([(address.ip, address.ip.to_string())])
            });
            routes.collect::<BTreeSet<_>>().into_iter().map(|(_, text)| text).collect()
        };
        Reachable { ipv4: of_family(true), ipv6: of_family(false) }
    }

    /// The interfaces and then the labels, which Ansible counts among them. `table` is `/proc/net/dev`.
    pub fn interfaces(&self, table: &str) -> (Vec<String>, BTreeMap<String, Interface>) {
        let mut names: Vec<_> =
            table.lines().filter_map(|line| Some(line.split_once(':')?.0.trim())).collect();
        let labels = self.0.iter().map(|address| address.label.as_str()).filter(|label| label.contains(':'));
        names.extend(labels.collect::<BTreeSet<_>>());
        let described =
            names.iter().map(|name| (name.replace(['-', ':'], "_"), self.interface(name))).collect();
        (names.iter().map(|name| name.replace(':', "_")).collect(), described)
    }

    fn interface(&self, name: &str) -> Interface {
        let path = |property: &str| format!("/sys/class/net/{}/{property}", without_label(name));
        let link = |property| read(path(property));
        let own = self.0.iter().filter(|address| address.label == name);
        let mut ipv4 = own.clone().filter_map(Address::as_ipv4);
        let ipv6: Vec<_> = own.filter_map(Address::as_ipv6).collect();
        let kind = match (link("type").as_str(), link("uevent")) {
            (_, event) if event.contains("DEVTYPE=bridge") => "bridge",
            (_, event) if event.contains("DEVTYPE=bond") => "bonding",
            ("1", _) => "ether",
            ("32", _) => "infiniband",
            ("512", _) => "ppp",
            ("772", _) => "loopback",
            ("65534", _) => "tunnel",
            _ => "unknown",
        };
        let of_kind = |wanted, property: &str| (kind == wanted).then(|| read(path(property)));
        // The kernel follows each setting's name with its number.
        let bonding = |property| Some(of_kind("bonding", property)?.split(' ').next()?.to_owned());
        Interface {
            device: name.to_owned(),
            promisc: hex(link("flags").trim_start_matches("0x"))
                .is_some_and(|flags| flags & PROMISCUOUS != 0),
            speed: link("speed").parse().ok(),
            pciid: link_name(path("device")),
            module: link_name(path("device/driver/module")),
            id: of_kind("bridge", "bridge/bridge_id"),
            interfaces: (kind == "bridge").then(|| names_in(path("brif"))),
            stp: of_kind("bridge", "bridge/stp_state").map(|state| state == "1"),
            slaves: of_kind("bonding", "bonding/slaves")
                .map(|all| all.split_whitespace().map(str::to_owned).collect()),
            mode: bonding("bonding/mode"),
            miimon: bonding("bonding/miimon"),
            lacp_rate: bonding("bonding/lacp_rate"),
            primary: bonding("bonding/primary").filter(|name| !name.is_empty()),
            all_slaves_active: bonding("bonding/all_slaves_active").map(|flag| flag == "1"),
            perm_macaddress: read_if_any(path("bonding_slave/perm_hwaddr")),
            active: link("operstate") != "down",
            r#type: kind.to_owned(),
            macaddress: Some(link("address")).filter(|address| !address.is_empty() && kind != "loopback"),
            mtu: link("mtu").parse().ok(),
            ipv4: ipv4.next(),
            ipv4_secondaries: Some(ipv4.collect::<Vec<_>>()).filter(|others| !others.is_empty()),
            ipv6: Some(ipv6).filter(|all| !all.is_empty()),
        }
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
        let same_family = self.outward().filter(|address| address.ip.is_ipv4() == route.gateway.is_ipv4());
        let source = same_family.min_by_key(|address| {
            let off_link = address.network_of(address.ip) != address.network_of(route.gateway);
            (address.is_link_local(), address.interface() != route.interface, off_link)
        });
        let (ipv4, interface) = (source.and_then(Address::as_ipv4), self.interface(route.interface));
        DefaultAddress {
            address: source.map(|address| address.ip.to_string()),
            interface: Some(route.interface.to_owned()),
            gateway: (!route.gateway.is_unspecified()).then(|| route.gateway.to_string()),
            prefix: source.map(|address| address.prefix.to_string()),
            netmask: ipv4.as_ref().map(|it| it.netmask.clone()),
            network: ipv4.as_ref().map(|it| it.network.clone()),
            alias: ipv4.as_ref().map(|_| interface.device),
            broadcast: ipv4.map(|it| it.broadcast),
            scope: source.and_then(Address::as_ipv6).map(|it| it.scope),
            macaddress: interface.macaddress,
            mtu: interface.mtu,
            r#type: Some(interface.r#type),
        }
    }
}

impl Address {
    fn interface(&self) -> &str {
        without_label(&self.label)
    }

    fn as_ipv4(&self) -> Option<Ipv4> {
        // Without a broadcast address, the C library repeats the address or gives zeros.
        let broadcast = self.broadcast.filter(|it| !it.is_unspecified() && self.ip != *it);
        self.ip.is_ipv4().then(|| Ipv4 {
            address: self.ip.to_string(),
            prefix: self.prefix.to_string(),
            netmask: self.network_of(Ipv4Addr::BROADCAST.into()).to_string(),
            network: self.network_of(self.ip).to_string(),
            broadcast: broadcast.map(|it| it.to_string()).unwrap_or_default(),
        })
    }

    fn as_ipv6(&self) -> Option<Ipv6> {
        let scope = match () {
            () if self.ip.is_loopback() => "host",
            () if self.is_link_local() => "link",
            () => "global",
        };
        let (address, prefix) = (self.ip.to_string(), self.prefix.to_string());
        self.ip.is_ipv6().then(|| Ipv6 { address, prefix, scope: scope.to_owned() })
    }

    /// `ip`, cut to this address's prefix.
    fn network_of(&self, ip: IpAddr) -> IpAddr {
        IpNet::new(ip, self.prefix).map_or(ip, |net| net.network())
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

fn without_label(name: &str) -> &str {
    name.split(':').next().unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::host::ToWire;

    fn network() -> Network {
        let addresses = [
            ("slow0", "198.51.100.7", 24),
            ("fast0", "203.0.113.9", 32),
            ("fast0", "192.0.2.130", 25),
            ("fast0", "fe80::2", 64),
            ("fast0", "2001:db8::2", 64),
        ];
        let address = |(name, ip, prefix): (&str, &str, u8)| Address {
            label: name.into(),
            ip: ip.parse().unwrap(),
            prefix,
            broadcast: None,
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
            network().default_ipv4(&table).to_wire(),
            json!({"address": "192.0.2.130", "interface": "fast0", "gateway": "192.0.2.129", "prefix": "25",
                   "netmask": "255.255.255.128", "network": "192.0.2.128", "alias": "fast0", "broadcast": "",
                   "type": "unknown"})
        );
        assert_eq!(network().default_ipv4("").to_wire(), json!({}));
    }

    #[test]
    fn the_default_ipv6_address_is_global_even_behind_a_link_local_router() {
        let any = "0".repeat(32);
        let unreachable = format!("{any} 00 {any} 00 {any} ffffffff 00000001 00000000 00200200 lo\n");
        assert_eq!(network().default_ipv6(&unreachable).to_wire(), json!({}));
        let table = format!(
            "{unreachable}{any} 00 {any} 00 fe80{:028x} 00000400 00000001 00000000 00000003 fast0",
            1
        );
        assert_eq!(
            network().default_ipv6(&table).to_wire(),
            json!({"address": "2001:db8::2", "interface": "fast0", "gateway": "fe80::1", "prefix": "64",
                   "scope": "global",                   "type": "unknown"})
        );
    }
}
