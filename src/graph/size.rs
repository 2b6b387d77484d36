//! Numbers of hosts and attempts, as settings and modifiers give them.

use crate::value::{self, Declared, Value, describe};

/// `N` hosts, or a percentage of the play's.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Share {
    Hosts(usize),
    /// In hundredths of a percent.
    Part(usize),
}

impl Share {
    pub fn read(value: &Value) -> Result<Self, String> {
        let Some(percent) = value.as_str().and_then(|text| text.trim().strip_suffix('%')) else {
            return count(value, 0)
                .map(Self::Hosts)
                .map_err(|why| format!("{why}; a share is written \"25%\""));
        };
        let percent = percent.trim().parse::<f64>().ok().filter(|percent| (0.0..=100.0).contains(percent));
        let hundredths = percent.and_then(|percent| format!("{:.0}", percent * 100.0).parse().ok());
        hundredths.map(Self::Part).ok_or_else(|| format!("`{value}` is not a percentage from 0% to 100%"))
    }

    /// Rounded down.
    pub fn of(self, total: usize) -> usize {
        match self {
            Self::Hosts(hosts) => hosts,
            Self::Part(hundredths) => total * hundredths / 10_000,
        }
    }
}

pub fn count(value: &Value, least: usize) -> Result<usize, String> {
    let number = Declared::Int
        .accept(value, None)
        .map_err(|_| format!("expected a whole number, found {}", describe(value)))?;
    number
        .as_usize()
        .filter(|number| *number >= least)
        .ok_or_else(|| format!("expected at least {least}, found {number}"))
}

/// The sizes of a play's batches. The last repeats.
pub fn serial(value: &Value) -> Result<Vec<Share>, String> {
    let sizes = value::items(value).unwrap_or_else(|| vec![value.clone()]);
    let sizes = sizes.iter().map(Share::read).collect::<Result<Vec<_>, _>>()?;
    // Ansible takes 0 for all hosts at once, which is unsafe for a computed size.
    if sizes.is_empty() || sizes.iter().any(|size| matches!(size, Share::Hosts(0) | Share::Part(0))) {
        return Err("a batch needs at least one host; for all at once, write \"100%\"".into());
    }
    Ok(sizes)
}
