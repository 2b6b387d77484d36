//! Turns what is wanted into the manager's transactions.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::State;
use super::want::{Source, Want};
use crate::host::packages::{Condition, Manager, Package, Transaction, Verb};
use crate::host::{Failure, Result};

#[expect(clippy::struct_excessive_bools, reason = "the switches are independent")]
pub struct Goal<'a> {
    pub manager: &'a dyn Manager,
    pub wants: Vec<Want>,
    pub excluded: Vec<Want>,
    pub state: State,
    pub purge: bool,
    /// What is to be done whatever is installed.
    pub extra_steps: Steps,
    pub only_upgrade: bool,
    pub skip_broken: bool,
    /// A newer version than the wanted one will do.
    pub keeps_newer: bool,
    /// The labels of the wants that one of those three has let off.
    pub skipped: RefCell<Vec<String>>,
}

pub type Steps = Vec<(Verb, Option<String>)>;

impl Goal<'_> {
    /// Empty when the local database shows that there is nothing to do.
    pub fn transactions(&self, installed: &[Package]) -> Result<Vec<Transaction>> {
        self.skipped.take();
        let mut steps =
            if self.state == State::Absent { self.removals(installed) } else { self.additions(installed)? };
        steps.extend(self.extra_steps.iter().cloned());
        let mut by_command = BTreeMap::<_, Vec<_>>::new();
        for (verb, target) in &steps {
            // Names beside `*` would narrow the upgrade.
            if *verb != Verb::Upgrade || !steps.contains(&(Verb::UpgradeAll, None)) {
                by_command.entry(self.manager.command(*verb)).or_default().extend(target.clone());
            }
        }
        Ok(by_command.into_iter().map(|(command, targets)| Transaction { command, targets }).collect())
    }

    /// The wants that these packages do not meet, as far as that can be told without the repositories.
    pub fn unmet(&self, installed: &[Package]) -> Result<Vec<&Want>> {
        let mut unmet = Vec::new();
        for want in &self.wants {
            let is_met = match want.source {
                Source::Opaque | Source::Everything => true,
                _ if self.skip_broken || self.skipped.borrow().contains(&want.label) => true,
                _ if self.state == State::Absent => self.unwanted(want, installed).next().is_none(),
                _ => {
                    installed.iter().any(|it| it.is_whole() && want.selects(it))
                        || !self.providers(want)?.is_empty()
                }
            };
            unmet.extend((!is_met).then_some(want));
        }
        Ok(unmet)
    }

    pub fn excludes(&self, package: &Package) -> bool {
        self.excluded.iter().any(|pattern| pattern.selects(package))
    }

    fn providers(&self, want: &Want) -> Result<Vec<String>> {
        if want.may_be_virtual() { self.manager.providers(&want.pattern) } else { Ok(Vec::new()) }
    }

    fn unwanted<'p>(&self, want: &Want, installed: &'p [Package]) -> impl Iterator<Item = &'p Package> {
        installed.iter().filter(move |package| {
            want.selects(package)
                && !self.excludes(package)
                && (self.purge || package.condition != Condition::Leftover)
        })
    }

    fn removals(&self, installed: &[Package]) -> Steps {
        let targets = self.wants.iter().flat_map(|want| {
            let group = matches!(want.source, Source::Opaque).then(|| want.pattern.clone());
            // Only rpm can hold several versions of a package, and only its packages have an `arch`.
            self.unwanted(want, installed)
                .map(|package| want.target(package, !package.arch.is_empty()))
                .chain(group)
        });
        targets.map(|target| (Verb::Remove, Some(target))).collect()
    }

    fn additions(&self, installed: &[Package]) -> Result<Steps> {
        let whole: Vec<_> = installed.iter().filter(|package| package.is_whole()).collect();
        let is_latest = self.state == State::Latest;
        let (mut steps, mut to_look_up) = (Steps::new(), Vec::new());
        for want in &self.wants {
            let held: Vec<_> = whole.iter().filter_map(|package| want.selection(package)).collect();
            match &want.source {
                Source::Everything => steps.push((Verb::UpgradeAll, None)),
                Source::Opaque => steps.push((Verb::Install, Some(want.pattern.clone()))),
                Source::File(..) if !held.is_empty() => {}
                Source::File(_, package) if self.skips(want, package, installed) => {}
                Source::File(path, package) => {
                    steps.push((self.verb_for(package, installed), Some(path.clone())));
                }
                Source::Repository if !is_latest && held.iter().any(|selection| !selection.is_open) => {}
                Source::Repository => {
                    match if held.is_empty() { self.providers(want)? } else { Vec::new() } {
                        providers if providers.is_empty() => to_look_up.push(want),
                        providers if is_latest => {
                            steps.extend(providers.into_iter().map(|it| (Verb::Upgrade, Some(it))));
                        }
                        _ => {}
                    }
                }
            }
        }
        if !to_look_up.is_empty() {
            let patterns: Vec<_> = to_look_up.iter().map(|want| want.pattern.as_str()).collect();
            let format = self.manager.format();
            let mut available = self.manager.available(&patterns)?;
            available.sort_by(|left, right| format.compare(&left.version, &right.version));
            for want in to_look_up {
                steps.extend(self.choose(want, installed, &available)?);
            }
        }
        Ok(steps)
    }

    /// `available` is sorted, oldest first.
    fn choose(&self, want: &Want, installed: &[Package], available: &[Package]) -> Result<Steps> {
        let held: Vec<_> =
            installed.iter().filter(|package| package.is_whole() && want.selects(package)).collect();
        let newest: BTreeMap<_, _> =
            available.iter().filter(|it| want.selects(it)).map(|it| (&it.name, it)).collect();
        if newest.is_empty() && held.is_empty() {
            if self.skip_broken || self.only_upgrade && !installed.iter().any(|it| want.by_name(it).is_some())
            {
                self.skipped.borrow_mut().push(want.label.clone());
                return Ok(Steps::new());
            }
            let is_broken = installed.iter().any(|it| it.condition == Condition::Broken && want.selects(it));
            if want.may_be_virtual() && (is_broken || self.manager.may_resolve(&want.pattern)?) {
                return Ok(vec![(Verb::Install, Some(want.pattern.clone()))]);
            }
            return Err(self.not_available(want, available));
        }
        let candidates = newest.into_values().filter(|candidate| !self.skips(want, candidate, installed));
        let steps = candidates.filter_map(|candidate| {
            // Without a version the manager chooses, as it alone knows the repositories' priorities.
            let fixes_version = want.selection(candidate)?.fixes_version;
            let mut same = held.iter().filter(|package| package.name == candidate.name).peekable();
            let verb = match (same.peek().is_some(), fixes_version) {
                (false, false) => Verb::Install,
                (false, true) => self.verb_for(candidate, installed),
                _ if self.state == State::Present => return None,
                (true, false) => Verb::Upgrade,
                _ if same
                    .any(|it| self.manager.format().compare(&it.version, &candidate.version).is_ge()) =>
                {
                    return None;
                }
                (true, true) => Verb::Install,
            };
            Some((verb, Some(want.target(candidate, fixes_version))))
        });
        Ok(steps.collect())
    }

    /// Whether the step's switches say to do without this package.
    fn skips(&self, want: &Want, package: &Package, installed: &[Package]) -> bool {
        let is_new = !installed.iter().any(|it| it.is_whole() && it.name == package.name);
        let skips = self.only_upgrade && is_new
            || self.keeps_newer && self.verb_for(package, installed) == Verb::Downgrade;
        self.skipped.borrow_mut().extend(skips.then(|| want.label.clone()));
        skips
    }

    fn verb_for(&self, package: &Package, installed: &[Package]) -> Verb {
        let is_newer =
            |other: &Package| self.manager.format().compare(&other.version, &package.version).is_gt();
        if installed.iter().any(|it| it.name == package.name && is_newer(it)) {
            Verb::Downgrade
        } else {
            Verb::Install
        }
    }

    fn not_available(&self, want: &Want, available: &[Package]) -> Failure {
        let mut versions: Vec<_> =
            available.iter().filter(|it| want.by_name(it).is_some()).map(|it| it.version.as_str()).collect();
        versions.dedup();
        let advice = match &versions[versions.len().saturating_sub(10)..] {
            [] if self.excluded.is_empty() => "check the name, or pass update_cache=true".to_owned(),
            [] => "check the name and `exclude`, or pass update_cache=true".to_owned(),
            newest => format!("they offer {}", newest.join(", ")),
        };
        format!("the host's repositories do not offer {}; {advice}", want.label).into()
    }
}
