//! Which versions a request accepts.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use crate::host::Result;
use crate::host::packages::{Format, Version, glob_matches, is_glob};

#[derive(Debug, Clone)]
pub enum Constraint {
    /// The start of a version, a whole version with its release, or a pattern.
    Like(String),
    Exactly(String),
    Compared(&'static [Ordering], String),
}

impl Constraint {
    /// Reads an operator and a version, such as `>= 3.4`.
    pub fn parse(text: &str) -> Result<Self> {
        let (operator, version) = text.split_at(text.find(|it| !"<=>".contains(it)).unwrap_or(text.len()));
        let orders: &[Ordering] = match operator {
            "=" | "==" => return Self::like(version),
            "<" | "<<" => &[Less],
            "<=" => &[Less, Equal],
            ">=" => &[Greater, Equal],
            ">" | ">>" => &[Greater],
            _ => return Err(format!("`{operator}` does not compare versions; use =, <, <=, > or >=").into()),
        };
        Ok(Self::Compared(orders, checked(version)?))
    }

    pub fn like(version: &str) -> Result<Self> {
        checked(version).map(Self::Like)
    }

    pub fn allows(&self, format: Format, full: &str) -> bool {
        let found = Version::parse(full);
        match self {
            Self::Exactly(version) => version == full,
            Self::Like(text) => {
                let wanted = Version::parse(text);
                let epoch = if found.epoch.is_empty() { "0" } else { found.epoch };
                let [text, full] = [text, full].map(|it| it.split_once(':').map_or(it, |(_, rest)| rest));
                let fits = if is_glob(text) {
                    glob_matches(text, full) || glob_matches(text, found.upstream)
                } else if wanted.release.is_empty() {
                    // `plain` differs at its start where Debian has gone back to an older version.
                    starts(
                        if found.upstream.contains("really") { found.plain() } else { found.upstream },
                        text,
                    )
                } else {
                    text == full || text == found.upstream
                };
                fits && (wanted.epoch.is_empty() || wanted.epoch == epoch)
            }
            Self::Compared(orders, bound) => {
                // What the bound leaves out is not compared.
                let bound = Version::parse(bound);
                let epoch = if bound.epoch.is_empty() { "" } else { found.epoch };
                let release = if bound.release.is_empty() { "" } else { found.release };
                orders.contains(&format.compare_parts(Version { epoch, release, ..found }, bound))
            }
        }
    }
}

fn checked(version: &str) -> Result<String> {
    let version = version.trim();
    let is_allowed = |it: char| it.is_ascii_alphanumeric() || ".-_+~^:*?[]".contains(it);
    if version.is_empty() || version.starts_with('-') || !version.chars().all(is_allowed) {
        return Err(format!("{version:?} is not a version such as 3.4 or 3.4.23-4").into());
    }
    Ok(version.to_owned())
}

/// Whether `start` is the beginning of `version`, and does not end in the middle of a number.
fn starts(version: &str, start: &str) -> bool {
    let is_digit = |it: char| it.is_ascii_digit();
    version.strip_prefix(start).is_some_and(|rest| !(start.ends_with(is_digit) && rest.starts_with(is_digit)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_accept_and_refuse() {
        for (constraint, accepted, refused) in [
            ("=3.4", "3.4-1 3.4.23-4 2:3.4.1-1 3.4+dfsg-1", "3.40-1 3.40.1-1 13.4-1 3-4 3.5.0-1"),
            ("=1.1.1", "1.1.1k-9", "1.1.10-1"),
            ("=3.4.23-4", "3.4.23-4 1:3.4.23-4", "3.4.23-40 3.4.23-4+b4 3.4.23-4.1"),
            ("=1:3.4.23-4", "1:3.4.23-4", "3.4.23-4 2:3.4.23-4"),
            ("=0:3.4", "3.4.1-1", "1:3.4.1-1"),
            ("=3.4*", "3.4.1-1 3.40-1 1:3.4-1", "3.5-1"),
            ("=3.*.1", "3.4.1-7", "3.4.2-1"),
            ("=5.4", "5.6.1+really5.4.5-1", "5.4.9+really5.2-1"),
            (">= 3.4", "3.4-1 3.10-1", "3.3.9-1 1:3.3-1 3.4~rc1-1"),
            ("<=3.4", "3.4-9", "3.4.1-1"),
            (">3.4-1", "3.4-2", "3.4-1"),
        ] {
            let parsed = Constraint::parse(constraint).unwrap();
            for format in [Format::Rpm, Format::Deb] {
                assert_eq!(accepted.split(' ').find(|it| !parsed.allows(format, it)), None, "{constraint}");
                assert_eq!(refused.split(' ').find(|it| parsed.allows(format, it)), None, "{constraint}");
            }
        }
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["=", "=>1", "= -y", "=1 2", "=1\n2", "=é"] {
            assert!(Constraint::parse(text).is_err(), "{text}");
        }
    }
}
