use crate::schema::Seconds;

crate::module! {
    /// Reads which version of a package is installed, and which the repositories offer.
    ///
    /// An unknown package is not an error. A repository that cannot be read is one, so that it is never
    /// taken for an empty repository. An index that the host has never fetched is fetched first.
    /// It supports the managers that `package` does.
    name: "package_info",
    effect: Read,
    params: Args {
        /// The package's own name: no pattern, version or virtual name.
        name | package | pkg: String,
        /// More names to ask about in the same query, since dnf is slow to start.
        also: Vec<String> = [],
        /// Fetch the repositories' indexes first. In a dry run, or without root, apt keeps them aside.
        update_cache: bool = false,
        /// How long to wait while another program holds the package lock.
        lock_timeout: Seconds = 60s,
    },
    result: Info {
        /// `apt`, `dnf`, `dnf5` or `yum`.
        manager: String,
        /// The package is fully installed.
        installed: bool,
        /// The installed version without epoch, release or marks such as `+dfsg`. The newest, if there are several.
        version: Option<String>,
        /// The installed version as the manager writes it.
        full_version: Option<String>,
        /// What the repositories offer, oldest first.
        available: Vec<AvailableVersion>,
        /// The same for each name in `also`, in that order.
        also: Vec<Versions>,
    },
}

crate::record! {
    pub struct Versions {
        /// The package is fully installed.
        installed: bool,
        /// The installed version, without the packager's marks.
        version: Option<String>,
        /// The installed version as the manager writes it.
        full_version: Option<String>,
        /// What the repositories offer, oldest first.
        available: Vec<AvailableVersion>,
    }
}

crate::record! {
    pub struct AvailableVersion {
        /// Without epoch, release or marks such as `+dfsg`.
        version: String,
        /// As the manager writes it. Give it to `package` as `version` to get exactly this one.
        full_version: String,
    }
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, AvailableVersion, Info, Versions};
    use crate::host::packages::{self, Format, Options, Package, Version, lock};
    use crate::host::{Context, Done, Result, Run};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Info>> {
            let given = || std::iter::once(&self.name).chain(&self.also);
            for name in given() {
                packages::check_name(name)?;
                if packages::is_glob(name) {
                    return Err(format!("`{name}` is a pattern; give one package's name").into());
                }
            }
            let manager =
                packages::detect(context, Options { every_repository: true, ..Options::default() })?;
            let names: Vec<_> = given().map(|name| manager.canonical(name)).collect();
            let in_repositories = lock::retry_while_locked(context, self.lock_timeout.0, || {
                if self.update_cache || manager.lacks_index()? {
                    manager.available_after_refresh(&names)
                } else {
                    manager.available(&names)
                }
            })?;
            let on_host = manager.installed()?;
            let describe = |name: &String| {
                let [mut on_host, available] = [&on_host, &in_repositories]
                    .map(|all| oldest_first(all, manager.canonical(name), manager.format()));
                let (version, full_version) = on_host.pop().map(|it| (it.version, it.full_version)).unzip();
                Versions { installed: version.is_some(), version, full_version, available }
            };
            let Versions { installed, version, full_version, available } = describe(&self.name);
            let (manager, also) = (manager.name().to_owned(), self.also.iter().map(describe).collect());
            Ok(Done::unchanged(Info { manager, installed, version, full_version, available, also }))
        }
    }

    fn oldest_first(packages: &[Package], name: &str, format: Format) -> Vec<AvailableVersion> {
        let named = packages.iter().filter(|package| package.name == name && package.is_whole());
        let mut versions: Vec<_> = named.map(|package| package.version.as_str()).collect();
        versions.sort_by(|left, right| format.compare(left, right));
        versions.dedup();
        let candidate = |full: &str| AvailableVersion {
            version: Version::parse(full).plain().to_owned(),
            full_version: full.to_owned(),
        };
        versions.into_iter().map(candidate).collect()
    }
}
