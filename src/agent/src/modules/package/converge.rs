//! Rehearses the goal's transactions, makes them, and checks the outcome.

use super::changes::only_in;
use super::plan::Goal;
use super::want::Want;
use super::{Args, Report, State};
use crate::host::Result;
use crate::host::packages::{self, Package, Transaction, Verb, lock, require_root};

pub struct Converge<'a> {
    args: &'a Args,
    goal: Goal<'a>,
    dry: bool,
    /// The database before the first transaction that got the lock.
    before: Option<Vec<Package>>,
    pub report: Report,
    pub stdout: String,
    pub stderr: String,
}

impl<'a> Converge<'a> {
    pub fn new(args: &'a Args, goal: Goal<'a>, dry: bool) -> Self {
        Self {
            args,
            goal,
            dry,
            before: None,
            report: Report::default(),
            stdout: String::new(),
            stderr: String::new(),
        }
    }

    pub fn attempt(&mut self) -> Result<()> {
        let manager = self.goal.manager;
        // What is read during another program's transaction is stale by the time that it ends.
        let is_settled = if self.dry { Ok(()) } else { lock::check_free(manager.lock_files()) };
        let installed = manager.installed()?;
        if let Some(transaction) = self.shortcut(&installed) {
            require_root()?;
            is_settled?;
            return self.apply(&[transaction], &installed, &[]).or_else(|failure| {
                // The look-up that was skipped tells best of a version that is not available.
                if !lock::is_busy(&failure) {
                    self.goal.transactions(&installed)?;
                }
                Err(failure)
            });
        }
        let transactions = self.goal.transactions(&installed)?;
        if transactions.is_empty() {
            return Ok(());
        }
        require_root()?;
        is_settled?;
        let mut predicted = installed.clone();
        transactions.iter().try_for_each(|transaction| manager.predict(transaction, &mut predicted))?;
        let prediction = Report::between(&installed, &predicted, manager.format());
        self.approve(&prediction, &installed, &predicted)?;

        if self.args.download_only {
            if !self.dry {
                transactions.iter().try_for_each(|transaction| manager.apply(transaction).map(drop))?;
            }
            self.report.downloaded =
                prediction.changes().filter(|change| change.after.is_some()).cloned().collect();
            return Ok(());
        }
        let is_idle = prediction.changes().next().is_none();
        if is_idle && (self.dry || self.goal.unmet(&installed)?.is_empty()) {
            return self.verify(&installed, &[]);
        }
        if self.dry {
            self.report = prediction;
            return Ok(());
        }
        self.apply(&transactions, &installed, &only_in(&predicted, &installed))
    }

    /// dnf is slow to start. Given exact versions and leave to downgrade, there is nothing to look up
    /// and nothing that a validation pass could refuse, so one run of it does for three.
    fn shortcut(&self, installed: &[Package]) -> Option<Transaction> {
        let Goal { manager, wants, excluded, state, .. } = &self.goal;
        let installs = *state == State::Present && !self.dry && !self.args.download_only;
        let allows_all = self.args.allow_downgrade
            && excluded.is_empty()
            && !self.goal.only_upgrade
            && !self.goal.skip_broken
            && self.goal.extra_steps.is_empty();
        let missing = wants.iter().filter(|want| !installed.iter().any(|package| want.selects(package)));
        let targets = missing.map(Want::exact_rpm).collect::<Option<Vec<_>>>()?;
        let is_open = wants.iter().any(|want| packages::is_glob(&want.pattern));
        (installs && allows_all && manager.name().starts_with("dnf") && !is_open && !targets.is_empty())
            .then(|| Transaction { command: manager.command(Verb::Install), targets })
    }

    fn apply(
        &mut self,
        transactions: &[Transaction],
        installed: &[Package],
        promised: &[&Package],
    ) -> Result<()> {
        let manager = self.goal.manager;
        let mut after = Vec::new();
        for transaction in transactions {
            let outcome = manager.apply(transaction).map(|output| {
                self.stdout += &output.stdout.text();
                self.stderr += &output.stderr.text();
            });
            if outcome.as_ref().is_err_and(lock::is_busy) {
                return outcome;
            }
            // A failed transaction may have done half its work, which the report should show.
            after = match manager.installed() {
                Ok(after) => after,
                Err(failure) => return Err(outcome.err().unwrap_or(failure).changed(true)),
            };
            self.report = Report::between(
                self.before.get_or_insert_with(|| installed.to_vec()),
                &after,
                manager.format(),
            );
            outcome?;
        }
        self.verify(&after, promised)
    }

    pub fn keep_wanted(&self) -> Result<()> {
        let only_looks = self.dry || self.args.download_only || self.args.only_upgrade;
        if only_looks || self.goal.state == State::Absent || require_root().is_err() {
            return Ok(());
        }
        self.goal.manager.keep(&self.goal.wants.iter().map(|want| want.pattern.as_str()).collect::<Vec<_>>())
    }

    /// Refuses side effects that the step did not allow.
    fn approve(&self, prediction: &Report, installed: &[Package], predicted: &[Package]) -> Result<()> {
        if let Some(change) = prediction.downgraded.first().filter(|_| !self.args.allow_downgrade) {
            let [from, to] =
                [&change.before, &change.after].map(|version| version.as_deref().unwrap_or_default());
            let name = &change.name;
            return Err(format!(
                "this would downgrade {name} from {from} to {to}; pass allow_downgrade=true to allow it"
            )
            .into());
        }
        let is_removed =
            |package: &Package| prediction.removed.iter().any(|change| change.name == package.name);
        let removed = only_in(installed, predicted).into_iter().filter(|package| is_removed(package));
        match removed.chain(only_in(predicted, installed)).find(|package| self.goal.excludes(package)) {
            Some(package) => {
                Err(format!("this would change {}, which `exclude` protects", package.name).into())
            }
            None => Ok(()),
        }
    }

    /// A manager can report success and still have skipped a package.
    fn verify(&self, installed: &[Package], promised: &[&Package]) -> Result<()> {
        let manager = self.goal.manager;
        let arrived = |package: &Package| {
            let is_as_new =
                |other: &Package| manager.format().compare(&other.version, &package.version).is_ge();
            installed.iter().any(|other| other.is_whole() && other.name == package.name && is_as_new(other))
        };
        let is_asked_for = |package: &Package| self.goal.wants.iter().any(|want| want.selects(package));
        let skipped = promised.iter().find(|package| is_asked_for(package) && !arrived(package));
        let unmet = self.goal.unmet(installed)?.first().map(|want| want.label.clone());
        let Some(label) = unmet.or_else(|| skipped.map(|it| format!("{} {}", it.name, it.version))) else {
            return Ok(());
        };
        let state = if self.goal.state == State::Absent { "still" } else { "not" };
        let advice = "look for a hold, a version lock or a package that replaces it";
        Err(format!("{} reports no error, but {label} is {state} installed; {advice}", manager.name()).into())
    }
}
