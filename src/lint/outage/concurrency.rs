//! How many hosts go at once.

use crate::expr::{Builtin, Ref, Term, TermKind};
use crate::graph::Play;
use crate::lint::terms::{equality, field};
use crate::lint::trace::{Fact, Instance, Parts};

/// Whether a batch size or a limit is 1. One of which nothing is known is taken to be.
pub fn is_one(limit: &Fact) -> bool {
    let size = if limit.is_list() { limit.item() } else { limit.clone() };
    size.known().all(|size| size == "1")
}

pub fn takes_turns<'a>(play: &'a Play, instance: &Instance<'a>) -> bool {
    let window = play.window.iter().filter(|_| play.window_per.as_ref().is_none_or(keeps_cluster_whole));
    play.serial.iter().chain(window).any(|limit| is_one(&instance.fact(limit)))
        || play
            .serial_by
            .as_ref()
            .is_some_and(|key| key.as_literal().is_none() && !mentions(key, &["cluster"]))
}

/// Whether all members of a cluster have the same value of this key. Only its words can tell.
pub fn keeps_cluster_whole(key: &Term) -> bool {
    let places = ["zone", "az", "rack", "region", "datacenter", "dc", "site", "address", "hostname"];
    mentions(key, &["cluster"]) || !(mentions(key, &places) || key.span.text() == "host.name")
}

fn mentions(key: &Term, words: &[&str]) -> bool {
    key.span.text().split(|letter: char| !letter.is_alphabetic()).any(|word| words.contains(&word))
}

pub fn is_one_host(hosts: &Fact) -> bool {
    match &hosts.parts {
        Parts::Items(names) => names.len() <= 1,
        _ => hosts.is_item || hosts.variants().all(names_one_host),
    }
}

/// Only an inventory can tell a host from a group. `etcd1` and `a.example` are taken to be hosts.
fn names_one_host(pattern: &str) -> bool {
    let is_plain = |name: &str| name.chars().all(|letter| letter.is_alphanumeric() || "._-".contains(letter));
    match pattern.strip_suffix(']').and_then(|pattern| pattern.split_once('[')) {
        Some((group, position)) => is_plain(group) && position.parse::<isize>().is_ok(),
        None => {
            is_plain(pattern)
                && (pattern == "localhost"
                    || pattern.contains('.')
                    || pattern.ends_with(|last: char| last.is_ascii_digit()))
        }
    }
}

/// What picks the host, if the condition holds for only one.
pub fn chosen_host<'a>(condition: &'a Term, instance: &Instance<'a>) -> Option<Fact<'a>> {
    let is_own_name = |term: &Term| {
        field(term).is_some_and(|(host, name)| {
            name == "name" && matches!(host.kind, TermKind::Read(Ref::Builtin(Builtin::Host)))
        })
    };
    match (&condition.kind, equality(condition)) {
        (TermKind::And(left, right), _) => {
            chosen_host(left, instance).or_else(|| chosen_host(right, instance))
        }
        (_, Some((left, right, true))) => {
            let other = if is_own_name(left) { right } else { Some(left).filter(|_| is_own_name(right))? };
            Some(instance.fact(other)).filter(|other| other.marks.per_host.is_none())
        }
        _ => field(condition).filter(|(_, name)| *name == "is_leader").map(|_| Fact::default()),
    }
}

/// Whether the play's `hosts`, as it is written or as it is known, has this word in it.
pub fn names_group<'a>(play: &'a Play, instance: &Instance<'a>, name: &str) -> bool {
    let has_word = |text: &str| text.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == name);
    has_word(play.hosts.span.text()) || instance.fact(&play.hosts).variants().any(has_word)
}
