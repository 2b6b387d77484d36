use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::schema::{Seconds, Secret, Text};

mod actions;
mod records;
#[cfg(feature = "host")]
mod run;

pub use actions::Action;
pub use records::{Alarm, Certificate, Member, Pod};

crate::module! {
    /// Speaks to one etcd member, from the host and without the `etcdctl` program.
    ///
    /// The endpoint and the certificates default to those of the host's own member. Member IDs are
    /// hexadecimal strings.
    name: "etcdctl",
    effect: ReadsWhen(&[
        "unit", "config", "validate", "store", "releases", "health", "status", "members", "alarms", "get",
        "snapshot-verify",
    ]),
    actions: actions::ACTIONS,
    verdicts: [(healthy, reason), (accepted, reason)],
    rules: [
        Needs("user", "password"),
        Needs("password", "user"),
        Needs("client_cert", "client_key"),
        Needs("client_key", "client_cert"),
        RequiredIf("action", "add", &["peer_urls"]),
        RequiredIf("action", "remove", &["member"]),
        RequiredIf("action", "promote", &["member"]),
        RequiredIf("action", "downgrade", &["cluster_version"]),
        RequiredIf("action", "get", &["key"]),
        RequiredIf("action", "put", &["key", "value"]),
        RequiredIf("action", "delete", &["key"]),
        RequiredIf("action", "snapshot-save", &["path"]),
        RequiredIf("action", "snapshot-verify", &["path"]),
        RequiredIf("action", "v2-save", &["path"]),
        RequiredIf("action", "v2-restore", &["path"]),
        RequiredIf("action", "releases", &["url", "versions"]),
    ],
    params: Args {
        /// What to do.
        action: Action,
        /// The systemd unit whose configuration gives the defaults. `etcd` also stands for
        /// `etcd_container`, on a host that uses that one instead.
        unit: String = "etcd",
        /// The manifest of a member that is a static Pod, or the directory that holds it. Where that
        /// has none, the kubelet's own `staticPodPath` is tried.
        manifest: PathBuf = "/etc/kubernetes/manifests",
        /// The member's client URL.
        endpoint: Option<String>,
        /// The CAs that vouch for the member, in PEM.
        ca_cert: Option<PathBuf>,
        /// The certificate to present, in PEM.
        client_cert: Option<PathBuf>,
        /// Its key: PKCS#1, SEC1 or PKCS#8, in PEM.
        client_key: Option<PathBuf>,
        /// The etcd user to log in as. Ignored while authentication is off.
        user: Option<String>,
        /// That user's password.
        password: Option<Secret>,
        /// How long the member may take: by default 3s for `health`, 10m for `defrag`, `compact`,
        /// `v2-restore` and the saves, and otherwise 15s.
        timeout: Option<Seconds>,
        /// `health`: ask every member of the cluster, each at its own client URL.
        cluster: bool = false,
        /// `health`: keep asking for this long, until the answer is healthy.
        wait: Seconds = 0s,
        /// `health`: a minor version such as `3.5`. A cluster that has not agreed on it is not healthy.
        /// `downgrade`: the minor version to go back to.
        cluster_version: Option<String>,
        /// `health`: the alarms, `NOSPACE` or `CORRUPT`, that do not make a member unhealthy.
        ignore_alarms: Vec<String> = [],
        /// `remove`, `promote`, `move-leader`: a member's name, ID or peer URL. Without it,
        /// `move-leader` takes the leadership away from the member asked, if it has it.
        member: Option<String>,
        /// `add`: the new member's peer URLs.
        peer_urls: Option<Vec<String>>,
        /// `add`: as a learner, which needs etcd 3.4.
        learner: bool = false,
        /// `get`, `put`, `delete`: the key.
        key: Option<String>,
        /// `put`: the value.
        value: Option<Text>,
        /// `get`, `delete`: every key that starts with `key`.
        prefix: bool = false,
        /// `compact`: drop the history before this revision, by default the current one.
        revision: Option<i64>,
        /// `snapshot-save`, `snapshot-verify`, `v2-save`, `v2-restore`: the file on the host.
        path: Option<PathBuf>,
        /// `configure`, `validate`: settings to rename, each to its new name.
        rename: BTreeMap<String, String> = {},
        /// `configure`, `validate`: settings to remove.
        unset: Vec<String> = [],
        /// `configure`, `validate`: settings to add or change, by flag name without the dashes.
        settings: BTreeMap<String, Text> = {},
        /// `validate`: a binary on the host to try, in place of the member's.
        binary: Option<PathBuf>,
        /// `validate`: an image to try under podman or docker, in place of the member's.
        image: Option<String>,
        /// `releases`: where etcd's releases are, each in a directory such as `v3.5.16`.
        url: Option<String>,
        /// `releases`: one release of each minor version, at which the search for its newest starts.
        versions: Option<Vec<String>>,
    },
    result: Answer {
        /// The member serves a quorum read and no alarm is raised. With `cluster`, all do, and they agree on
        /// the leader.
        healthy: Option<bool>,
        /// The binary takes the settings.
        accepted: Option<bool>,
        /// Why not, or empty.
        reason: Option<String>,
        /// The member's client URL.
        endpoint: Option<String>,
        /// The member's ID. For `config`, it is the one in the data directory, if that has data.
        id: Option<String>,
        /// The cluster's ID, likewise.
        cluster_id: Option<String>,
        /// The leader's ID.
        leader: Option<String>,
        /// The member leads.
        is_leader: Option<bool>,
        /// The member is a learner.
        is_learner: Option<bool>,
        /// The version that is running. For `validate`, it is that of the binary.
        version: Option<String>,
        /// The version of Go that built the binary, or 0 if it does not tell.
        go_version: Option<String>,
        /// The version that the cluster has agreed on, such as `3.4.0`.
        cluster_version: Option<String>,
        /// The last raft entry that the member has applied.
        applied_index: Option<u64>,
        /// 3, or 2 if the member serves only the v2 API.
        api: Option<u32>,
        /// The raft term.
        raft_term: Option<u64>,
        /// The store's revision. For `compact`, it is the oldest that is kept.
        revision: Option<i64>,
        /// The size of the database file in bytes.
        db_size: Option<i64>,
        /// How much of that holds data, from etcd 3.4. It can lag a compaction until the next write.
        db_size_in_use: Option<i64>,
        /// The version whose format the database has, from etcd 3.6.
        storage_version: Option<String>,
        /// The version that a downgrade under way goes to, from etcd 3.6.
        downgrade_target: Option<String>,
        /// Authentication is on.
        auth_enabled: Option<bool>,
        /// The member answers the v2 API.
        serves_v2: Option<bool>,
        /// It does, and lists keys there.
        has_v2_keys: Option<bool>,
        /// The cluster's members, by name. `health` gives them with `cluster`.
        members: Option<Vec<Member>>,
        /// The alarms that are raised, or were.
        alarms: Option<Vec<Alarm>>,
        /// Some key matched.
        exists: Option<bool>,
        /// The value of `key`, if it exists. Bytes that are not UTF-8 become U+FFFD.
        value: Option<String>,
        /// Every key that matched, with its value.
        entries: Option<BTreeMap<String, String>>,
        /// How many keys. For `v2-restore`, how many were missing.
        count: Option<i64>,
        /// The file.
        path: Option<PathBuf>,
        /// Its size in bytes.
        size: Option<u64>,
        /// Its SHA-256.
        sha256: Option<String>,
        /// The name of the member's unit, whether or not that exists.
        unit: Option<String>,
        /// What starts the member: `systemd`, `kubelet`, or `none` if neither was found.
        manager: Option<String>,
        /// The static Pod, if the member is one.
        pod: Option<Pod>,
        /// The image, if the member is a container.
        image: Option<String>,
        /// Then also what holds its images: `podman`, `docker` or `containerd`.
        runtime: Option<String>,
        /// Then also the files that name the image.
        image_files: Option<Vec<PathBuf>>,
        /// The `.container` file from which Quadlet generates the unit, if it does.
        quadlet: Option<PathBuf>,
        /// The member's process, or 0.
        pid: Option<u32>,
        /// The systemd unit that the process runs in, if it has one.
        process_unit: Option<String>,
        /// What the member would start with now, by flag name without the dashes.
        settings: Option<BTreeMap<String, String>>,
        /// What its process was started with, if it has one.
        running: Option<BTreeMap<String, String>>,
        /// For each setting, the files that mention it.
        defined_in: Option<BTreeMap<String, Vec<PathBuf>>>,
        /// The settings that are given both as a flag and as a variable.
        shadowed: Option<Vec<String>>,
        /// The unit's environment file, if one exists.
        env_file: Option<PathBuf>,
        /// The YAML file that overrides all flags and variables, if there is one.
        config_file: Option<PathBuf>,
        /// The file in which `configure` would put a new setting.
        settings_file: Option<PathBuf>,
        /// The unit's files have changed since systemd read them, so `settings` may be out of date.
        needs_reload: Option<bool>,
        /// The etcd binary, inside the container if there is one.
        binary: Option<PathBuf>,
        /// The data directory.
        data_dir: Option<PathBuf>,
        /// The next start would use the data that the process has open, if there is a process.
        keeps_data: Option<bool>,
        /// Where the files and directories that the settings name are on the host, by setting.
        paths: Option<BTreeMap<String, PathBuf>>,
        /// The settings that name a file which is missing, or an address which the host lacks.
        unusable: Option<Vec<String>>,
        /// The CAs that this module would trust, if any.
        ca_cert: Option<PathBuf>,
        /// The certificate that it would present, if any.
        client_cert: Option<PathBuf>,
        /// That certificate's key.
        client_key: Option<PathBuf>,
        /// The certificate that the member would show to its clients, if any.
        server_cert: Option<Certificate>,
        /// The one that it would show to its peers, if any.
        peer_cert: Option<Certificate>,
        /// The CAs that it would trust for its peers, each as the SHA-256 of its public key.
        peer_cas: Option<Vec<String>>,
        /// The raft entry at which the member's newest raft snapshot was taken, or 0.
        snapshot_index: Option<u64>,
        /// The first keys, users and roles of the v2 store, whether or not it is served. Hidden keys count.
        v2_keys: Option<Vec<String>>,
        /// That snapshot holds some, even if they have been deleted since.
        snapshot_has_v2_keys: Option<bool>,
        /// The last entry after it that a client of the v2 API caused, or 0. 3.6 cannot replay those.
        last_v2_request: Option<u64>,
        /// The last entry after it in v2's format, or 0. 3.5 writes one at each start, and 3.7 cannot replay
        /// it.
        last_v2_entry: Option<u64>,
        /// The newest release of each of those minor versions that has one there.
        versions: Option<Vec<String>>,
    },
}
