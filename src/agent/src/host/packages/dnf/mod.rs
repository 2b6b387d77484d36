//! dnf 4, dnf 5 and yum 3, which share most of their command line. rpm answers what is installed.

mod output;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Format, Manager, Options, Package, Transaction, Verb, lock};
use crate::host::{Context, Failure, OrFail, Output, Process, Result};

const RPM_ROW: &str = "%{NAME} %{ARCH} %|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\\n";

/// Where dnf 5.4 has had its own lock, for which it waits without end, whatever `exit_on_lock` says.
const DNF5_LOCKS: [&str; 2] = ["/var/lib/dnf/system-repo.lock", "/usr/lib/sysimage/libdnf5/system-repo.lock"];

pub struct Dnf<'a> {
    pub context: &'a Context<'a>,
    pub options: Options<'a>,
    pub name: &'static str,
}

impl<'a> Dnf<'a> {
    fn is_yum(&self) -> bool {
        self.name == "yum"
    }

    fn is_dnf5(&self) -> bool {
        self.name == "dnf5"
    }

    fn rpm_query(&self, format: &str) -> Process<'a> {
        // Checking every header's signature is most of a query's cost.
        self.context.tool("rpm").args(["--query", "--nodigest", "--nosignature", "--queryformat", format])
    }

    /// Options follow the command, which is where dnf 5 needs them.
    fn dnf(&self, command: &str) -> Result<Process<'a>> {
        lock::check_free(DNF5_LOCKS)?;
        let Options { exclude, enablerepo, disablerepo, .. } = self.options;
        let mut process = self.context.tool(self.name).args([command, "--setopt=exit_on_lock=True"]);
        for (option, values) in
            [("disablerepo", disablerepo), ("enablerepo", enablerepo), ("exclude", exclude)]
        {
            process = process.args(values.iter().map(|value| format!("--{option}={value}")));
        }
        if self.options.every_repository {
            process = process.arg("--setopt=*.skip_if_unavailable=False");
        }
        process = process.args(self.options.disable_excludes.as_deref().map(|whose| match whose {
            "all" if self.is_dnf5() => "--setopt=disable_excludes=*".into(),
            _ if self.is_dnf5() => format!("--setopt=disable_excludes={whose}"),
            _ => format!("--disableexcludes={whose}"),
        }));
        Ok(process
            .args(&self.options.settings)
            .args(self.options.disable_gpg_check.then_some("--nogpgcheck")))
    }

    fn transact(&self, transaction: &Transaction, answer: &str) -> Result<Process<'a>> {
        let setting = match transaction.command {
            "remove" if !self.options.autoremove => "clean_requirements_on_remove=False",
            "remove" | "autoremove" => "clean_requirements_on_remove=True",
            _ if self.options.skip_broken && self.is_yum() => "skip_broken=True",
            _ if self.options.skip_broken => "strict=False",
            _ if self.is_yum() => "skip_missing_names_on_install=False",
            // Otherwise an upgrade whose dependencies are broken is skipped, and counts as a success.
            "upgrade" => "best=True",
            _ => "strict=True",
        };
        let may_erase =
            self.options.allowerasing && !self.is_yum() && !transaction.command.ends_with("remove");
        let upgrades = transaction.command == "upgrade";
        // dnf 5 ignores `strict`, and has these two in its place.
        let skips = ["skip_broken", "skip_unavailable"]
            .into_iter()
            .filter(|_| self.is_dnf5() && setting.starts_with("strict"));
        Ok(self
            .dnf(transaction.command)?
            .args(skips.map(|what| format!("--setopt={what}={}", self.options.skip_broken)))
            .args(may_erase.then_some("--allowerasing"))
            .args([answer, &format!("--setopt={setting}")])
            .args(self.options.best.map(|best| format!("--setopt=best={best}")))
            .args(self.options.upgrade_switches.iter().filter(|_| upgrades))
            .args(&transaction.targets))
    }

    fn repoquery(&self, patterns: &[&str], refresh: bool) -> Result<Vec<Package>> {
        let format = "--queryformat=%{name} %{arch} %{epoch}:%{version}-%{release}\\n";
        // `--assumeyes` accepts the key that signs a repository's index, as an installation would.
        let query = self.dnf("repoquery")?.args(["--quiet", "--assumeyes", format]);
        let query = query.args(refresh.then_some("--refresh")).args(patterns);
        Ok(output::rows(&query.succeed()?.stdout.text()))
    }

    fn stamp_index(&self) -> Result<()> {
        // Other users have a cache of their own.
        if self.context.dry || !rustix::process::geteuid().is_root() {
            return Ok(());
        }
        let stamp = self.index_stamp();
        let directory = stamp.parent().unwrap_or(&stamp);
        fs::create_dir_all(directory).and_then(|()| fs::write(&stamp, "\n")).or_cannot("write", &stamp)
    }
}

impl Manager for Dnf<'_> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn format(&self) -> Format {
        Format::Rpm
    }

    fn installed(&self) -> Result<Vec<Package>> {
        let output = self.rpm_query(RPM_ROW).arg("--all").succeed()?;
        // rpm reports a database that it cannot read as an empty one.
        if let Some(error) = output.stderr.text().lines().find(|line| line.starts_with("error:")) {
            return Err(format!("rpm cannot read its database: {error}").into());
        }
        Ok(output::rows(&output.stdout.text()))
    }

    fn providers(&self, name: &str) -> Result<Vec<String>> {
        let output = self.rpm_query("%{NAME}\\n").args(["--whatprovides", "--", name]).run()?;
        let names = if output.success() { output.stdout.text() } else { String::new() };
        Ok(names.lines().map(str::to_owned).collect())
    }

    fn read_file(&self, path: &Path) -> Result<Package> {
        // rpm reads a path as a pattern, with an escaping that differs between its versions.
        let directory = tempfile::tempdir().or_fail("cannot create a temporary directory")?;
        let link = directory.path().join("package.rpm");
        std::os::unix::fs::symlink(path, &link).or_cannot("create", &link)?;
        let output = self.rpm_query(RPM_ROW).args(["--nomanifest", "--package"]).arg(link).run()?;
        output::rows(&output.stdout.text())
            .pop()
            .ok_or_else(|| format!("{} is not a binary RPM package", path.display()).into())
    }

    fn available(&self, patterns: &[&str]) -> Result<Vec<Package>> {
        if !self.is_yum() {
            return self.repoquery(patterns, false);
        }
        // yum's repoquery is in a package that may not be installed.
        match self
            .dnf("list")?
            .args(["--quiet", "--assumeyes", "--showduplicates", "available"])
            .args(patterns)
            .succeed()
        {
            Ok(output) => Ok(output::yum_list(&output.stdout.text())),
            Err(failure) if failure.message.contains("No matching Packages to list") => Ok(Vec::new()),
            Err(failure) => Err(failure),
        }
    }

    fn available_after_refresh(&self, patterns: &[&str]) -> Result<Vec<Package>> {
        if self.is_yum() {
            self.refresh()?;
            return self.available(patterns);
        }
        let packages = self.repoquery(patterns, true)?;
        self.stamp_index().map(|()| packages)
    }

    fn index_stamp(&self) -> PathBuf {
        let cache = if self.is_dnf5() { "libdnf5" } else { self.name };
        format!("/var/cache/{cache}/rollplay-refreshed").into()
    }

    fn refresh(&self) -> Result<()> {
        let expired = if self.is_yum() { "--setopt=*.metadata_expire=0" } else { "--refresh" };
        self.dnf("makecache")?.args(["--quiet", "--assumeyes", expired]).succeed()?;
        self.stamp_index()
    }

    fn lock_files(&self) -> [&'static str; 2] {
        ["/var/lib/rpm/.rpm.lock", "/usr/lib/sysimage/rpm/.rpm.lock"]
    }

    fn command(&self, verb: Verb) -> &'static str {
        match verb {
            Verb::Downgrade if self.is_yum() => "downgrade",
            Verb::Install | Verb::Downgrade => "install",
            Verb::Upgrade | Verb::UpgradeAll | Verb::UpgradeRelease => "upgrade",
            Verb::RemoveUnused => "autoremove",
            Verb::InstallBuildDependencies => "builddep",
            Verb::Remove => "remove",
        }
    }

    fn predict(&self, transaction: &Transaction, packages: &mut Vec<Package>) -> Result<()> {
        let output = self.transact(transaction, "--assumeno")?.run()?;
        let table = output.stdout.text();
        // Declining the transaction is an error too, so only a missing table tells of a real one.
        if !output.success() && !table.contains(output::END_OF_TABLE) {
            let reason = output.stderr.text();
            return Err(Failure::new(format!("{} {}: {}", self.name, output.status(), reason.trim())));
        }
        let before = packages.clone();
        output::follow_table(&table, packages);
        // Only a group can be installed without a package. Anything else must not pass for "nothing to do".
        let has_group = transaction.targets.iter().any(|target| target.starts_with('@'));
        if !output.success() && *packages == before && !has_group {
            return Err(format!("cannot tell what {} would do from its answer:\n{table}", self.name).into());
        }
        Ok(())
    }

    fn list(&self, what: &str) -> Result<Vec<Value>> {
        if self.is_yum() {
            return Err("yum 3 has no `list` here; use `package_info` or `package_facts`".into());
        }
        let query = |selection: &[&str]| {
            let query =
                self.dnf("repoquery")?.args(["--quiet", "--assumeyes", output::LISTED]).args(selection);
            let state = if selection.contains(&"--installed") { "installed" } else { "available" };
            Ok(output::listed(&query.succeed()?.stdout.text(), state))
        };
        match what {
            "repos" | "repositories" => {
                let table = self.dnf("repolist")?.arg("--quiet").succeed()?.stdout.text();
                let ids = table.lines().skip(1).filter_map(|row| row.split(' ').next());
                Ok(ids.map(|id| json!({"repoid": id, "state": "enabled"})).collect())
            }
            "installed" => query(&["--installed"]),
            "available" => query(&["--available"]),
            "updates" | "upgrades" => query(&["--upgrades"]),
            name => {
                super::check_name(name)?;
                Ok([query(&["--installed", name])?, query(&["--available", name])?].concat())
            }
        }
    }

    fn apply(&self, transaction: &Transaction) -> Result<Output> {
        let download = self.options.download_only.then_some("--downloadonly");
        let option = if self.is_dnf5() { "--setopt=destdir" } else { "--downloaddir" };
        let directory = download
            .and(self.options.download_dir.as_ref())
            .map(|path| format!("{option}={}", path.display()));
        self.transact(transaction, "--assumeyes")?.args(download).args(directory).streamed().succeed()
    }
}
