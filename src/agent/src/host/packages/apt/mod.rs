//! apt. dpkg answers what is installed.

mod output;
mod overrides;
mod policy_rc;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use self::overrides::Overrides;
use self::policy_rc::PolicyRc;
use super::{Format, Manager, Options, Package, Transaction, Verb, lock};
use crate::host::{Context, OrFail, Output, Process, Result, platform};

const KEEP_CONFIGURATION: [&str; 2] = ["--force-confdef", "--force-confold"];

const DPKG_ROW: &str = "--showformat=${Package}\\t${Architecture}\\t${Version}\\t${Status}\\t${Provides}\\n";

pub struct Apt<'a> {
    context: &'a Context<'a>,
    options: Options<'a>,
    native_arch: String,
    overrides: Overrides,
}

impl<'a> Apt<'a> {
    pub fn new(context: &'a Context<'a>, options: Options<'a>) -> Result<Self> {
        let native_arch = context.tool("dpkg").arg("--print-architecture").succeed()?.stdout.text();
        let overrides = Overrides::default();
        overrides.exclude(options.exclude)?;
        Ok(Self { context, options, native_arch: native_arch.trim().to_owned(), overrides })
    }

    fn unattended(&self, program: &str) -> Process<'a> {
        let process = self
            .context
            .tool(program)
            .env("DEBIAN_FRONTEND", "noninteractive")
            .env("APT_LISTCHANGES_FRONTEND", "none")
            .env("UCF_FORCE_CONFFOLD", "1");
        // needrestart restarts services without asking policy-rc.d.
        match self.options.policy_rc_d {
            Some(1..) => process.env("NEEDRESTART_SUSPEND", "1"),
            _ => process,
        }
    }

    fn apt(&self, program: &str, command: &str) -> Process<'a> {
        self.unattended(program).args(self.overrides.arguments()).args(&self.options.settings).arg(command)
    }

    fn database(&self) -> Result<String> {
        Ok(self.context.tool("dpkg-query").args(["--show", DPKG_ROW]).succeed()?.stdout.text())
    }

    fn policy(&self, patterns: &[&str]) -> Result<String> {
        Ok(self.apt("apt-cache", "policy").arg("--").args(patterns).succeed()?.stdout.text())
    }

    fn transact(&self, transaction: &Transaction, switches: &[(bool, &str)]) -> Process<'a> {
        let always = [
            (self.options.disable_gpg_check, "--allow-unauthenticated"),
            (transaction.command == "upgrade", "--with-new-pkgs"),
            (self.options.autoremove, "--auto-remove"),
            (self.options.autoremove && self.options.purge, "--purge"),
        ];
        self.apt("apt-get", transaction.command)
            .args(["--quiet", "--yes", "--option=Dpkg::Use-Pty=0"])
            .args(&self.options.switches)
            .args(always.iter().chain(switches).filter(|(is_on, _)| *is_on).map(|(_, switch)| switch))
            .arg("--")
            .args(&transaction.targets)
    }
}

impl Manager for Apt<'_> {
    fn name(&self) -> &'static str {
        "apt"
    }

    fn format(&self) -> Format {
        Format::Deb
    }

    fn canonical<'n>(&self, name: &'n str) -> &'n str {
        match name.split_once(':') {
            Some((bare, arch)) if arch == self.native_arch || arch == "all" => bare,
            _ => name,
        }
    }

    fn installed(&self) -> Result<Vec<Package>> {
        Ok(output::database(&self.database()?, &self.native_arch).map(|(package, _)| package).collect())
    }

    fn providers(&self, name: &str) -> Result<Vec<String>> {
        let providers: Vec<_> = output::database(&self.database()?, &self.native_arch)
            .filter(|(package, provides)| package.is_whole() && provides.contains(&name))
            .map(|(package, _)| package.name)
            .collect();
        // apt prefers a real package of that name: vim-nox provides vim, but does not stand in for it.
        let is_real = !providers.is_empty() && self.available(&[name])?.iter().any(|it| it.name == name);
        Ok(if is_real { Vec::new() } else { providers })
    }

    fn read_file(&self, path: &Path) -> Result<Package> {
        let row =
            self.context.tool("dpkg-deb").args([DPKG_ROW, "--show", "--"]).arg(path).succeed()?.stdout.text();
        output::package(&row, &self.native_arch)
            .ok_or_else(|| format!("{} is not a package", path.display()).into())
    }

    fn available(&self, patterns: &[&str]) -> Result<Vec<Package>> {
        Ok(output::policy(&self.policy(patterns)?))
    }

    /// apt would take an unknown name for a regular expression, and one that ends in `-` for a removal.
    fn may_resolve(&self, name: &str) -> Result<bool> {
        Ok(self.policy(&[name])?.lines().any(|line| line.strip_suffix(':') == Some(name)))
    }

    fn lacks_index(&self) -> Result<bool> {
        let sources = |switch: Option<&str>| {
            let query =
                self.apt("apt-get", "indextargets").args(switch).arg("--format=$(REPO_URI) $(RELEASE)");
            query.arg("Identifier: Packages").succeed().map(|output| output.stdout.text())
        };
        let (configured, fetched) = (sources(Some("--no-release-info"))?, sources(None)?);
        Ok(configured.lines().any(|source| !fetched.lines().any(|line| line == source)))
    }

    fn index_stamp(&self) -> PathBuf {
        "/var/lib/apt/lists".into()
    }

    fn refresh(&self) -> Result<()> {
        let is_private = self.context.dry || !rustix::process::geteuid().is_root();
        if is_private {
            self.overrides.use_private_index()?;
        }
        let insecure =
            self.options.disable_gpg_check.then_some("--option=Acquire::AllowInsecureRepositories=true");
        let update = self.apt("apt-get", "update").args(["--quiet", "--option=APT::Update::Error-Mode=any"]);
        let warnings = update.args(insecure).succeed()?.stderr.text();
        // Before 2.1.16, apt has no such mode, and only warns of a server that it cannot reach.
        if warnings.contains("Some index files failed to download") {
            return Err(format!("apt-get update failed: {}", warnings.trim()).into());
        }
        if is_private {
            return Ok(());
        }
        let stamp = self.index_stamp();
        File::open(&stamp).and_then(|lists| lists.set_modified(SystemTime::now())).or_cannot("touch", &stamp)
    }

    fn lock_files(&self) -> [&'static str; 2] {
        ["/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock"]
    }

    fn recover(&self) -> Result<()> {
        PolicyRc::recover()
    }

    fn keep(&self, names: &[&str]) -> Result<()> {
        let states = platform::read("/var/lib/apt/extended_states");
        let pulled_in = states.split("\n\n").filter(|entry| entry.contains("Auto-Installed: 1"));
        let pulled_in = pulled_in.filter_map(|entry| entry.lines().next()?.strip_prefix("Package: "));
        let names: Vec<_> = pulled_in.filter(|name| names.contains(name)).collect();
        if !names.is_empty() {
            self.apt("apt-mark", "manual").arg("--").args(names).succeed()?;
        }
        Ok(())
    }

    fn clean(&self, only_obsolete: bool) -> Result<bool> {
        let clean = self.apt("apt-get", if only_obsolete { "autoclean" } else { "clean" });
        let said = clean.args(self.context.dry.then_some("--simulate")).succeed()?.stdout.text();
        Ok(only_obsolete && said.lines().any(|line| line.starts_with("Del ")))
    }

    fn command(&self, verb: Verb) -> &'static str {
        match verb {
            Verb::Install | Verb::Upgrade | Verb::Downgrade => "install",
            Verb::UpgradeAll => "upgrade",
            Verb::UpgradeRelease => "dist-upgrade",
            Verb::RemoveUnused => "autoremove",
            Verb::InstallBuildDependencies => "build-dep",
            Verb::Remove if self.options.purge => "purge",
            Verb::Remove => "remove",
        }
    }

    fn predict(&self, transaction: &Transaction, packages: &mut Vec<Package>) -> Result<()> {
        let output =
            self.transact(transaction, &[(true, "--simulate"), (true, "--allow-downgrades")]).run()?;
        let said = output.stdout.text();
        if !output.success() {
            let (status, errors) = (output.status(), output.stderr.text());
            return Err(format!("apt-get {status}: {}{}", errors.trim(), output::explanation(&said)).into());
        }
        output::follow_simulation(&said, packages);
        Ok(())
    }

    fn apply(&self, transaction: &Transaction) -> Result<Output> {
        // The policy would also apply to an installation that has begun since the validation pass.
        lock::check_free(self.lock_files())?;
        let policy = self.options.policy_rc_d.map(PolicyRc::impose).transpose()?;
        let Options { allow_downgrade, download_only, .. } = self.options;
        let switches = [(allow_downgrade, "--allow-downgrades"), (download_only, "--download-only")];
        let run = || self.transact(transaction, &switches).streamed().succeed();
        let outcome = run().or_else(|failure| {
            if download_only || !failure.message.contains("dpkg was interrupted") {
                return Err(failure);
            }
            // A package that still cannot be configured may be the one that the transaction replaces.
            self.unattended("dpkg")
                .args(KEEP_CONFIGURATION)
                .args(["--configure", "--pending"])
                .streamed()
                .run()?;
            run()
        });
        let restored = policy.map_or(Ok(()), PolicyRc::lift);
        outcome.and_then(|output| restored.map(|()| output))
    }
}
