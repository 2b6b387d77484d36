//! What a template file or a lookup sees from where it is called.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use super::{Directory, Ref, Slot};

#[derive(Debug)]
pub struct CallerScope {
    pub directory: Directory,
    pub names: Names,
    /// Those of `names` that it is known to read.
    pub reads: Vec<Ref>,
    /// The template is not known, or reads names by their text, so it may read any of `names`.
    pub reads_any: bool,
    /// Under `use ansible`: it sees the host's variables in place of `names`, and its files are searched for.
    pub is_ansible: bool,
}

impl CallerScope {
    /// For a call that reads local files, and no names.
    pub fn of(directory: Directory) -> Self {
        Self { directory, names: Names::default(), reads: vec![], reads_any: false, is_ansible: false }
    }

    /// For a call in a `fn`: what its caller can answer for.
    pub fn without_slots(&self) -> Self {
        let globals: Vec<_> =
            self.names.links().filter(|link| !matches!(link.target, Ref::Slot(_))).collect();
        let names = globals.iter().rev().map(|link| (link.name.as_str(), link.target)).collect();
        Self { names, is_ansible: self.is_ansible, ..Self::of(self.directory.clone()) }
    }

    /// The slots that it must be assumed to read.
    pub fn assumed_reads(&self) -> impl Iterator<Item = Ref> {
        self.names.slots().take_while(|_| self.reads_any).map(Ref::Slot)
    }
}

/// The names that are visible at one place, newest first. Places share the names that they have in common,
/// as a copy for each template would be quadratic.
#[derive(Clone, Default)]
pub struct Names(Option<Arc<Link>>);

struct Link {
    name: String,
    target: Ref,
    /// This or an older one is a slot.
    has_slots: bool,
    older: Names,
}

impl Names {
    pub fn push(&mut self, name: &str, target: Ref) {
        let has_slots = matches!(target, Ref::Slot(_)) || self.0.as_ref().is_some_and(|link| link.has_slots);
        self.0 =
            Some(Arc::new(Link { name: name.to_owned(), target, has_slots, older: std::mem::take(self) }));
    }

    pub fn pop(&mut self) {
        *self = self.0.as_ref().map(|link| link.older.clone()).unwrap_or_default();
    }

    pub fn get(&self, name: &str) -> Option<Ref> {
        self.links().find(|link| link.name == name).map(|link| link.target)
    }

    /// Each once: slots, constants, inputs and built-ins, each in the order of their declaration.
    pub fn listed(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let mut links: Vec<_> = self.links().filter(|link| seen.insert(&link.name)).collect();
        links.sort_by_key(|link| link.target);
        links.into_iter().map(|link| link.name.clone()).collect()
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        let links = self.links().take_while(|link| link.has_slots);
        links.filter_map(|link| if let Ref::Slot(slot) = link.target { Some(slot) } else { None })
    }

    /// Without those that an earlier call with the same `seen` has given.
    pub fn unseen(&self, seen: &mut HashSet<usize>) -> Vec<Ref> {
        let links = self.links().take_while(|link| seen.insert(std::ptr::from_ref::<Link>(link).addr()));
        links.map(|link| link.target).collect()
    }

    fn links(&self) -> impl Iterator<Item = &Link> {
        std::iter::successors(self.0.as_deref(), |link| link.older.0.as_deref())
    }
}

impl<'a> FromIterator<(&'a str, Ref)> for Names {
    fn from_iter<All: IntoIterator<Item = (&'a str, Ref)>>(all: All) -> Self {
        let mut names = Self::default();
        for (name, target) in all {
            names.push(name, target);
        }
        names
    }
}

impl fmt::Debug for Names {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.links().map(|link| (&link.name, link.target))).finish()
    }
}

/// The usual drop would recurse once for each name.
impl Drop for Names {
    fn drop(&mut self) {
        while let Some(mut link) = self.0.take().and_then(Arc::into_inner) {
            self.0 = link.older.0.take();
        }
    }
}
