//! The v2 store that a snapshot and the requests after it leave, as far as its paths go.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;
use serde::Deserialize;

use super::wal::Second;
use crate::host::{OrFail, Result};

const METHODS: [&[u8]; 6] = [b"PUT", b"POST", b"DELETE", b"QGET", b"SYNC", b"GET"];

#[derive(Message)]
pub struct Request {
    #[prost(string, tag = "2")]
    pub method: String,
    #[prost(string, tag = "3")]
    pub path: String,
    #[prost(string, tag = "6")]
    pub previous_value: String,
    #[prost(uint64, tag = "7")]
    pub previous_index: u64,
    #[prost(bool, optional, tag = "8")]
    pub previous_exists: Option<bool>,
    /// In nanoseconds since 1970, or 0.
    #[prost(int64, tag = "9")]
    pub expiration: i64,
    #[prost(bool, tag = "12")]
    pub recursive: bool,
}

impl Request {
    /// An entry is a bare request, whose second field is its method, or an envelope with one there.
    pub fn in_entry(data: &[u8]) -> Option<Self> {
        let second = Second::decode(data).ok()?.data?;
        Self::decode(if METHODS.contains(&&*second) { data } else { &second }).ok()
    }

    /// etcd's own, which 3.6 still understands.
    pub fn is_membership(&self) -> bool {
        self.method == "PUT"
            && (self.path == "/0/version"
                || self.path.starts_with("/0/members/") && self.path.ends_with("/attributes"))
    }
}

#[derive(Deserialize)]
struct Saved {
    #[serde(rename = "Root")]
    root: Node,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Node {
    path: String,
    children: Option<BTreeMap<String, Node>>,
}

#[derive(Default)]
pub struct Store(BTreeSet<String>);

impl Store {
    pub fn parse(json: &[u8]) -> Result<Self> {
        let saved: Saved = serde_json::from_slice(json).or_fail("cannot parse the v2 store")?;
        let (mut store, mut pending) = (Self::default(), vec![saved.root]);
        while let Some(node) = pending.pop() {
            store.0.insert(node.path);
            pending.extend(node.children.unwrap_or_default().into_values());
        }
        Ok(store)
    }

    /// A conditional delete is taken to have succeeded. The next snapshot shows whether it did.
    pub fn apply(&mut self, request: &Request, now: i64) {
        let path = request.path.trim_end_matches('/');
        let only_updates = request.previous_exists == Some(true)
            || request.previous_index != 0
            || !request.previous_value.is_empty();
        let has_expired = (1..now).contains(&request.expiration);
        match &*request.method {
            "PUT" | "POST" if !only_updates => {
                let parents = path.match_indices('/').map(|(end, _)| path[..end].to_owned());
                self.0.extend(parents.chain([path.into()]));
                if has_expired && request.method == "PUT" {
                    self.0.remove(path);
                }
            }
            "DELETE" => {
                let below: Vec<_> = self.0.range(format!("{path}/")..format!("{path}0")).cloned().collect();
                if below.is_empty() || request.recursive {
                    for gone in below.iter().map(String::as_str).chain([path]) {
                        self.0.remove(gone);
                    }
                }
            }
            _ => {}
        }
    }

    /// What clients put there: the top of the keys as they know it, and the users and roles.
    pub fn content(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(|path| match path.split('/').collect::<Vec<_>>()[..] {
            ["", "1", key] => Some(format!("/{key}")),
            ["", "2", kind, name] => Some(format!("{} {name}", kind.trim_end_matches('s'))),
            _ => None,
        })
    }
}
