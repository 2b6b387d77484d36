//! An IP address with a prefix length, as a number.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::value::Value;

/// Ordered by family, then address, then prefix.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Network {
    /// 32 or 128.
    pub width: u32,
    pub address: u128,
    pub prefix: u32,
    /// It was written without a prefix.
    pub is_bare: bool,
}

impl Network {
    /// Reads an address or its number, with a prefix length or a mask. A number is IPv4 if it fits, or else of `width`.
    pub fn read(value: &Value, width: u32) -> Option<Self> {
        let text = (value.as_str().is_some() || value.is_integer()).then(|| value.to_string())?;
        let (host, suffix) = text.split_once('/').map_or((&*text, None), |(host, rest)| (host, Some(rest)));
        let (width, address) = match digits(host) {
            Some(number) => (if number > u32::MAX.into() { 128 } else { width }, number),
            None => parse(host)?,
        };
        let prefix = suffix.map_or(Some(width), |suffix| prefix_length(suffix, width))?;
        Some(Self { width, address, prefix, is_bare: suffix.is_none() })
    }

    pub fn parse(text: &str) -> Option<Self> {
        Self::read(&text.into(), 32)
    }

    pub fn hostmask(self) -> u128 {
        ones(self.width - self.prefix)
    }

    pub fn netmask(self) -> u128 {
        ones(self.width) ^ self.hostmask()
    }

    pub fn first(self) -> u128 {
        self.address & self.netmask()
    }

    pub fn last(self) -> u128 {
        self.address | self.hostmask()
    }

    pub fn is_single(self) -> bool {
        self.prefix == self.width
    }

    /// A link of two addresses, neither of which is set aside.
    pub fn is_pair(self) -> bool {
        self.prefix + 1 == self.width
    }

    /// It names the network itself, and no host in it.
    pub fn is_network(self) -> bool {
        !self.is_single() && self.address == self.first()
    }

    /// The first and last address that a host may have.
    pub fn usable(self) -> Option<(u128, u128)> {
        let reserved = u128::from(!self.is_pair());
        (!self.is_single()).then(|| (self.first() + reserved, self.last() - reserved))
    }

    pub fn contains(self, other: Self) -> bool {
        self.width == other.width && self.first() <= other.first() && other.last() <= self.last()
    }

    /// Whether its address lies in one of these networks.
    pub fn is_in(self, networks: &str) -> bool {
        let alone = Self { prefix: self.width, ..self };
        networks.split_whitespace().filter_map(Self::parse).any(|network| network.contains(alone))
    }

    /// The address at this position. A negative one counts from the end.
    pub fn nth(self, position: i128) -> Option<u128> {
        let base = if position < 0 { self.last() } else { self.first() };
        let found = base.checked_add_signed(position + i128::from(position < 0))?;
        (self.first()..=self.last()).contains(&found).then_some(found)
    }

    pub fn offset(self, amount: i128) -> Option<u128> {
        self.address.checked_add_signed(amount).filter(|sum| *sum <= ones(self.width))
    }

    /// The network of that prefix length around its address.
    pub fn widened(self, prefix: u32) -> Self {
        let network = Self { prefix, is_bare: false, ..self };
        Self { address: network.first(), ..network }
    }

    /// An address of its family, as text.
    pub fn show(self, address: u128) -> String {
        match (u32::try_from(address), self.width) {
            (Ok(short), 32) => Ipv4Addr::from(short).to_string(),
            (Ok(short), _) if short > 0xffff => format!("::{}", Ipv4Addr::from(short)),
            _ => Ipv6Addr::from(address).to_string(),
        }
    }

    /// Always with the prefix length.
    pub fn cidr(self) -> String {
        format!("{}/{}", self.show(self.address), self.prefix)
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&if self.is_bare { self.show(self.address) } else { self.cidr() })
    }
}

fn ones(count: u32) -> u128 {
    u128::MAX.checked_shr(128 - count).unwrap_or(0)
}

fn digits(text: &str) -> Option<u128> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

fn parse(text: &str) -> Option<(u32, u128)> {
    Some(match text.parse().ok()? {
        IpAddr::V4(address) => (32, address.to_bits().into()),
        IpAddr::V6(address) => (128, address.to_bits()),
    })
}

/// Of a number, a netmask or a hostmask.
fn prefix_length(text: &str, width: u32) -> Option<u32> {
    if let Some(length) = digits(text) {
        return u32::try_from(length).ok().filter(|length| *length <= width);
    }
    let (_, mask) = parse(text).filter(|(family, _)| *family == width)?;
    let hostmask = [ones(width) ^ mask, mask].into_iter().find(|bits| *bits == ones(bits.count_ones()))?;
    Some(width - hostmask.count_ones())
}
