//! An IP address with a prefix length. Ansible's filters count in addresses, so these are given as numbers.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, ip_mask_to_prefix};

use crate::value::Value;

#[derive(Clone, Copy)]
pub struct Network {
    pub net: IpNet,
    /// It was written without a prefix.
    pub is_bare: bool,
}

impl Network {
    /// Reads an address or its number, with a prefix length or a mask. A number is IPv4 if it fits, or else of `width`.
    pub fn read(value: &Value, width: u32) -> Option<Self> {
        let text = (value.as_str().is_some() || value.is_integer()).then(|| value.to_string())?;
        let (host, suffix) = text.split_once('/').map_or((&*text, None), |(host, rest)| (host, Some(rest)));
        let host =
            IpNet::from(digits(host).map(|number| address(number, width)).or_else(|| host.parse().ok())?);
        let prefix = suffix.map_or(Some(host.prefix_len()), |suffix| prefix_length(suffix, host.addr()))?;
        Some(Self { net: IpNet::new(host.addr(), prefix).ok()?, is_bare: suffix.is_none() })
    }

    pub fn parse(text: &str) -> Option<Self> {
        Self::read(&text.into(), 32)
    }

    /// A prefix that is too long counts as the longest.
    pub fn new(width: u32, number: u128, prefix: u32) -> Self {
        let address = address(number, width);
        let net = u8::try_from(prefix).ok().and_then(|prefix| IpNet::new(address, prefix).ok());
        net.unwrap_or(address.into()).into()
    }

    /// 32 or 128.
    pub fn width(self) -> u32 {
        self.net.max_prefix_len().into()
    }

    pub fn prefix(self) -> u32 {
        self.net.prefix_len().into()
    }

    pub fn address(self) -> u128 {
        number(self.net.addr())
    }

    pub fn hostmask(self) -> u128 {
        number(self.net.hostmask())
    }

    pub fn netmask(self) -> u128 {
        number(self.net.netmask())
    }

    pub fn first(self) -> u128 {
        number(self.net.network())
    }

    pub fn last(self) -> u128 {
        number(self.net.broadcast())
    }

    pub fn is_single(self) -> bool {
        self.prefix() == self.width()
    }

    /// A link of two addresses, neither of which is set aside.
    pub fn is_pair(self) -> bool {
        self.prefix() + 1 == self.width()
    }

    /// It names the network itself, and no host in it.
    pub fn is_network(self) -> bool {
        !self.is_single() && self.address() == self.first()
    }

    /// The first and last address that a host may have.
    pub fn usable(self) -> Option<(u128, u128)> {
        let reserved = u128::from(!self.is_pair());
        (!self.is_single()).then(|| (self.first() + reserved, self.last() - reserved))
    }

    pub fn contains(self, other: Self) -> bool {
        self.net.contains(&other.net)
    }

    /// Whether its address lies in one of these networks.
    pub fn is_in(self, networks: &str) -> bool {
        networks
            .split_whitespace()
            .filter_map(Self::parse)
            .any(|network| network.net.contains(&self.net.addr()))
    }

    /// The address at this position. A negative one counts from the end.
    pub fn nth(self, position: i128) -> Option<u128> {
        let base = if position < 0 { self.last() } else { self.first() };
        let found = base.checked_add_signed(position + i128::from(position < 0))?;
        (self.first()..=self.last()).contains(&found).then_some(found)
    }

    pub fn offset(self, amount: i128) -> Option<u128> {
        self.address().checked_add_signed(amount).filter(|sum| *sum <= self.netmask() | self.hostmask())
    }

    /// The network of that prefix length around its address.
    pub fn widened(self, prefix: u32) -> Self {
        Self::new(self.width(), self.address(), prefix).net.trunc().into()
    }

    /// An address of its family, as text.
    pub fn show(self, address: u128) -> String {
        match (u32::try_from(address), self.width()) {
            (Ok(short), 32) => Ipv4Addr::from(short).to_string(),
            (Ok(short), _) if short > 0xffff => format!("::{}", Ipv4Addr::from(short)),
            _ => Ipv6Addr::from(address).to_string(),
        }
    }

    /// Always with the prefix length.
    pub fn cidr(self) -> String {
        format!("{}/{}", self.show(self.address()), self.prefix())
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&if self.is_bare { self.show(self.address()) } else { self.cidr() })
    }
}

impl From<IpNet> for Network {
    fn from(net: IpNet) -> Self {
        Self { net, is_bare: false }
    }
}

fn digits(text: &str) -> Option<u128> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

fn number(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_bits().into(),
        IpAddr::V6(address) => address.to_bits(),
    }
}

fn address(number: u128, width: u32) -> IpAddr {
    match (u32::try_from(number), width) {
        (Ok(short), 32) => Ipv4Addr::from(short).into(),
        _ => Ipv6Addr::from(number).into(),
    }
}

/// Of a number, or a netmask or hostmask of the host's family.
fn prefix_length(text: &str, host: IpAddr) -> Option<u8> {
    let (mask, inverse): (IpAddr, IpAddr) = match (digits(text), host) {
        (Some(length), _) => return length.try_into().ok(),
        (None, IpAddr::V4(_)) => text.parse().ok().map(|mask: Ipv4Addr| (mask.into(), (!mask).into()))?,
        (None, IpAddr::V6(_)) => text.parse().ok().map(|mask: Ipv6Addr| (mask.into(), (!mask).into()))?,
    };
    ip_mask_to_prefix(mask).or_else(|_| ip_mask_to_prefix(inverse)).ok()
}
