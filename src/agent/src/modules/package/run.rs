use std::time::{SystemTime, UNIX_EPOCH};

use super::converge::Converge;
use super::options::words;
use super::{Args, Report, Upgrade};
use crate::host::packages::{self, Manager, lock, require_root};
use crate::host::{Context, Done, Result, Run};

/// The name by which the module was called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Any,
    Apt,
    Dnf,
}

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Report>> {
        self.run_as(Form::Any, context)
    }
}

impl Args {
    pub(in crate::modules) fn run_as(mut self, form: Form, context: &Context) -> Result<Done<Report>> {
        let host_uses = packages::manager_name();
        let is_apt = host_uses == "apt";
        if form != Form::Any && (form == Form::Apt) != is_apt {
            return Err(format!(
                "this host's package manager is {host_uses}; `package` uses whichever it has"
            )
            .into());
        }
        self.settle(is_apt)?;
        let _kept = self.take_deb(context)?;
        let lists = [&self.exclude, &self.enablerepo, &self.disablerepo].map(|list| words(list));
        let manager = packages::detect(context, self.options(is_apt, &lists)?)?;
        let goal = self.goal(&*manager, &lists[0], form == Form::Dnf && !self.allow_downgrade)?;
        if !context.dry && require_root().is_ok() {
            manager.recover()?;
        }
        let cache_updated = self.wants_fresh_index(&*manager)?;
        if cache_updated {
            require_root()?;
            let tries = (self.update_cache_retries, self.update_cache_retry_max_delay);
            lock::refresh(context, &*manager, self.lock_timeout.0, tries)?;
        }

        if let Some(what) = &self.list {
            let (results, manager) = (manager.list(what)?, manager.name().to_owned());
            return Ok(Done::unchanged(Report { manager, cache_updated, results, ..Report::default() }));
        }

        let mut run = Converge::new(&self, goal, context.dry);
        let outcome = lock::retry_while_locked(context, self.lock_timeout.0, || {
            run.attempt()?;
            run.keep_wanted()?;
            self.clean_cache(&*manager)
        });
        let refreshed = refreshed(&*manager).and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let report = Report {
            manager: manager.name().to_owned(),
            cache_updated,
            cache_update_time: refreshed.unwrap_or_default().as_secs(),
            results: run.report.in_words().into_iter().map(Into::into).collect(),
            stdout_lines: run.stdout.lines().map(str::to_owned).collect(),
            stderr_lines: run.stderr.lines().map(str::to_owned).collect(),
            stdout: run.stdout,
            stderr: run.stderr,
            rc: outcome.is_err().into(),
            ..run.report
        };
        let changed = report.changes().next().is_some();
        let cleaned = outcome.map_err(|failure| failure.changed(changed).with_result(&report))?;
        let only_tends_cache = self.name.is_empty() && self.upgrade == Upgrade::No && !self.autoremove;
        let tended =
            form == Form::Apt && only_tends_cache && (self.clean || cache_updated && !self.autoclean);
        let diff = report.diff();
        Ok(Done::new(changed || cleaned || tended, report).with_diffs([diff]))
    }

    fn wants_fresh_index(&self, manager: &dyn Manager) -> Result<bool> {
        let Some(valid) = self.cache_valid_time else { return Ok(self.update_cache) };
        let age = refreshed(manager).and_then(|time| time.elapsed().ok());
        Ok(age.is_none_or(|age| age >= valid.0) || manager.lacks_index()?)
    }

    fn clean_cache(&self, manager: &dyn Manager) -> Result<bool> {
        if !self.clean && !self.autoclean {
            return Ok(false);
        }
        require_root()?;
        manager.clean(!self.clean)
    }
}

fn refreshed(manager: &dyn Manager) -> Option<SystemTime> {
    manager.index_stamp().metadata().ok()?.modified().ok()
}
