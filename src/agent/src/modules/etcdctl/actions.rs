//! The module's actions, and the fields of each one's result.

macro_rules! actions {
    ($($variant:ident = $name:literal, $doc:literal, [$($field:ident)*];)+) => {
        crate::choice! {
            pub enum Action { $($variant = $name),+ }
        }

        pub const ACTIONS: &[crate::schema::Action] =
            &[$(crate::schema::Action { name: $name, doc: $doc, result: &[$(stringify!($field)),*] }),+];
    };
}

actions! {
    Unit = "unit",
        "Finds what runs the member. It needs no setting, so it works when those are broken or gone.",
        [unit manager pod image runtime image_files quadlet pid process_unit];
    Config = "config",
        "Reads the settings, files and certificates of the member and its process.",
        [unit manager pod image runtime image_files quadlet pid process_unit endpoint id cluster_id
         settings running defined_in shadowed env_file config_file settings_file needs_reload binary
         data_dir keeps_data paths unusable ca_cert client_cert client_key server_cert peer_cert peer_cas];
    Configure = "configure",
        "Changes settings in the files that hold them. Only a static Pod restarts because of that.",
        [settings];
    Validate = "validate",
        "Has a binary check the settings, with any changes. It opens no port and no data.",
        [accepted reason version go_version];
    Store = "store",
        "Reads the raft snapshot and the log in the data directory, as the next start would.",
        [snapshot_index v2_keys snapshot_has_v2_keys last_v2_request last_v2_entry];
    Releases = "releases", "Looks for the newest releases at a URL, by their `SHA256SUMS`.", [versions];
    Health = "health",
        "Checks the member, or the cluster. What could not be learnt is empty, zero or false.",
        [healthy reason members endpoint id cluster_id leader is_leader is_learner version cluster_version
         applied_index api];
    Status = "status",
        "Gets the member's status.",
        [endpoint id cluster_id leader is_leader is_learner version cluster_version applied_index api
         raft_term revision db_size db_size_in_use storage_version downgrade_target auth_enabled serves_v2
         has_v2_keys];
    Members = "members", "Lists the members.", [members];
    Add = "add", "Adds a member.", [id];
    Remove = "remove", "Removes a member.", [id];
    Promote = "promote", "Promotes a learner.", [id];
    MoveLeader = "move-leader", "Hands the leadership over.", [leader];
    Alarms = "alarms", "Lists the alarms.", [alarms];
    Disarm = "disarm", "Clears every alarm.", [alarms];
    Defrag = "defrag", "Defragments the member.", [db_size];
    Compact = "compact", "Drops old revisions.", [revision];
    Downgrade = "downgrade", "Lets the members go back one minor version, from etcd 3.6.", [];
    Get = "get", "Reads keys.", [exists value entries count revision];
    Put = "put", "Writes a key.", [revision];
    Delete = "delete", "Deletes keys.", [count revision];
    SnapshotSave = "snapshot-save", "Saves and verifies a snapshot.", [path size sha256 revision];
    SnapshotVerify = "snapshot-verify", "Verifies a snapshot file.", [path size sha256];
    V2Save = "v2-save", "Saves the v2 keys as JSON.", [path size sha256 count];
    V2Restore = "v2-restore", "Writes those keys back. One that exists stays as it is.", [count];
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    #[test]
    fn every_field_belongs_to_an_action() {
        let listed: BTreeSet<_> = super::ACTIONS.iter().flat_map(|action| action.result).collect();
        assert_eq!(listed, crate::modules::etcdctl::SCHEMA.result.iter().map(|field| &field.name).collect());
    }
}
