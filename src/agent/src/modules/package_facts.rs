use std::collections::BTreeMap;

crate::module! {
    /// Lists the installed packages. Afterwards they are also `host.facts.packages`.
    name: "package_facts",
    effect: Read,
    params: Args {
        /// Whose databases to try. `auto` is the host's own manager first, and then the other.
        manager: Vec<Database> = ["auto"],
        /// Read the first of them that the host has, or all.
        strategy: Strategy = "first",
    },
    result: Listed {
        /// By name, each installed version.
        packages: BTreeMap<String, Vec<Installed>>,
    },
}

crate::choice! {
    pub enum Database { Auto = "auto", Apt = "apt", Rpm = "rpm" | "dnf" | "dnf5" | "yum" | "zypper" }
}

crate::choice! {
    pub enum Strategy { First = "first", All = "all" }
}

crate::record! {
    pub struct Installed {
        /// The package.
        name: String,
        /// With apt the whole version; with rpm, without its epoch and release.
        version: String,
        /// Such as `amd64`, `x86_64` or `noarch`.
        arch: String,
        /// `apt` or `rpm`.
        source: String,
        /// With rpm, the release.
        release: Option<String>,
        /// With rpm, the epoch, if it has one.
        epoch: Option<u32>,
        /// With apt, the section, such as `admin`.
        category: Option<String>,
    }
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, Database, Installed, Listed, Strategy};
    use crate::host::{Context, Done, Result, Run, packages, platform};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Listed>> {
            let mut programs = Vec::new();
            for program in self.manager.iter().flat_map(|database| match database {
                Database::Apt => &["dpkg-query"][..],
                Database::Rpm => &["rpm"],
                Database::Auto if packages::manager_name() == "apt" => &["dpkg-query", "rpm"],
                Database::Auto => &["rpm", "dpkg-query"],
            }) {
                if !programs.contains(program) && platform::has_program(context, program) {
                    programs.push(*program);
                }
            }
            if programs.is_empty() {
                return Err("the host has no such database of packages; only apt's and rpm's are read".into());
            }
            let mut listed = Listed::default();
            for program in programs.into_iter().take(if self.strategy == Strategy::All { 2 } else { 1 }) {
                let found = if program == "rpm" { of_rpm(context)? } else { of_dpkg(context)? };
                for package in found {
                    listed.packages.entry(package.name.clone()).or_default().push(package);
                }
            }
            Ok(Done::unchanged(listed))
        }
    }

    fn of_rpm(context: &Context) -> Result<Vec<Installed>> {
        let format = "--queryformat=%{NAME}\\t%{VERSION}\\t%{ARCH}\\t%{RELEASE}\\t%{EPOCH}\\n";
        let query = context.tool("rpm").args(["--query", "--all", "--nodigest", "--nosignature", format]);
        let text = query.succeed()?.stdout.text();
        let packages = rows(&text).map(|[name, version, arch, release, epoch]| Installed {
            release: Some(release),
            epoch: epoch.parse().ok(),
            ..installed(name, version, arch, "rpm")
        });
        Ok(packages.collect())
    }

    fn of_dpkg(context: &Context) -> Result<Vec<Installed>> {
        let format = "--showformat=${Package}\\t${Version}\\t${Architecture}\\t${Section}\\t${Status}\\n";
        let text = context.tool("dpkg-query").args(["--show", format]).succeed()?.stdout.text();
        let is_gone = |status: &str| status.ends_with("not-installed") || status.ends_with("config-files");
        let packages =
            rows(&text).filter(|[.., status]| !is_gone(status)).map(|[name, version, arch, section, _]| {
                Installed { category: Some(section), ..installed(name, version, arch, "apt") }
            });
        Ok(packages.collect())
    }

    fn installed(name: String, version: String, arch: String, source: &str) -> Installed {
        Installed { name, version, arch, source: source.to_owned(), ..Installed::default() }
    }

    fn rows(text: &str) -> impl Iterator<Item = [String; 5]> {
        text.lines()
            .filter_map(|line| line.split('\t').map(str::to_owned).collect::<Vec<_>>().try_into().ok())
    }
}
