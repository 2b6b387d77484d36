//! The records inside the results.

use std::path::PathBuf;

use crate::protocol::Fields;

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
        /// The whole days until then, which are negative afterwards.
        days_left: i64,
        /// The common name of its subject, or empty.
        common_name: String,
        /// It may be shown by a server.
        for_servers: bool,
        /// It may be shown by a client.
        for_clients: bool,
        /// It is signed with SHA-1.
        uses_sha1: bool,
        /// The key beside it in the settings is another certificate's.
        has_wrong_key: bool,
        /// Which of the CAs beside it in the settings signed it, as the SHA-256 of its public key, or empty.
        ca: String,
    }
}

crate::record! {
    pub struct Pod {
        /// Its manifest.
        manifest: PathBuf,
        /// Other files that the kubelet would take for the same Pod.
        copies: Vec<PathBuf>,
        /// The name of etcd's container.
        container: String,
        /// That container's probes, by field, such as `livenessProbe`.
        probes: Fields,
        /// A shell pattern for that container's log files.
        logs: String,
        /// The kubelet is running.
        has_kubelet: bool,
        /// The socket of the kubelet's container runtime.
        socket: PathBuf,
    }
}
