//! Which hosts and groups are in which groups.

use std::sync::Arc;

use indexmap::IndexSet;

use super::{ALL, GroupId, HostId, Inventory, UNGROUPED};

impl Inventory {
    /// The group's own hosts, then those of its children, then those of theirs.
    pub fn members(&self, group: &str) -> Option<Vec<Arc<str>>> {
        let mut hosts = IndexSet::new();
        let start = self.groups.get_index_of(group)?;
        for group in reachable([start], |group| &self.groups[group].children) {
            let stays = |host: &&HostId| group != UNGROUPED || self.hosts[**host].groups.is_empty();
            hosts.extend(self.groups[group].hosts.iter().filter(stays).copied());
        }
        Some(hosts.into_iter().map(|host: HostId| Arc::clone(&self.hosts.keys()[host])).collect())
    }

    /// The groups and the hosts that are directly inside it. `all` has only groups.
    pub fn contents(&self, group: &str) -> (Vec<Arc<str>>, Vec<Arc<str>>) {
        let Some((id, _, group)) = self.groups.get_full(group) else { return Default::default() };
        let stays = |host: &&HostId| id != ALL && (id != UNGROUPED || self.hosts[**host].groups.is_empty());
        let hosts = group.hosts.iter().filter(stays).map(|host| Arc::clone(&self.hosts.keys()[*host]));
        (group.children.iter().map(|child| self.group_name(*child)).collect(), hosts.collect())
    }

    /// Sorted, with the groups' parents and without `all`.
    pub fn groups_of(&self, host: &str) -> Vec<Arc<str>> {
        let mut names: Vec<_> = self.ancestors(host).map(|group| self.group_name(group)).collect();
        names.sort();
        names
    }

    /// Every group that holds the host, apart from `all`.
    pub(super) fn ancestors(&self, host: &str) -> impl Iterator<Item = GroupId> {
        let direct: &[GroupId] = match self.hosts.get(host) {
            Some(host) if host.groups.is_empty() => &[UNGROUPED],
            Some(host) => &host.groups,
            None => &[],
        };
        let groups = reachable(direct.iter().copied(), |group| &self.groups[group].parents);
        groups.into_iter().filter(|group| *group != ALL)
    }

    /// Whether one group is the other, or has it among its descendants.
    pub(super) fn holds(&self, outer: &str, inner: &str) -> bool {
        let below = reachable(self.groups.get_index_of(outer), |group| &self.groups[group].children);
        outer == inner || self.groups.get_index_of(inner).is_some_and(|inner| below.contains(&inner))
    }

    /// False if the group already lists the host.
    pub(super) fn join(&mut self, host: HostId, group: GroupId) -> bool {
        let is_new = self.groups[group].hosts.insert(host);
        if is_new && group != ALL && group != UNGROUPED {
            self.hosts[host].groups.push(group);
        }
        is_new
    }

    pub(super) fn link(&mut self, parent: GroupId, child: GroupId) {
        if self.groups[parent].children.insert(child) {
            self.groups[child].parents.push(parent);
        }
    }

    /// Hangs what has no group under `all` and `ungrouped`, and measures each group's depth.
    ///
    /// The error is a cycle: groups of which each holds the next, and the last holds the first.
    pub(super) fn settle(&mut self) -> Result<(), Vec<GroupId>> {
        for group in UNGROUPED..self.groups.len() {
            if self.groups[group].parents.is_empty() {
                self.link(ALL, group);
            }
        }
        for host in 0..self.hosts.len() {
            if self.hosts[host].groups.is_empty() {
                self.join(host, UNGROUPED);
            }
        }
        let mut unmeasured_parents: Vec<_> = self.groups.values().map(|group| group.parents.len()).collect();
        let mut ready = vec![ALL];
        while let Some(parent) = ready.pop() {
            for child in self.groups[parent].children.clone() {
                self.groups[child].depth = self.groups[child].depth.max(self.groups[parent].depth + 1);
                unmeasured_parents[child] -= 1;
                if unmeasured_parents[child] == 0 {
                    ready.push(child);
                }
            }
        }
        // A group that was never reached has such a parent too, so walking up must come round.
        let unreached = |group: &GroupId| unmeasured_parents[*group] > 0;
        let mut path = IndexSet::new();
        let mut next = (0..self.groups.len()).find(unreached);
        while let Some(group) = next {
            if let (start, false) = path.insert_full(group) {
                return Err(path.into_iter().skip(start).rev().collect());
            }
            next = self.groups[group].parents.iter().copied().find(unreached);
        }
        Ok(())
    }
}

/// Breadth first, each group once.
fn reachable<'a, Next: IntoIterator<Item = &'a GroupId>>(
    start: impl IntoIterator<Item = GroupId>,
    next: impl Fn(GroupId) -> Next,
) -> IndexSet<GroupId> {
    let mut found: IndexSet<_> = start.into_iter().collect();
    let mut visited = 0;
    while let Some(&group) = found.get_index(visited) {
        found.extend(next(group).into_iter().copied());
        visited += 1;
    }
    found
}
