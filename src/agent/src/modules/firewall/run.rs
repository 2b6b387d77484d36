use std::fmt::{self, Display};

use super::{Args, Backend, Filtered, State, firewalld, iptables, nftables};
use crate::host::{Changes, Context, Done, Result, Run};

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Filtered>> {
        let mut ports =
            self.port.iter().flatten().map(|text| Port::parse(text)).collect::<Result<Vec<_>>>()?;
        ports.sort();
        ports.dedup();
        if !self.permanent && !self.immediate {
            return Err("with `permanent` and `immediate` both false there is nothing to change".into());
        }
        if !rustix::process::geteuid().is_root() {
            return Err("only root can read a firewall's rules: add `become \"root\"`".into());
        }
        let daemon = if self.backend == Backend::Iptables { None } else { firewalld::detect(context)? };
        let has_native_rules = self.backend == Backend::Auto
            && nftables::require_open(context, if self.opens() { &ports } else { &[] })?;
        Changes::to("firewall").track(context, |changes| {
            let backend = match daemon {
                Some(is_running) => {
                    firewalld::apply(context, &self, is_running, &ports, changes).map(|()| "firewalld")?
                }
                None if self.backend == Backend::Firewalld => {
                    return Err("firewalld is neither running nor enabled".into());
                }
                None if iptables::apply(context, &self, &ports, changes)? => "iptables",
                None if has_native_rules && self.service.is_some() => {
                    return Err("`service` needs firewalld, and this host uses nftables; give `port`".into());
                }
                None if has_native_rules => "nftables",
                None => "none",
            };
            Ok(Filtered { backend: backend.into() })
        })
    }
}

impl Args {
    pub(super) fn opens(&self) -> bool {
        self.state == State::Enabled
    }

    /// Records the opening if it is to change, and says whether it is.
    pub(super) fn note(&self, changes: &mut Changes, opening: &str, is_open: bool) -> bool {
        changes.note(opening, if is_open { State::Enabled } else { State::Disabled }, self.state)
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Port {
    first: u16,
    last: u16,
    pub protocol: String,
}

impl Port {
    fn parse(text: &str) -> Result<Self> {
        let parsed = text.trim().split_once('/').and_then(|(range, protocol)| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            Some(Self { first: first.parse().ok()?, last: last.parse().ok()?, protocol: protocol.into() })
        });
        parsed
            .filter(|port| (1..=port.last).contains(&port.first))
            .filter(|port| ["tcp", "udp", "sctp", "dccp"].contains(&port.protocol.as_str()))
            .ok_or_else(|| {
                format!(r#"{text:?} is not a port; write one like "2379/tcp" or "8000-8010/udp""#).into()
            })
    }

    pub fn numbers(&self) -> impl Iterator<Item = u16> {
        self.first..=self.last
    }

    pub fn range(&self, separator: char) -> String {
        if self.first == self.last {
            self.first.to_string()
        } else {
            format!("{}{separator}{}", self.first, self.last)
        }
    }
}

impl Display for Port {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.range('-'), self.protocol)
    }
}
