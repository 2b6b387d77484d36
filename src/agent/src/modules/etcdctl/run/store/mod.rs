//! What a member's data directory holds, which no request to it shows.

mod v2;
mod wal;

use std::path::{Path, PathBuf};

use prost::Message;

use super::config::Settings;
use crate::host::{Context, Result};
use crate::modules::etcdctl::Answer;
use wal::{Entry, Metadata, Record, SnapshotMarker};

const KEYS_SHOWN: usize = 10;

/// The IDs of the member and its cluster, with which every file of the log starts.
pub fn identity(wal_dir: &Path) -> Option<(u64, u64)> {
    let (_, newest) = wal::files(wal_dir, "wal").pop()?;
    let record = wal::records(&newest).ok()?.take(3).find(|record| record.kind == Record::METADATA)?;
    Metadata::decode(&*record.data).ok().map(|metadata| (metadata.member_id, metadata.cluster_id))
}

pub fn describe(context: &Context, settings: &Settings) -> Result<Answer> {
    let log = wal::files(&settings.wal_dir(), "wal");
    if log.is_empty() {
        return Err(format!("{} holds no log of etcd", settings.wal_dir().display()).into());
    }
    // etcd starts from the newest snapshot that its log names.
    for (index, path) in wal::files(&settings.data_dir().join("member/snap"), "snap").into_iter().rev() {
        let store = || v2::Store::parse(&wal::v2_store(&path)?);
        if let (answer, true) = replay(context, &log, index, store()?)? {
            return Ok(answer);
        }
    }
    Ok(replay(context, &log, 0, v2::Store::default())?.0)
}

/// Also says whether the log names the snapshot at `start`.
fn replay(
    context: &Context,
    log: &[(u64, PathBuf)],
    start: u64,
    mut store: v2::Store,
) -> Result<(Answer, bool)> {
    let snapshot_has_v2_keys = store.content().next().is_some();
    let now = i64::try_from(jiff::Timestamp::now().as_nanosecond()).unwrap_or(i64::MAX);
    let (mut is_named, mut last_request, mut last_entry) = (false, 0, 0);
    let first = log.iter().rposition(|(index, _)| *index <= start).unwrap_or(0);
    for (_, path) in log.iter().skip(first) {
        context.check()?;
        for record in wal::records(path)? {
            match record.kind {
                Record::SNAPSHOT => {
                    is_named |=
                        SnapshotMarker::decode(&*record.data).is_ok_and(|marker| marker.index == start);
                }
                Record::ENTRY => {
                    let entry = Entry::decode(&*record.data)
                        .ok()
                        .filter(|entry| entry.kind == 0 && entry.index > start);
                    let Some((index, request)) =
                        entry.and_then(|entry| Some((entry.index, v2::Request::in_entry(&entry.data)?)))
                    else {
                        continue;
                    };
                    last_entry = index;
                    if !request.is_membership() {
                        last_request = index;
                        store.apply(&request, now);
                    }
                }
                _ => {}
            }
        }
    }
    let answer = Answer {
        snapshot_index: Some(start),
        v2_keys: Some(store.content().take(KEYS_SHOWN).collect()),
        snapshot_has_v2_keys: Some(snapshot_has_v2_keys),
        last_v2_request: Some(last_request),
        last_v2_entry: Some(last_entry),
        ..Answer::default()
    };
    Ok((answer, is_named))
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::v2::{Request, Store};
    use super::wal::Second;

    fn request(method: &str, path: &str) -> Request {
        Request { method: method.into(), path: path.into(), ..Request::default() }
    }

    #[test]
    fn a_request_is_found_bare_or_in_its_envelope_and_a_v3_one_is_not() {
        let bare = request("QGET", "/1").encode_to_vec();
        let wrapped = Second { data: Some(bare.clone()) }.encode_to_vec();
        for data in [bare, wrapped] {
            assert_eq!(Request::in_entry(&data).unwrap().method, "QGET");
        }
        // Field 4 is a put.
        assert!(Request::in_entry(&[0x22, 3, 0x0a, 1, b'k']).is_none());
        assert!(request("PUT", "/0/members/ab12/attributes").is_membership());
        assert!(!request("PUT", "/1/version").is_membership());
    }

    #[test]
    fn the_store_is_the_snapshot_and_the_requests_after_it() {
        let node = |path: &str, children: &str| format!(r#"{{"Path":"{path}","Children":{children}}}"#);
        let keys = node("/1", &format!(r#"{{"old":{}}}"#, node("/1/old", "null")));
        let root = node("/", &format!(r#"{{"0":{},"1":{keys}}}"#, node("/0", "{}")));
        let mut store = Store::parse(format!(r#"{{"Root":{root}}}"#).as_bytes()).unwrap();
        assert_eq!(store.content().collect::<Vec<_>>(), ["/old"]);

        for request in [
            request("DELETE", "/1/old"),
            request("PUT", "/1/_hidden"),
            request("PUT", "/1/emptied/key"),
            request("DELETE", "/1/emptied/key"),
            request("PUT", "/1/tree/key"),
            Request { recursive: true, ..request("DELETE", "/1/tree") },
            Request { expiration: 5, ..request("PUT", "/1/expired") },
            Request { previous_exists: Some(true), ..request("PUT", "/1/absent") },
            request("PUT", "/2/users/root"),
        ] {
            store.apply(&request, 10);
        }
        assert_eq!(store.content().collect::<Vec<_>>(), ["/_hidden", "/emptied", "user root"]);
    }
}
