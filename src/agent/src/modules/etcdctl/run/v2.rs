//! The v2 API, which is plain HTTP and JSON.

use hyper::StatusCode;
use serde_json::Value;

use super::net::{Endpoint, Page};
use super::status::State;
use crate::host::{OrFail, Result};
use crate::modules::etcdctl::Member;

/// A key that nobody is likely to have, so that reading it costs nothing.
const QUORUM_READ: &str = "/v2/keys/health?quorum=true";

pub async fn json(endpoint: &Endpoint<'_>, path: &str) -> Result<Value> {
    parse(&endpoint.get(path).await?, path)
}

pub fn parse(page: &Page, path: &str) -> Result<Value> {
    if !page.status.is_success() {
        let said: String = String::from_utf8_lossy(&page.body).trim().chars().take(200).collect();
        return Err(format!("{path} answered {}: {said}", page.status).into());
    }
    serde_json::from_slice(&page.body).or_fail(format_args!("{path} did not answer in JSON"))
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Fills in who the member is and whom it follows.
pub async fn identify(endpoint: &Endpoint<'_>, state: &mut State) -> Result<()> {
    let about = json(endpoint, "/v2/stats/self").await?;
    state.api = 2;
    state.id = text(&about["id"]);
    state.leader = text(&about["leaderInfo"]["leader"]);
    let headers = endpoint.get("/v2/keys/").await?.headers;
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    header("x-etcd-cluster-id").clone_into(&mut state.cluster_id);
    state.applied_index = header("x-raft-index").parse().unwrap_or(0);
    state.raft_term = header("x-raft-term").parse().unwrap_or(0);
    Ok(())
}

/// Fails unless the member can get a request through raft.
pub async fn check_quorum(endpoint: &Endpoint<'_>) -> Result<()> {
    let page = endpoint.get("/health").await?;
    if page.status != StatusCode::NOT_FOUND {
        let health = &parse(&page, "/health")?["health"];
        return if health == "true" || health == true { Ok(()) } else { Err("/health says false".into()) };
    }
    // Early 2.0 has no /health. Error 100, "key not found", is an answer too.
    let page = endpoint.get(QUORUM_READ).await?;
    let missing = serde_json::from_slice::<Value>(&page.body).is_ok_and(|body| body["errorCode"] == 100);
    if missing { Ok(()) } else { parse(&page, QUORUM_READ).map(drop) }
}

pub async fn members(endpoint: &Endpoint<'_>) -> Result<Vec<Member>> {
    let list = json(endpoint, "/v2/members").await?;
    let urls = |urls: &Value| urls.as_array().into_iter().flatten().map(text).collect();
    let describe = |member: &Value| Member {
        id: text(&member["id"]),
        name: text(&member["name"]),
        peer_urls: urls(&member["peerURLs"]),
        client_urls: urls(&member["clientURLs"]),
        ..Member::default()
    };
    Ok(list["members"].as_array().into_iter().flatten().map(describe).collect())
}

/// `None` if the API is off. A store that is locked against us is in use, so it counts.
pub async fn has_keys(endpoint: &Endpoint<'_>) -> Result<Option<bool>> {
    let page = endpoint.get("/v2/keys/").await?;
    Ok(match page.status {
        StatusCode::NOT_FOUND => None,
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Some(true),
        _ => Some(
            parse(&page, "/v2/keys/")?["node"]["nodes"].as_array().is_some_and(|nodes| !nodes.is_empty()),
        ),
    })
}

pub fn count_keys(node: &Value) -> i64 {
    let below: i64 = node["nodes"].as_array().into_iter().flatten().map(count_keys).sum();
    below + i64::from(node["value"].is_string())
}
