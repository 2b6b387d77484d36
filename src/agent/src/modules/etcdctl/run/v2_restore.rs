//! Writes the keys of a `v2-save` file to a cluster. A key that is there already stays as it is.

use std::fs;
use std::path::Path;

use hyper::{Method, StatusCode};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::net::Endpoint;
use super::v2;
use crate::host::{Done, OrFail, Result};
use crate::modules::etcdctl::Answer;

#[derive(Deserialize)]
struct Root {
    /// etcd leaves an empty list out.
    #[serde(default)]
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    key: String,
    /// A directory has none.
    value: Option<String>,
    /// The seconds that it had left.
    ttl: Option<i64>,
    #[serde(default)]
    nodes: Vec<Node>,
}

pub async fn restore(endpoint: &Endpoint<'_>, path: &Path, dry: bool) -> Result<Done<Answer>> {
    let saved = fs::read(path).or_cannot("read", path)?;
    let root: Root = serde_json::from_slice(&saved)
        .or_fail(format_args!("{} is not a list of v2 keys", path.display()))?;
    if endpoint.get("/v2/keys/").await?.status == StatusCode::NOT_FOUND {
        return Err("it does not serve the v2 API; start it with enable-v2=true".into());
    }
    let (mut changed, mut count) = (false, 0);
    // A directory comes before what it holds, or it would be created without its lifetime.
    let mut pending: Vec<_> = root.nodes.iter().rev().collect();
    while let Some(node) = pending.pop() {
        if create(endpoint, node, dry).await? {
            changed = true;
            count += i64::from(node.value.is_some());
        }
        pending.extend(node.nodes.iter().rev());
    }
    Ok(Done::new(changed, Answer { count: Some(count), ..Answer::default() }))
}

/// Whether the node was missing.
async fn create(endpoint: &Endpoint<'_>, node: &Node, dry: bool) -> Result<bool> {
    let encode = |text| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    let segments: Vec<_> = node.key.trim_start_matches('/').split('/').map(encode).collect();
    let path = format!("/v2/keys/{}", segments.join("/"));
    if dry {
        return Ok(endpoint.get(&path).await?.status == StatusCode::NOT_FOUND);
    }
    let content = node.value.as_deref().map_or("dir=true".into(), |value| format!("value={}", encode(value)));
    let lifetime = node.ttl.map(|seconds| format!("&ttl={}", seconds.max(1))).unwrap_or_default();
    let page = endpoint.send(Method::PUT, &path, format!("prevExist=false&{content}{lifetime}")).await?;
    if page.status == StatusCode::PRECONDITION_FAILED {
        return Ok(false);
    }
    v2::parse(&page, &path).map(|_| true)
}
