//! Reads, writes, deletes and compacts v3 keys.

use etcd_client::{CompactionOptions, DeleteOptions, GetOptions, GetResponse, KvClient, ResponseHeader};

use super::net::Endpoint;
use crate::host::{Context, Done, Failure, Result};
use crate::modules::etcdctl::Answer;
use crate::protocol::{Diff, MAX_FRAME_BYTES};

async fn connect(endpoint: &Endpoint<'_>) -> Result<KvClient> {
    Ok(endpoint.client().await?.kv_client().max_decoding_message_size(MAX_FRAME_BYTES / 2))
}

fn range(prefix: bool) -> GetOptions {
    if prefix { GetOptions::new().with_prefix() } else { GetOptions::new() }
}

fn entries(found: &GetResponse) -> impl Iterator<Item = (String, String)> {
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    found.kvs().iter().map(move |entry| (text(entry.key()), text(entry.value())))
}

fn at(header: Option<&ResponseHeader>) -> Answer {
    Answer { revision: header.map(ResponseHeader::revision), ..Answer::default() }
}

fn diff(key: &str, before: Option<&str>, after: Option<&str>) -> Diff {
    let lines = |value: Option<&str>| value.map(|value| format!("{value}\n")).unwrap_or_default();
    Diff { subject: format!("etcd key {key}"), before: lines(before), after: lines(after) }
}

pub async fn get(endpoint: &Endpoint<'_>, key: &str, prefix: bool) -> Result<Answer> {
    let found = connect(endpoint).await?.get(key, Some(range(prefix))).await?;
    Ok(Answer {
        exists: Some(found.count() > 0),
        count: Some(found.count()),
        value: entries(&found).find(|(name, _)| name == key).map(|(_, value)| value),
        entries: Some(entries(&found).collect()),
        ..at(found.header())
    })
}

pub async fn put(endpoint: &Endpoint<'_>, key: &str, value: &str, dry: bool) -> Result<Done<Answer>> {
    let mut client = connect(endpoint).await?;
    let found = client.get(key, None).await?;
    if found.kvs().iter().any(|entry| entry.value() == value.as_bytes()) {
        return Ok(Done::unchanged(at(found.header())));
    }
    let answer = if dry { at(found.header()) } else { at(client.put(key, value, None).await?.header()) };
    let before = entries(&found).next().map(|(_, value)| value);
    Ok(Done::new(true, answer).with_diffs([diff(key, before.as_deref(), Some(value))]))
}

pub async fn delete(
    context: &Context<'_>,
    endpoint: &Endpoint<'_>,
    key: &str,
    prefix: bool,
) -> Result<Done<Answer>> {
    /// Enough to see what is going, without reading a whole store.
    const SHOWN: i64 = 100;

    if key.is_empty() {
        return Err("`key` is empty, which as a prefix would delete every key".into());
    }
    let mut client = connect(endpoint).await?;
    let options =
        if context.diff { range(prefix).with_limit(SHOWN) } else { range(prefix).with_count_only() };
    let found = client.get(key, Some(options)).await?;
    let answer = if context.dry || found.count() == 0 {
        Answer { count: Some(found.count()), ..at(found.header()) }
    } else {
        let deleted = client.delete(key, prefix.then(|| DeleteOptions::new().with_prefix())).await?;
        Answer { count: Some(deleted.deleted()), ..at(deleted.header()) }
    };
    let diffs = entries(&found).map(|(key, value)| diff(&key, Some(&value), None));
    Ok(Done::new(answer.count != Some(0), answer).with_diffs(diffs))
}

pub async fn compact(endpoint: &Endpoint<'_>, revision: Option<i64>, dry: bool) -> Result<Done<Answer>> {
    let mut client = connect(endpoint).await?;
    let probe = |revision| Some(GetOptions::new().with_count_only().with_revision(revision));
    let current = client.get("compact", probe(0)).await?.header().map_or(0, ResponseHeader::revision);
    let revision = revision.unwrap_or(current);
    if !(1..=current).contains(&revision) {
        return Err(format!("`revision` must be from 1 to the current {current}, not {revision}").into());
    }
    // There is history to drop exactly if the revision before can still be read.
    let has_history = match client.get("compact", probe(revision - 1)).await.map_err(Failure::from) {
        Err(failure) if failure.message.contains("has been compacted") => false,
        read => read.map(|_| revision > 1)?,
    };
    if has_history && !dry {
        client.compact(revision, Some(CompactionOptions::new().with_physical())).await?;
    }
    Ok(Done::new(has_history, Answer { revision: Some(revision), ..Answer::default() }))
}
