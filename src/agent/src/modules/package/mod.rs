use std::path::PathBuf;

use crate::schema::Seconds;

#[cfg(feature = "host")]
mod changes;
#[cfg(feature = "host")]
mod constraint;
#[cfg(feature = "host")]
mod converge;
#[cfg(feature = "host")]
mod options;
#[cfg(feature = "host")]
mod plan;
#[cfg(feature = "host")]
mod run;
#[cfg(feature = "host")]
mod want;

#[cfg(feature = "host")]
pub(super) use run::Form;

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
    rules: [
        AtLeastOne(&["name", "deb", "upgrade", "autoremove", "autoclean", "clean", "update_cache", "cache_valid_time", "list"]),
        AtMostOne(&["name", "deb", "list"]),
        AtMostOne(&["best", "nobest"]),
        Needs("version", "name"),
    ],
    params: Args {
        /// One or more of: a name, a virtual name, a pattern (`php-*`), a name and a version (`etcd=3.4.23-4`,
        /// `etcd>=3.4`), or the path of a package file on the host. dnf and yum also take `etcd-3.2*`,
        /// `@group` and a URL. `*` with `latest` upgrades everything.
        name | package | pkg: Vec<String> = [],
        /// `absent` goes by packages' own names, not by what they provide. It removes what depends on them too.
        /// With apt, `fixed` also fixes broken dependencies, and `build-dep` installs what builds the package.
        state: State = "present",
        /// The start of a version, or a whole one with its release. `3.4` is any 3.4.x, and never 3.40.
        /// `present` keeps such a version if one is installed; otherwise the newest is taken.
        version: Option<String>,
        /// Let the step replace a package with an older version. Without it that is an error.
        allow_downgrade | allow_downgrades: bool = false,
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
        /// Install nothing that is not installed already, but for dependencies.
        only_upgrade | update_only: bool = false,
        /// Remove the packages that were pulled in and are no longer needed. With dnf, it goes alone or with
        /// `absent`.
        autoremove: bool = false,
        /// Whether recommended packages are installed too. The default is the host's.
        install_recommends | install_weak_deps: Option<bool>,
        /// Upgrade every package. With apt, `dist` and `full` may remove packages to do so.
        upgrade: Upgrade = "no",
        /// How many times to try to fetch the indexes.
        update_cache_retries: u32 = 1,
        /// The longest pause between those tries.
        update_cache_retry_max_delay: Seconds = 12s,
        /// Whether the certificate of a server is checked: with apt that of `deb`, with dnf every one.
        validate_certs | sslverify: bool = true,
        /// With apt, the path or the URL of a package file.
        deb: Option<String>,
        /// With apt, the release to prefer, such as `bookworm-backports`.
        default_release: Option<String>,
        /// With apt, the options for dpkg, without their dashes and between commas.
        dpkg_options: String = "force-confdef,force-confold",
        /// With apt, let the step change a package that is on hold.
        allow_change_held_packages: bool = false,
        /// With apt, fail sooner than remove any package.
        fail_on_autoremove: bool = false,
        /// With apt, `allow_downgrade`, `disable_gpg_check` and `allow_change_held_packages` at once.
        force: bool = false,
        /// Either value uses apt-get, since aptitude is never used.
        force_apt_get: bool = false,
        /// With apt, delete the cached files of packages that are no longer available.
        autoclean: bool = false,
        /// With apt, delete every cached package file. That is not a change.
        clean: bool = false,
        /// With dnf or yum, leave out what is not available or cannot be installed.
        skip_broken: bool = false,
        /// With dnf, whether only the newest version will do. The default is true for upgrades, else the host's.
        best: Option<bool>,
        /// The opposite of `best`.
        nobest: Option<bool>,
        /// With dnf or yum, upgrade only for security advisories.
        security: bool = false,
        /// With dnf or yum, upgrade only for bug fix advisories.
        bugfix: bool = false,
        /// With dnf or yum, never fetch an index.
        cacheonly: bool = false,
        /// With dnf or yum, another configuration file.
        conf_file: Option<PathBuf>,
        /// With dnf or yum, whose configured exclusions to ignore: `all`, `main` or a repository.
        disable_excludes: Option<String>,
        /// With dnf or yum, plugins not to use.
        disable_plugin: Vec<String> = [],
        /// With dnf or yum, plugins to use although they are disabled.
        enable_plugin: Vec<String> = [],
        /// With dnf or yum, where `download_only` puts the files.
        download_dir: Option<PathBuf>,
        /// With dnf or yum, the release to take packages from.
        releasever: Option<String>,
        /// With dnf, change nothing and give as `results` the packages that are `installed`, `available` or
        /// `updates`, or that match a name; or the `repos`.
        list: Option<String>,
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
        /// The same in words, such as `Installed: etcd-3.4.23-4`. An upgrade is an installation and a removal.
        /// With `list`, a map for each package or repository.
        results: Vec<serde_json::Value>,
        /// When the indexes were last fetched, in seconds since 1970, or 0.
        cache_update_time: u64,
        /// 0, or 1 after a failed transaction.
        rc: i32,
        /// What the manager printed while it made the changes.
        stdout: String,
        /// The same for its error stream.
        stderr: String,
        /// `stdout` as a list of lines.
        stdout_lines: Vec<String>,
        /// `stderr` as a list of lines.
        stderr_lines: Vec<String>,
    },
}

crate::choice! {
    pub enum State {
        Present = "present" | "installed",
        Absent = "absent" | "removed",
        Latest = "latest",
        Fixed = "fixed",
        BuildDep = "build-dep",
    }
}

crate::choice! {
    pub enum Upgrade { No = "no", Safe = "safe" | "yes", Full = "full" | "dist" }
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
