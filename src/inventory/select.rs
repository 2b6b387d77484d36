//! The hosts that a pattern stands for.

use std::sync::Arc;

use indexmap::IndexSet;

use super::pattern::{Matcher, Operation, Subscript, Term, bad_pattern};
use super::{Inventory, LOCALHOST, Pattern};
use crate::diag::{Diagnostic, did_you_mean};

const GROUPS_SHOWN: usize = 12;

type Hosts = IndexSet<Arc<str>>;

impl Inventory {
    /// A term that matches nothing known is an error, even after `!`: a typo there would spare no host.
    pub fn select(&self, pattern: &Pattern) -> Result<Vec<Arc<str>>, Diagnostic> {
        let (mut selected, mut excluded) = (Hosts::new(), Hosts::new());
        if pattern.terms.iter().all(|term| term.operation != Operation::Union) {
            selected.extend(self.members("all").into_iter().flatten());
        }
        for term in &pattern.terms {
            let found = self.matching(term)?.or_else(|| pattern.allows_unknown.then(Hosts::new));
            let hosts = subscripted(found.ok_or_else(|| self.nothing_matches(term))?, term)?;
            match term.operation {
                Operation::Union => selected.extend(hosts),
                Operation::Intersection => selected.retain(|host| hosts.contains(host)),
                Operation::Exclusion => excluded.extend(hosts),
            }
        }
        Ok(selected.into_iter().filter(|host| !excluded.contains(host)).collect())
    }

    fn matching(&self, term: &Term) -> Result<Option<Hosts>, Diagnostic> {
        let name = term.text.as_str();
        Ok(match &term.matcher {
            // A host wins over a group of the same name, unless a subscript shows that the group is meant.
            Matcher::Name if term.subscript.is_none() && self.hosts.contains_key(name) => {
                Some(Hosts::from([name.into()]))
            }
            Matcher::Name => {
                self.members(name).or_else(|| Some(vec![self.host(name)?])).map(Hosts::from_iter)
            }
            Matcher::Glob(glob) => self.matching_where(|name| Ok(glob.matches(name)))?,
            // As in Ansible, it is anchored at the start only.
            Matcher::Regex(regex) => self.matching_where(|candidate| match regex.find(candidate) {
                Ok(found) => Ok(found.is_some_and(|found| found.start() == 0)),
                Err(error) => Err(bad_pattern(format!("`{name}` cannot be matched: {error}"))),
            })?,
        })
    }

    /// `None` if the name of no group or host passes the test.
    fn matching_where(
        &self,
        test: impl Fn(&str) -> Result<bool, Diagnostic>,
    ) -> Result<Option<Hosts>, Diagnostic> {
        let mut found: Option<Hosts> = None;
        for group in self.groups.keys() {
            if test(group)? {
                found.get_or_insert_default().extend(self.members(group).into_iter().flatten());
            }
        }
        for host in self.hosts.keys() {
            if test(host)? {
                found.get_or_insert_default().insert(Arc::clone(host));
            }
        }
        Ok(found)
    }

    fn nothing_matches(&self, term: &Term) -> Diagnostic {
        let name = &term.text;
        let message = match term.matcher {
            Matcher::Name => format!("the inventory has no group or host named `{name}`"),
            _ => format!("no group or host in the inventory matches `{name}`"),
        };
        let groups: Vec<&str> = self.groups.keys().take(GROUPS_SHOWN).map(|group| &**group).collect();
        let more = if self.groups.len() > GROUPS_SHOWN { " and more" } else { "" };
        let help = if self.hosts.is_empty() {
            "the inventory has no hosts; name one with `-i FILE`".into()
        } else {
            format!("its groups are {}{more}", groups.join(", "))
        };
        let known = self.groups.keys().chain(self.hosts.keys()).map(|known| &**known).chain([LOCALHOST]);
        Diagnostic::error("unknown-host", message).help(help).maybe_help(did_you_mean(name, known))
    }
}

fn subscripted(hosts: Hosts, term: &Term) -> Result<Hosts, Diagnostic> {
    let count = hosts.len().cast_signed();
    let from_start = |position: isize| if position < 0 { position + count } else { position };
    let (first, last) = match term.subscript.filter(|_| count > 0) {
        None => return Ok(hosts),
        Some(Subscript::One(position)) if !(-count..count).contains(&position) => {
            let (name, last) = (&term.text, count - 1);
            return Err(bad_pattern(format!(
                "there is no `{name}[{position}]`; the last is `{name}[{last}]`"
            )));
        }
        Some(Subscript::One(position)) => (position, position),
        Some(Subscript::Range(first, last)) => (first, last),
    };
    let wanted = from_start(first)..=from_start(last);
    Ok((0..).zip(hosts).filter(|(position, _)| wanted.contains(position)).map(|(_, host)| host).collect())
}
