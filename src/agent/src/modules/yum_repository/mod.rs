#[cfg(feature = "host")]
mod run;

use std::path::PathBuf;

use crate::schema::{Mode, Secret};
use crate::shared::State;

crate::module! {
    /// Adds, replaces or removes a repository of dnf or yum. dnf.conf(5) has more on each setting.
    ///
    /// The repository gets the settings that are given, and no others. The rest of its file stays as it is,
    /// and the file goes with its last repository.
    name: "yum_repository",
    effect: Changes,
    params: Args {
        /// The repository's ID.
        name: String,
        /// Whether it should exist.
        state: State = "present",
        /// Its name for people. `present` needs it.
        description: Option<String>,
        /// Where it is. `present` needs this, `metalink` or `mirrorlist`.
        baseurl: Option<Vec<String>>,
        /// The URL of a metalink file that names its mirrors.
        metalink: Option<String>,
        /// The URL of a list of its mirrors.
        mirrorlist: Option<String>,
        /// The file's name without `.repo`. The default is `name`.
        file: Option<String>,
        /// The file's directory.
        reposdir: PathBuf = "/etc/yum.repos.d",
        /// The file's permissions.
        mode: Option<Mode>,
        /// The file's owner.
        owner: Option<String>,
        /// The file's group.
        group: Option<String>,
        /// Whether it is used.
        enabled: Option<bool>,
        /// Whether its packages must be signed.
        gpgcheck: Option<bool>,
        /// Whether its index must be signed.
        repo_gpgcheck: Option<bool>,
        /// The URLs of its signing keys.
        gpgkey: Option<Vec<String>>,
        /// The URL of the key that signs those.
        gpgcakey: Option<String>,
        /// Packages to hide.
        exclude | excludepkgs: Option<Vec<String>>,
        /// The only packages to show.
        includepkgs: Option<Vec<String>>,
        /// From 1 to 99. The lowest wins, whatever the versions.
        priority: Option<String>,
        /// Among equal packages, the cheapest is taken.
        cost: Option<String>,
        /// Whether its packages are exempt from module filtering.
        module_hotfixes: Option<bool>,
        /// Whether its groups of packages are used.
        enablegroups: Option<bool>,
        /// Whether other repositories may not upgrade its packages.
        protect: Option<bool>,
        /// Whether to go on when it cannot be reached.
        skip_if_unavailable: Option<bool>,
        /// How long its index is good for.
        metadata_expire: Option<String>,
        /// `1` keeps its packages' files.
        keepcache: Option<String>,
        /// Whether its server may count this host.
        countme: Option<bool>,
        /// The URL of more settings.
        include: Option<String>,
        /// The user for its server.
        username: Option<String>,
        /// That user's password.
        password: Option<Secret>,
        /// The URL of a proxy, or `_none_`.
        proxy: Option<String>,
        /// The user for the proxy.
        proxy_username: Option<String>,
        /// That user's password.
        proxy_password: Option<Secret>,
        /// Whether its server's certificate is checked.
        sslverify | validate_certs: Option<bool>,
        /// The CAs to check it against.
        sslcacert | ca_cert: Option<String>,
        /// The host's certificate.
        sslclientcert | client_cert: Option<String>,
        /// That certificate's key.
        sslclientkey | client_key: Option<String>,
        /// Whether it is in an S3 bucket.
        s3_enabled: Option<bool>,
        /// `roundrobin` or `priority`: how a mirror is chosen.
        failovermethod: Option<String>,
        /// `4` or `6`: the only IP version to use.
        ip_resolve: Option<String>,
        /// Whether connections are kept open.
        keepalive: Option<bool>,
        /// How often a download is tried again.
        retries: Option<String>,
        /// How many seconds to wait for a connection.
        timeout: Option<String>,
        /// The highest rate of download, or a share of `bandwidth`.
        throttle: Option<String>,
        /// The network's rate, in bytes per second.
        bandwidth: Option<String>,
        /// For yum 3, whether downloads run side by side.
        r#async: Option<bool>,
        /// For yum 3, what proxies may keep: `all`, `packages` or `none`.
        http_caching: Option<String>,
        /// For yum 3, how long its list of mirrors is good for.
        mirrorlist_expire: Option<String>,
        /// For yum 3, the commands that go without a fresh index.
        metadata_expire_filter: Option<String>,
        /// For yum 3, whether to check that the certificates' files can be read.
        ssl_check_cert_permissions: Option<bool>,
        /// For yum 3, the variables that are shown after its ID.
        ui_repoid_vars: Option<String>,
        /// The size, in percent of the package's, above which a delta is not used.
        deltarpm_percentage: Option<String>,
        /// For yum 3, the same for the index of deltas.
        deltarpm_metadata_percentage: Option<String>,
    },
    result: Configured {
        /// The repository's ID.
        repo: String,
        /// `present` or `absent`.
        state: String,
    },
}
