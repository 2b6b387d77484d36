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
        available: Vec<Offer>,
    },
}

crate::record! {
    pub struct Offer {
        /// Without epoch, release or marks such as `+dfsg`.
        version: String,
        /// As the manager writes it. Give it to `package` as `version` to get exactly this one.
        full_version: String,
    }
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, Info, Offer};
    use crate::host::packages::{self, Options, Package, Version, lock};
    use crate::host::{Context, Done, Result, Run};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Info>> {
            packages::check_name(&self.name)?;
            if packages::is_glob(&self.name) {
                return Err(format!("`{}` is a pattern; give one package's name", self.name).into());
            }
            let manager =
                packages::detect(context, Options { every_repository: true, ..Options::default() })?;
            let name = manager.canonical(&self.name);
            let available = lock::patiently(context, self.lock_timeout.0, || {
                if self.update_cache || manager.lacks_index()? {
                    manager.refresh()?;
                }
                manager.available(&[name])
            })?;
            let oldest_first = |mut packages: Vec<Package>| -> Vec<Offer> {
                packages.retain(|package| package.name == name && package.is_whole());
                packages.sort_by(|left, right| manager.format().compare(&left.version, &right.version));
                packages.dedup_by(|left, right| left.version == right.version);
                let offer = |package: Package| Offer {
                    version: Version::parse(&package.version).plain().to_owned(),
                    full_version: package.version,
                };
                packages.into_iter().map(offer).collect()
            };
            let installed = oldest_first(manager.installed()?).pop();
            let (version, full_version) = installed.map(|it| (it.version, it.full_version)).unzip();
            Ok(Done::unchanged(Info {
                manager: manager.name().to_owned(),
                installed: version.is_some(),
                version,
                full_version,
                available: oldest_first(available),
            }))
        }
    }
}
