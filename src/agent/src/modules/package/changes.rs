//! The difference between two states of the package database.

use std::cmp::Ordering;
use std::collections::HashSet;

use super::{Change, Report};
use crate::host::packages::{Condition, Format, Package};
use crate::protocol::Diff;

/// The packages of `packages` that are not in `others`, by name.
pub fn only_in<'a>(packages: &'a [Package], others: &[Package]) -> Vec<&'a Package> {
    let others: HashSet<_> = others.iter().collect();
    let mut only: Vec<_> = packages.iter().filter(|package| !others.contains(package)).collect();
    only.sort_by_key(|package| &package.name);
    only
}

impl Report {
    pub(super) fn between(before: &[Package], after: &[Package], format: Format) -> Self {
        let mut report = Self::default();
        let mut gone = only_in(before, after);
        for new in only_in(after, before).into_iter().filter(|it| it.condition != Condition::Leftover) {
            let same_name = gone.iter().enumerate().filter(|(_, old)| old.name == new.name);
            let replaced = same_name.min_by_key(|(_, old)| old.arch != new.arch).map(|(index, _)| index);
            let old =
                replaced.map(|index| gone.remove(index)).filter(|old| old.condition != Condition::Leftover);
            let (list, before) = match old.map(|old| (format.compare(&new.version, &old.version), old)) {
                Some((Ordering::Greater, old)) => (&mut report.upgraded, Some(old.version.clone())),
                Some((Ordering::Less, old)) => (&mut report.downgraded, Some(old.version.clone())),
                _ => (&mut report.installed, None),
            };
            list.push(Change { name: new.name.clone(), before, after: Some(new.version.clone()) });
        }
        let removal =
            |old: &Package| Change { name: old.name.clone(), before: Some(old.version.clone()), after: None };
        report.removed = gone.into_iter().map(removal).collect();
        report
    }

    pub(super) fn changes(&self) -> impl Iterator<Item = &Change> {
        [&self.installed, &self.upgraded, &self.downgraded, &self.removed].into_iter().flatten()
    }

    pub(super) fn in_words(&self) -> Vec<String> {
        let say = |verb, change: &Change, version: &Option<String>| {
            version.as_ref().map(|version| format!("{verb}: {}-{version}", change.name))
        };
        let installed = self.changes().filter_map(|change| say("Installed", change, &change.after));
        installed.chain(self.changes().filter_map(|change| say("Removed", change, &change.before))).collect()
    }

    pub(super) fn diff(&self) -> Diff {
        let side = |version: fn(&Change) -> Option<&String>| {
            let mut lines: Vec<_> =
                self.changes().filter_map(|it| Some(format!("{} {}\n", it.name, version(it)?))).collect();
            lines.sort();
            lines.concat()
        };
        Diff {
            subject: "packages".to_owned(),
            before: side(|it| it.before.as_ref()),
            after: side(|it| it.after.as_ref()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_are_sorted_into_their_kinds() {
        let whole = |name, version| Package::new(name, "", version);
        let leftover = |name, version| Package { condition: Condition::Leftover, ..whole(name, version) };
        let broken = Package { condition: Condition::Broken, ..whole("repaired", "1") };
        let before = [
            whole("same", "1"),
            whole("up", "9"),
            whole("down", "2"),
            whole("out", "1"),
            leftover("back", "5"),
            broken,
        ];
        let after = [
            whole("same", "1"),
            whole("up", "10"),
            whole("down", "1"),
            leftover("out", "1"),
            whole("back", "1"),
            whole("repaired", "1"),
        ];
        let report = Report::between(&before, &after, Format::Deb);
        let names = [&report.installed, &report.upgraded, &report.downgraded, &report.removed]
            .map(|list| list.iter().map(|change| change.name.as_str()).collect::<Vec<_>>().join(" "));
        assert_eq!(names, ["back repaired", "up", "down", "out"]);
        assert_eq!(report.diff().before, "down 2\nout 1\nup 9\n");
        assert_eq!(report.diff().after, "back 1\ndown 1\nrepaired 1\nup 10\n");
    }
}
