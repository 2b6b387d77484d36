//! What a member says about itself.

use etcd_client::{Client, ResponseHeader};
use serde_json::Value;

use super::net::Endpoint;
use super::{hex_id, v2};
use crate::host::Result;
use crate::modules::etcdctl::Answer;

#[derive(Debug, Clone, Default)]
pub struct State {
    pub api: u32,
    pub id: String,
    pub cluster_id: String,
    pub leader: String,
    pub is_learner: bool,
    pub version: String,
    pub cluster_version: String,
    pub applied_index: u64,
    pub raft_term: u64,
    pub revision: i64,
    pub db_size: i64,
    pub db_size_in_use: Option<i64>,
    pub storage_version: Option<String>,
    pub downgrade_target: Option<String>,
}

impl State {
    /// The client is `None` if the member serves only the v2 API.
    pub async fn of(endpoint: &Endpoint<'_>) -> Result<(Self, Option<Client>)> {
        let mut state = Self::default();
        let client = state.learn(endpoint).await?;
        Ok((state, client))
    }

    /// Like [`Self::of`], but keeps what it had learnt before a failure.
    pub async fn learn(&mut self, endpoint: &Endpoint<'_>) -> Result<Option<Client>> {
        match version_page(endpoint).await {
            Ok(versions) => (self.version, self.cluster_version) = versions,
            // With `listen-client-http-urls`, the URL that a member advertises serves only gRPC.
            Err(failure) => return self.learn_by_v3(endpoint).await.map(Some).map_err(|_| failure),
        }
        // A 3.0 member turns v3 on only once the whole cluster has left 2.3.
        if minor(&self.version).0 < 3 || minor(&self.cluster_version).0 == 2 {
            return v2::identify(endpoint, self).await.map(|()| None);
        }
        match self.learn_by_v3(endpoint).await {
            Ok(client) => Ok(Some(client)),
            // A v2 proxy passes /version on from a 3.x member. It says so by having no gRPC at all.
            // When it hangs up before the call is written, the error does not tell.
            Err(failure) if is_not_grpc(&failure.message) || endpoint.knows_only_http1().await => {
                v2::identify(endpoint, self).await.map(|()| None).map_err(|_| failure)
            }
            Err(failure) => Err(failure),
        }
    }

    async fn learn_by_v3(&mut self, endpoint: &Endpoint<'_>) -> Result<Client> {
        let mut client = endpoint.client().await?;
        let status = client.status().await?;
        let header = status.header();
        self.api = 3;
        status.version().clone_into(&mut self.version);
        self.id = hex_id(header.map_or(0, ResponseHeader::member_id));
        self.cluster_id = hex_id(header.map_or(0, ResponseHeader::cluster_id));
        self.revision = header.map_or(0, ResponseHeader::revision);
        self.leader = hex_id(status.leader());
        self.is_learner = status.is_learner();
        self.raft_term = status.raft_term();
        self.db_size = status.db_size();
        self.db_size_in_use = Some(status.raft_used_db_size()).filter(|size| *size > 0);
        self.storage_version = Some(status.storage_version().to_owned()).filter(|it| !it.is_empty());
        let downgrade = status.downgrade_info().filter(|downgrade| downgrade.enabled());
        self.downgrade_target = downgrade.map(|downgrade| downgrade.target_version().to_owned());
        // Up to 3.3 there is one index, the applied one. Later that field means committed.
        self.applied_index =
            if minor(&self.version) < (3, 4) { status.raft_index() } else { status.raft_applied_index() };
        Ok(client)
    }

    /// The fields that `health` and `status` share.
    pub fn answer(self, endpoint: &Endpoint) -> Answer {
        Answer {
            endpoint: Some(endpoint.url.clone()),
            api: Some(self.api),
            is_leader: Some(!self.id.is_empty() && self.id == self.leader),
            id: Some(self.id),
            cluster_id: Some(self.cluster_id),
            leader: Some(self.leader),
            is_learner: Some(self.is_learner),
            version: Some(self.version),
            cluster_version: Some(self.cluster_version),
            applied_index: Some(self.applied_index),
            ..Answer::default()
        }
    }
}

pub async fn describe(endpoint: &Endpoint<'_>) -> Result<Answer> {
    let (state, client) = State::of(endpoint).await?;
    let auth_enabled = match client {
        // A learner refuses every login.
        Some(_) if state.is_learner => None,
        Some(_) => Some(endpoint.auth_enabled().await?),
        None => Some(v2::json(endpoint, "/v2/auth/enable").await.is_ok_and(|auth| auth["enabled"] == true)),
    };
    // An endpoint that serves only gRPC has no v2 API.
    let v2_keys = if state.cluster_version.is_empty() && state.api == 3 {
        None
    } else {
        v2::has_keys(endpoint).await?
    };
    Ok(Answer {
        raft_term: Some(state.raft_term),
        revision: Some(state.revision),
        db_size: Some(state.db_size),
        db_size_in_use: state.db_size_in_use,
        storage_version: state.storage_version.clone(),
        downgrade_target: state.downgrade_target.clone(),
        auth_enabled,
        serves_v2: Some(v2_keys.is_some()),
        has_v2_keys: Some(v2_keys == Some(true)),
        ..state.answer(endpoint)
    })
}

async fn version_page(endpoint: &Endpoint<'_>) -> Result<(String, String)> {
    let page = endpoint.get("/version").await?;
    versions(&page.body)
        .ok_or_else(|| format!("/version answered {}, and not as etcd does", page.status).into())
}

/// The first two numbers of a version, or zeros.
pub fn minor(version: &str) -> (u32, u32) {
    let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}

/// The member's version and the cluster's. 2.0 has no cluster version, and answers in two older forms.
fn versions(body: &[u8]) -> Option<(String, String)> {
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    let plain = || str::from_utf8(body).ok()?.trim().strip_prefix("etcd ");
    let version = json["etcdserver"].as_str().or(json["releaseVersion"].as_str()).or_else(plain)?;
    let agreed = json["etcdcluster"].as_str().filter(|agreed| *agreed != "not_decided");
    Some((version.to_owned(), agreed.unwrap_or_default().to_owned()))
}

fn is_not_grpc(message: &str) -> bool {
    [
        "frame with invalid size",
        "http2 error",
        "protocol error",
        "grpc-status header missing",
        "NoApplicationProtocol",
    ]
    .iter()
    .any(|words| message.contains(words))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_form_of_the_version_page_is_read() {
        for (body, version, agreed) in [
            ("etcd 2.0.13\n", "2.0.13", ""),
            (r#"{"releaseVersion":"2.0.0","internalVersion":"2"}"#, "2.0.0", ""),
            (r#"{"etcdserver":"2.3.7","etcdcluster":"2.3.0"}"#, "2.3.7", "2.3.0"),
            (r#"{"etcdserver":"3.5.16","etcdcluster":"not_decided"}"#, "3.5.16", ""),
        ] {
            assert_eq!(super::versions(body.as_bytes()), Some((version.into(), agreed.into())));
        }
        assert_eq!(super::versions(b"<html>"), None);
    }
}
