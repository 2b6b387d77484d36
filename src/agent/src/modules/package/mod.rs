use crate::schema::Seconds;

#[cfg(feature = "host")]
mod changes;
#[cfg(feature = "host")]
mod constraint;
#[cfg(feature = "host")]
mod plan;
#[cfg(feature = "host")]
mod run;
#[cfg(feature = "host")]
mod want;

crate::module! {
    /// Installs, upgrades or removes packages with the host's own manager: dnf, yum or apt.
    ///
    /// It asks no questions, keeps edited configuration files, and checks afterwards that the state was
    /// reached. A request that is already met asks only the local database, unless it needs the
    /// repositories to tell: `latest`, a pattern of names, a group or a URL.
    ///
    /// A dry run has the manager work out the whole transaction, which needs root. It cannot foresee a failed
    /// download, a missing signature or a package's script that fails.
    ///
    /// It is tested against dnf 4 and apt 2.6. Real dnf 5 and yum 3 have not been tried.
    name: "package",
    effect: Changes,
    rules: [AtLeastOne(&["name", "update_cache", "cache_valid_time"]), Needs("version", "name")],
    params: Args {
        /// One or more of: a name, a virtual name, a pattern (`php-*`), a name and a version (`etcd=3.4.23-4`,
        /// `etcd>=3.4`), or the path of a package file on the host. dnf and yum also take `etcd-3.2*`,
        /// `@group` and a URL. `*` with `latest` upgrades everything.
        name | package | pkg: Vec<String> = [],
        /// `absent` goes by packages' own names, not by what they provide. It removes what depends on them too.
        state: State = "present",
        /// The start of a version, or a whole one with its release. `3.4` is any 3.4.x, and never 3.40.
        /// `present` keeps such a version if one is installed; otherwise the newest is taken.
        version: Option<String>,
        /// Let the step replace a package with an older version. Without it that is an error.
        allow_downgrade: bool = false,
        /// With dnf, let an installation remove the packages that conflict with it or obsolete it.
        allowerasing: bool = false,
        /// Names or patterns of packages to leave as they are.
        exclude: Vec<String> = [],
        /// Fetch the repositories' indexes first. That alone is not a change.
        update_cache: bool = false,
        /// Fetch them only if they are older than this. It implies `update_cache`.
        cache_valid_time: Option<Seconds>,
        /// Only fetch the packages into the manager's cache. That is not a change.
        download_only: bool = false,
        /// With apt, what /usr/sbin/policy-rc.d answers during the step: 101 stops packages from starting,
        /// stopping or restarting their services. The host's own file is put back afterwards, by the next
        /// `package` step if this one is killed.
        policy_rc_d: Option<u32>,
        /// With apt and `absent`, remove configuration files too.
        purge: bool = false,
        /// Accept packages that are not signed by a trusted key.
        disable_gpg_check | allow_unauthenticated: bool = false,
        /// With dnf or yum, repositories to use although they are disabled. It wins over `disablerepo`.
        enablerepo: Vec<String> = [],
        /// With dnf or yum, repositories not to use.
        disablerepo: Vec<String> = [],
        /// How long to wait while another program holds the package lock.
        lock_timeout: Seconds = 60s,
    },
    result: Report {
        /// `apt`, `dnf`, `dnf5` or `yum`.
        manager: String,
        /// The indexes were fetched because of `update_cache` or `cache_valid_time`.
        cache_updated: bool,
        /// What was added, dependencies included.
        installed: Vec<Change>,
        /// What went to a newer version.
        upgraded: Vec<Change>,
        /// What went to an older version.
        downgraded: Vec<Change>,
        /// What was taken away.
        removed: Vec<Change>,
        /// What `download_only` made ready.
        downloaded: Vec<Change>,
    },
}

crate::choice! {
    pub enum State {
        Present = "present" | "installed",
        Absent = "absent" | "removed",
        Latest = "latest",
    }
}

crate::record! {
    pub struct Change {
        /// The package.
        name: String,
        /// Its full version before the step, if it was installed.
        before: Option<String>,
        /// Its full version after the step, if it is installed.
        after: Option<String>,
    }
}
