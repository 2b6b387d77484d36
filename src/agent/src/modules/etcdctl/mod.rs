use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::schema::{Seconds, Secret, Text};

#[cfg(feature = "host")]
mod run;

crate::module! {
    /// Speaks to one etcd member, from the host and without the `etcdctl` program.
    ///
    /// The endpoint and the certificates default to those of the host's own member. Member IDs are
    /// hexadecimal strings. Each field of the result names the actions that give it.
    name: "etcdctl",
    effect: ReadsWhen(&["unit", "config", "health", "status", "members", "alarms", "get", "snapshot-verify"]),
    rules: [
        Needs("user", "password"),
        Needs("password", "user"),
        Needs("client_cert", "client_key"),
        Needs("client_key", "client_cert"),
        RequiredIf("action", "add", &["peer_urls"]),
        RequiredIf("action", "remove", &["member"]),
        RequiredIf("action", "promote", &["member"]),
        RequiredIf("action", "get", &["key"]),
        RequiredIf("action", "put", &["key", "value"]),
        RequiredIf("action", "delete", &["key"]),
        RequiredIf("action", "snapshot-save", &["path"]),
        RequiredIf("action", "snapshot-verify", &["path"]),
        RequiredIf("action", "v2-save", &["path"]),
        RequiredIf("action", "v2-restore", &["path"]),
    ],
    params: Args {
        /// What to do.
        action: Action,
        /// The systemd unit whose configuration gives the defaults. `etcd` also stands for
        /// `etcd_container`, on a host that uses that one instead.
        unit: String = "etcd",
        /// The member's client URL.
        endpoint: Option<String>,
        /// The authorities that vouch for the member, in PEM.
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
        cluster_version: Option<String>,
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
    },
    result: Answer {
        /// `health`: the member serves a quorum read and no alarm is raised. With `cluster`, all do,
        /// and they agree on the leader. An unhealthy member does not fail the step.
        healthy: Option<bool>,
        /// `health`: why not, or empty. What could not be learnt is empty, zero or false too.
        reason: Option<String>,
        /// `health`, `status`, `config`: the member's client URL.
        endpoint: Option<String>,
        /// `health`, `status`: the member's ID. `add`, `remove`, `promote`: that of the one acted on.
        id: Option<String>,
        /// `health`, `status`: the cluster's ID.
        cluster_id: Option<String>,
        /// `health`, `status`, `move-leader`: the leader's ID.
        leader: Option<String>,
        /// `health`, `status`: the member leads.
        is_leader: Option<bool>,
        /// `health`, `status`: the member is a learner.
        is_learner: Option<bool>,
        /// `health`, `status`: the version that is running.
        version: Option<String>,
        /// `health`, `status`: the version that the cluster has agreed on, such as `3.4.0`.
        cluster_version: Option<String>,
        /// `health`, `status`: the last raft entry that the member has applied.
        applied_index: Option<u64>,
        /// `health`, `status`: 3, or 2 if the member serves only the v2 API.
        api: Option<u32>,
        /// `status`: the raft term.
        raft_term: Option<u64>,
        /// `status`, `get`, `put`, `delete`, `snapshot-save`: the store's revision. `compact`: the
        /// oldest that is kept.
        revision: Option<i64>,
        /// `status`, `defrag`: the size of the database file in bytes.
        db_size: Option<i64>,
        /// `status`: authentication is on.
        auth_enabled: Option<bool>,
        /// `status`: the member serves the v2 API, and that store holds keys.
        has_v2_keys: Option<bool>,
        /// `members`, and `health` with `cluster`: the cluster's members, by name.
        members: Option<Vec<Member>>,
        /// `alarms`: those that are raised. `disarm`: those that were.
        alarms: Option<Vec<Alarm>>,
        /// `get`: some key matched.
        exists: Option<bool>,
        /// `get`: the value of `key`, if it exists. Bytes that are not UTF-8 become U+FFFD.
        value: Option<String>,
        /// `get`: every key that matched, with its value.
        entries: Option<BTreeMap<String, String>>,
        /// `get`, `delete`, `v2-save`: how many keys. `v2-restore`: how many were missing.
        count: Option<i64>,
        /// The saves and `snapshot-verify`: the file.
        path: Option<PathBuf>,
        /// The saves and `snapshot-verify`: its size in bytes.
        size: Option<u64>,
        /// The saves and `snapshot-verify`: its SHA-256.
        sha256: Option<String>,
        /// `unit`, `config`: the member's unit.
        unit: Option<String>,
        /// `unit`, `config`: the image, if the unit runs a container.
        image: Option<String>,
        /// `unit`, `config`: then also `podman` or `docker`.
        runtime: Option<String>,
        /// `unit`, `config`: then also the files that name the image.
        image_files: Option<Vec<PathBuf>>,
        /// `config`: what the member would start with now, by flag name without the dashes.
        settings: Option<BTreeMap<String, String>>,
        /// `config`: for each setting, the files that mention it.
        defined_in: Option<BTreeMap<String, Vec<PathBuf>>>,
        /// `config`: the settings that are given both as a flag and as a variable.
        shadowed: Option<Vec<String>>,
        /// `config`: the unit's environment file, if one exists.
        env_file: Option<PathBuf>,
        /// `config`: the YAML file that overrides all flags and variables, if there is one.
        config_file: Option<PathBuf>,
        /// `config`: the etcd program, inside the container if there is one.
        binary: Option<PathBuf>,
        /// `config`: the data directory.
        data_dir: Option<PathBuf>,
        /// `config`: the authorities that this module would trust, if any.
        ca_cert: Option<PathBuf>,
        /// `config`: the certificate that it would present, if any.
        client_cert: Option<PathBuf>,
        /// `config`: that certificate's key.
        client_key: Option<PathBuf>,
        /// `config`: the certificate that the member shows to its peers, if any.
        peer_cert: Option<Certificate>,
    },
}

crate::choice! {
    pub enum Action {
        Unit = "unit",
        Config = "config",
        Health = "health",
        Status = "status",
        Members = "members",
        Add = "add",
        Remove = "remove",
        Promote = "promote",
        MoveLeader = "move-leader",
        Alarms = "alarms",
        Disarm = "disarm",
        Defrag = "defrag",
        Compact = "compact",
        Get = "get",
        Put = "put",
        Delete = "delete",
        SnapshotSave = "snapshot-save",
        SnapshotVerify = "snapshot-verify",
        V2Save = "v2-save",
        V2Restore = "v2-restore",
    }
}

crate::record! {
    pub struct Member {
        /// Its ID.
        id: String,
        /// Its name, which is empty until it has started.
        name: String,
        /// Where its peers reach it.
        peer_urls: Vec<String>,
        /// Where clients reach it.
        client_urls: Vec<String>,
        /// It has no vote yet.
        is_learner: bool,
        /// `members`: the address from which this host connects to its peer URL, if there is a route.
        source_address: Option<String>,
        /// `health`: it is healthy.
        healthy: Option<bool>,
        /// `health`: why not, or empty.
        reason: Option<String>,
        /// `health`: the version that it runs.
        version: Option<String>,
        /// `health`: the last raft entry that it has applied.
        applied_index: Option<u64>,
    }
}

crate::record! {
    pub struct Alarm {
        /// The ID of the member that raised it.
        member: String,
        /// `NOSPACE` or `CORRUPT`.
        alarm: String,
    }
}

crate::record! {
    pub struct Certificate {
        /// Its file.
        path: PathBuf,
        /// The DNS names among its subject's alternative names.
        names: Vec<String>,
        /// The IP addresses among them.
        addresses: Vec<String>,
        /// The addresses that its DNS names have on this host.
        resolved: Vec<String>,
        /// It is past its last day.
        expired: bool,
    }
}
