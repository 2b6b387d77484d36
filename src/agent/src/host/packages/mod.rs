//! The package managers, behind one trait.

mod apt;
mod dnf;
pub mod keys;
pub mod lock;
pub mod repository;
mod version;

use std::path::{Path, PathBuf};

pub use version::{Format, Version};

use super::platform::{self, Distribution};
use super::{Context, Output, Result};

/// One version of a package, installed or available.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Package {
    /// As apt writes it, a package for a foreign architecture is `name:arch`.
    pub name: String,
    /// Empty for a Debian package.
    pub arch: String,
    /// With its release, and its epoch unless that is 0.
    pub version: String,
    pub condition: Condition,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Condition {
    Whole,
    /// Its installation or removal stopped halfway.
    Broken,
    /// It was removed, and only its configuration is left.
    Leftover,
}

impl Package {
    pub fn new(name: &str, arch: &str, version: &str) -> Self {
        let version = version.strip_prefix("0:").unwrap_or(version).to_owned();
        Self { name: name.to_owned(), arch: arch.to_owned(), version, condition: Condition::Whole }
    }

    pub fn is_whole(&self) -> bool {
        self.condition == Condition::Whole
    }
}

/// How the manager is to behave. Each ignores what it has no counterpart for.
#[derive(Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "the switches are independent")]
pub struct Options<'a> {
    pub allow_downgrade: bool,
    pub allowerasing: bool,
    pub disable_gpg_check: bool,
    pub download_only: bool,
    pub download_dir: Option<PathBuf>,
    /// Whose configured exclusions dnf or yum ignores.
    pub disable_excludes: Option<String>,
    pub purge: bool,
    /// A repository that cannot be read is a failure, even where the host's settings would skip it.
    pub every_repository: bool,
    pub exclude: &'a [String],
    pub enablerepo: &'a [String],
    pub disablerepo: &'a [String],
    pub policy_rc_d: Option<u8>,
    pub autoremove: bool,
    pub skip_broken: bool,
    pub best: Option<bool>,
    /// The manager's own options, for everything that it is asked.
    pub settings: Vec<String>,
    /// apt's own options for a transaction.
    pub switches: Vec<String>,
    /// Its own options for an upgrade.
    pub upgrade_switches: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Install,
    Upgrade,
    UpgradeAll,
    /// Upgrades everything, even if that removes packages.
    UpgradeRelease,
    Downgrade,
    Remove,
    RemoveUnused,
    InstallBuildDependencies,
}

/// One run of the manager.
#[derive(Debug, PartialEq, Eq)]
pub struct Transaction {
    /// From [`Manager::command`].
    pub command: &'static str,
    pub targets: Vec<String>,
}

/// Every name that is passed in has been through [`check_name`].
pub trait Manager {
    /// As in the fact `pkg_mgr`.
    fn name(&self) -> &'static str;

    fn format(&self) -> Format;

    /// The name as [`Package::name`] would have it.
    fn canonical<'n>(&self, name: &'n str) -> &'n str {
        name
    }

    /// The whole local database.
    fn installed(&self) -> Result<Vec<Package>>;

    /// The names of the installed packages that stand in for this name.
    fn providers(&self, name: &str) -> Result<Vec<String>>;

    fn read_file(&self, path: &Path) -> Result<Package>;

    /// Every version that the repositories offer for these patterns, and perhaps more.
    fn available(&self, patterns: &[&str]) -> Result<Vec<Package>>;

    /// Like [`Self::available`] after [`Self::refresh`].
    fn available_after_refresh(&self, patterns: &[&str]) -> Result<Vec<Package>> {
        self.refresh()?;
        self.available(patterns)
    }

    /// Whether it is safe to let the manager find a provider for this name, which no package has.
    fn may_resolve(&self, _name: &str) -> Result<bool> {
        Ok(true)
    }

    /// A repository's index has never been fetched, and a query would not fetch it.
    fn lacks_index(&self) -> Result<bool> {
        Ok(false)
    }

    /// A path that [`Self::refresh`] touches.
    fn index_stamp(&self) -> PathBuf;

    /// Fetches the repositories' indexes again.
    fn refresh(&self) -> Result<()>;

    /// The files that are locked while packages are being changed.
    fn lock_files(&self) -> [&'static str; 2];

    /// Undoes what a killed run left behind.
    fn recover(&self) -> Result<()> {
        Ok(())
    }

    /// Makes these count as asked for, so that they stay when what pulled them in goes.
    fn keep(&self, _names: &[&str]) -> Result<()> {
        Ok(())
    }

    /// Empties the cache of package files, or only of those no longer available. Says whether any of those went.
    fn clean(&self, _only_obsolete: bool) -> Result<bool> {
        Ok(false)
    }

    fn command(&self, verb: Verb) -> &'static str;

    /// Does to `packages` what the transaction would do to the host.
    fn predict(&self, transaction: &Transaction, packages: &mut Vec<Package>) -> Result<()>;

    fn apply(&self, transaction: &Transaction) -> Result<Output>;

    /// What the `list` parameter gives.
    fn list(&self, _what: &str) -> Result<Vec<serde_json::Value>> {
        Err("only dnf has `list`; use `package_info` or `package_facts`".into())
    }
}

/// As in the fact `pkg_mgr`.
pub fn manager_name() -> &'static str {
    platform::package_manager(&Distribution::detect().family)
}

pub fn detect<'a>(context: &'a Context<'a>, options: Options<'a>) -> Result<Box<dyn Manager + 'a>> {
    match manager_name() {
        "apt" => Ok(Box::new(apt::Apt::new(context, options)?)),
        name @ ("dnf" | "dnf5" | "yum") => Ok(Box::new(dnf::Dnf { context, options, name })),
        "atomic_container" => Err("this host is atomic, so its packages change only with its image".into()),
        "unknown" => Err("this host has none of the supported package managers: dnf, yum and apt".into()),
        other => Err(format!("this host uses {other}, but only dnf, yum and apt are supported").into()),
    }
}

/// Refuses what a manager could read as an option, as several names or as one of apt's search patterns.
pub fn check_name(name: &str) -> Result<()> {
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphanumeric() || "_*/@".contains(first));
    let is_refused =
        |it: char| it.is_control() || it == ',' || (it.is_whitespace() && !name.starts_with('@'));
    if !starts_well || name.contains(is_refused) {
        return Err(format!("{name:?} is not a package name").into());
    }
    Ok(())
}

pub fn require_root() -> Result<()> {
    if rustix::process::geteuid().is_root() {
        return Ok(());
    }
    Err("only root can change packages; add `become \"root\"` to the step or its play".into())
}

pub fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?', '['])
}

pub fn glob_matches(pattern: &str, text: &str) -> bool {
    pattern == text || (is_glob(pattern) && glob::Pattern::new(pattern).is_ok_and(|glob| glob.matches(text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_never_an_option_or_a_search() {
        for name in ["g++", "libc6:i386", "perl(Foo::Bar)", "/usr/bin/vi", "@Development Tools", "*-doc"] {
            assert!(check_name(name).is_ok(), "{name}");
        }
        for name in ["", "-y", "--purge", "?installed", "~i", "a b", "a\nb", "@a\nb", "a,b", "a\0"] {
            assert!(check_name(name).is_err(), "{name}");
        }
    }
}
