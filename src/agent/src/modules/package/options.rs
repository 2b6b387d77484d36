//! From the step's arguments to the manager's options and the goal.

use std::cell::RefCell;
use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::plan::{Goal, Steps};
use super::want::{Source, Want, split_commas};
use super::{Args, State, Upgrade};
use crate::host::packages::{self, Format, Manager, Options, Verb};
use crate::host::{Context, OrFail, Result, http};

/// The items of a list, each of which may hold several between commas or spaces.
pub fn words(list: &[String]) -> Vec<String> {
    split_commas(list).iter().flat_map(|item| item.split_whitespace()).map(str::to_owned).collect()
}

impl Args {
    /// Refuses what makes no sense together or on this host, and spells out `force`.
    pub(super) fn settle(&mut self, is_apt: bool) -> Result<()> {
        if self.download_only && self.state == State::Absent {
            return Err("`download_only` does not go with state=\"absent\"".into());
        }
        if !is_apt && matches!(self.state, State::Fixed | State::BuildDep) {
            return Err(format!("only apt has the state `{}`", self.state).into());
        }
        if !is_apt && self.deb.is_some() {
            return Err("only apt can install a `deb`".into());
        }
        if !is_apt && self.autoremove && !self.name.is_empty() && self.state != State::Absent {
            return Err("with dnf or yum, `autoremove` goes alone or with state=\"absent\"".into());
        }
        let force = self.force && is_apt;
        self.allow_downgrade |= force;
        self.disable_gpg_check |= force;
        self.allow_change_held_packages |= force;
        self.skip_broken &= !is_apt;
        Ok(())
    }

    /// Makes `deb` an item of `name`, as a file that lasts as long as the directory that is returned.
    pub(super) fn take_deb(&mut self, context: &Context) -> Result<Option<TempDir>> {
        let Some(deb) = self.deb.take() else { return Ok(None) };
        let is_url = deb.contains("://");
        if !is_url && Path::new(&deb).extension().is_some_and(|extension| extension == "deb") {
            self.name.push(deb);
            return Ok(None);
        }
        // apt knows a file by its extension.
        let directory = tempfile::tempdir().or_fail("cannot create a temporary directory")?;
        let copy = directory.path().join("package.deb");
        if is_url {
            http::download(context, &deb, self.validate_certs)?.persist(&copy).or_cannot("create", &copy)?;
        } else {
            fs::copy(&deb, &copy).or_cannot("read", Path::new(&deb))?;
        }
        self.name.push(copy.display().to_string());
        Ok(Some(directory))
    }

    pub(super) fn options<'a>(
        &self,
        is_apt: bool,
        [exclude, enablerepo, disablerepo]: &'a [Vec<String>; 3],
    ) -> Result<Options<'a>> {
        exclude.iter().try_for_each(|pattern| packages::check_name(pattern))?;
        let policy_rc_d = self.policy_rc_d.map(u8::try_from).transpose();
        let own = if is_apt { self.apt_options() } else { self.dnf_options() };
        Ok(Options {
            allow_downgrade: self.allow_downgrade,
            allowerasing: self.allowerasing,
            disable_gpg_check: self.disable_gpg_check,
            download_only: self.download_only,
            purge: self.purge,
            exclude,
            enablerepo,
            disablerepo,
            policy_rc_d: policy_rc_d.map_err(|_| "`policy_rc_d` is an exit status, from 0 to 255")?,
            autoremove: self.autoremove,
            skip_broken: self.skip_broken,
            best: self.best.or(self.nobest.map(|nobest| !nobest)),
            ..own
        })
    }

    fn apt_options<'a>(&self) -> Options<'a> {
        let release = self.default_release.iter().filter(|release| !release.is_empty());
        let mut switches = flags([
            (self.allow_change_held_packages, "--allow-change-held-packages"),
            (self.fail_on_autoremove && self.state != State::Absent, "--no-remove"),
            (self.state == State::Fixed, "--fix-broken"),
        ]);
        let for_dpkg = words(std::slice::from_ref(&self.dpkg_options));
        switches.extend(for_dpkg.iter().map(|option| format!("--option=Dpkg::Options::=--{option}")));
        switches.extend(self.install_recommends.map(|it| format!("--option=APT::Install-Recommends={it}")));
        Options {
            settings: release.map(|release| format!("--option=APT::Default-Release={release}")).collect(),
            switches,
            ..Options::default()
        }
    }

    fn dnf_options<'a>(&self) -> Options<'a> {
        let mut settings =
            flags([(self.cacheonly, "--cacheonly"), (!self.validate_certs, "--setopt=*.sslverify=False")]);
        settings.extend(self.conf_file.iter().map(|file| format!("--config={}", file.display())));
        settings.extend(self.releasever.iter().map(|release| format!("--releasever={release}")));
        settings.extend(words(&self.disable_plugin).iter().map(|name| format!("--disableplugin={name}")));
        settings.extend(words(&self.enable_plugin).iter().map(|name| format!("--enableplugin={name}")));
        settings.extend(self.install_recommends.map(|it| format!("--setopt=install_weak_deps={it}")));
        Options {
            settings,
            download_dir: self.download_dir.clone(),
            disable_excludes: self.disable_excludes.clone(),
            upgrade_switches: flags([(self.security, "--security"), (self.bugfix, "--bugfix")]),
            ..Options::default()
        }
    }

    pub(super) fn goal<'a>(
        &self,
        manager: &'a dyn Manager,
        exclude: &[String],
        keeps_newer: bool,
    ) -> Result<Goal<'a>> {
        let parse = |item: &String| Want::parse(item, self.version.as_deref(), manager);
        let mut wants: Vec<_> = split_commas(&self.name).iter().map(parse).collect::<Result<_>>()?;
        if self.state != State::Latest && wants.iter().any(|want| matches!(want.source, Source::Everything)) {
            return Err("`*` stands for every package, and goes only with state=\"latest\"".into());
        }
        let mut extra_steps = Steps::new();
        match self.upgrade {
            Upgrade::No => {}
            Upgrade::Safe => extra_steps.push((Verb::UpgradeAll, None)),
            Upgrade::Full => extra_steps.push((Verb::UpgradeRelease, None)),
        }
        match self.state {
            State::Fixed => extra_steps.push((Verb::Install, None)),
            State::BuildDep => {
                extra_steps
                    .extend(wants.drain(..).map(|want| (Verb::InstallBuildDependencies, Some(want.pattern))));
            }
            _ => {}
        }
        // apt does it as a part of any other transaction.
        if self.autoremove && (manager.format() == Format::Rpm || wants.is_empty() && extra_steps.is_empty())
        {
            extra_steps.push((Verb::RemoveUnused, None));
        }
        let excluded =
            exclude.iter().map(|item| Want::named(item, None, manager.format())).collect::<Result<_>>()?;
        Ok(Goal {
            manager,
            wants,
            excluded,
            state: if self.state == State::Fixed { State::Present } else { self.state },
            purge: self.purge,
            extra_steps,
            only_upgrade: self.only_upgrade,
            skip_broken: self.skip_broken,
            keeps_newer,
            skipped: RefCell::default(),
        })
    }
}

fn flags<const N: usize>(flags: [(bool, &str); N]) -> Vec<String> {
    flags.into_iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| flag.to_owned()).collect()
}
