use super::changes::only_in;
use super::plan::Goal;
use super::want::{Source, Want, split_commas};
use super::{Args, Report, State};
use crate::host::packages::{self, Manager, Options, Package, Transaction, Verb, lock};
use crate::host::{Context, Done, Result, Run};

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Report>> {
        let [exclude, enablerepo, disablerepo] =
            [&self.exclude, &self.enablerepo, &self.disablerepo].map(|list| {
                split_commas(list)
                    .iter()
                    .flat_map(|item| item.split_whitespace())
                    .map(str::to_owned)
                    .collect::<Vec<_>>()
            });
        exclude.iter().try_for_each(|pattern| packages::check_name(pattern))?;
        let policy_rc_d = self.policy_rc_d.map(u8::try_from).transpose();
        let options = Options {
            allow_downgrade: self.allow_downgrade,
            allowerasing: self.allowerasing,
            disable_gpg_check: self.disable_gpg_check,
            download_only: self.download_only,
            purge: self.purge,
            every_repository: false,
            exclude: &exclude,
            enablerepo: &enablerepo,
            disablerepo: &disablerepo,
            policy_rc_d: policy_rc_d.map_err(|_| "`policy_rc_d` is an exit status, from 0 to 255")?,
        };
        let manager = packages::detect(context, options)?;
        let goal = self.goal(&*manager, &exclude)?;
        if !context.dry && require_root().is_ok() {
            manager.recover()?;
        }
        let cache_updated = self.wants_fresh_index(&*manager)?;
        if cache_updated {
            require_root()?;
            lock::patiently(context, self.lock_timeout.0, || manager.refresh())?;
        }

        let mut run =
            Converge { args: &self, goal, dry: context.dry, before: None, report: Report::default() };
        let outcome = lock::patiently(context, self.lock_timeout.0, || run.attempt());
        let report = Report { manager: manager.name().to_owned(), cache_updated, ..run.report };
        let changed = report.changes().next().is_some();
        outcome.map_err(|failure| failure.changed(changed).with_result(&report))?;
        let diff = report.diff();
        Ok(Done::new(changed, report).with_diffs([diff]))
    }
}

impl Args {
    fn goal<'a>(&self, manager: &'a dyn Manager, exclude: &[String]) -> Result<Goal<'a>> {
        if self.download_only && self.state == State::Absent {
            return Err("`download_only` does not go with state=\"absent\"".into());
        }
        let parse = |item: &String| Want::parse(item, self.version.as_deref(), manager);
        let wants: Vec<_> = split_commas(&self.name).iter().map(parse).collect::<Result<_>>()?;
        if self.state != State::Latest && wants.iter().any(|want| matches!(want.source, Source::Everything)) {
            return Err("`*` stands for every package, and goes only with state=\"latest\"".into());
        }
        let excluded =
            exclude.iter().map(|item| Want::named(item, None, manager.format())).collect::<Result<_>>()?;
        Ok(Goal { manager, wants, excluded, state: self.state, purge: self.purge })
    }

    fn wants_fresh_index(&self, manager: &dyn Manager) -> Result<bool> {
        let Some(valid) = self.cache_valid_time else { return Ok(self.update_cache) };
        let age =
            manager.index_stamp().metadata().ok().and_then(|stamp| stamp.modified().ok()?.elapsed().ok());
        Ok(age.is_none_or(|age| age >= valid.0) || manager.lacks_index()?)
    }
}

fn require_root() -> Result<()> {
    if rustix::process::geteuid().is_root() {
        return Ok(());
    }
    Err("only root can change packages; add `become \"root\"` to the step or its play".into())
}

struct Converge<'a> {
    args: &'a Args,
    goal: Goal<'a>,
    dry: bool,
    /// The database before the first transaction that got the lock.
    before: Option<Vec<Package>>,
    report: Report,
}

impl Converge<'_> {
    fn attempt(&mut self) -> Result<()> {
        let manager = self.goal.manager;
        // What is read during another program's transaction is stale by the time that it ends.
        let is_settled = if self.dry { Ok(()) } else { lock::check_free(manager.lock_files()) };
        let installed = manager.installed()?;
        if let Some(transaction) = self.shortcut(&installed) {
            require_root()?;
            is_settled?;
            return self.apply(&[transaction], &installed, &[]).or_else(|failure| {
                // The look-up that was skipped tells best of a version that is not on offer.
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
        transactions.iter().try_for_each(|transaction| manager.rehearse(transaction, &mut predicted))?;
        let forecast = Report::between(&installed, &predicted, manager.format());
        self.approve(&forecast, &installed, &predicted)?;

        if self.args.download_only {
            if !self.dry {
                transactions.iter().try_for_each(|transaction| manager.apply(transaction))?;
            }
            self.report.downloaded =
                forecast.changes().filter(|change| change.after.is_some()).cloned().collect();
            return Ok(());
        }
        let is_idle = forecast.changes().next().is_none();
        if is_idle && (self.dry || self.goal.unmet(&installed)?.is_empty()) {
            return self.verify(&installed, &[]);
        }
        if self.dry {
            self.report = forecast;
            return Ok(());
        }
        self.apply(&transactions, &installed, &only_in(&predicted, &installed))
    }

    /// dnf is slow to start. Given exact versions and leave to downgrade, there is nothing to look up
    /// and nothing that a rehearsal could refuse, so one run of it does for three.
    fn shortcut(&self, installed: &[Package]) -> Option<Transaction> {
        let Goal { manager, wants, excluded, state, .. } = &self.goal;
        let installs = *state == State::Present && !self.dry && !self.args.download_only;
        let allows_all = self.args.allow_downgrade && excluded.is_empty();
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
            let outcome = manager.apply(transaction);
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

    /// Refuses side effects that the step did not allow.
    fn approve(&self, forecast: &Report, installed: &[Package], predicted: &[Package]) -> Result<()> {
        if let Some(change) = forecast.downgraded.first().filter(|_| !self.args.allow_downgrade) {
            let [from, to] =
                [&change.before, &change.after].map(|version| version.as_deref().unwrap_or_default());
            let name = &change.name;
            return Err(format!(
                "this would downgrade {name} from {from} to {to}; pass allow_downgrade=true to allow it"
            )
            .into());
        }
        let is_removed =
            |package: &Package| forecast.removed.iter().any(|change| change.name == package.name);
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
