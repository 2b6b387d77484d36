//! Runs an action under its deadline.

mod config;
mod election;
mod health;
mod keys;
mod maintenance;
mod membership;
mod net;
mod releases;
mod save;
mod status;
mod store;
mod v2;
mod v2_restore;

use std::time::Duration;

use super::{Action, Answer, Args};
use crate::host::net::Waiter;
use crate::host::{Context, Done, Result, Run};
use net::Endpoint;

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Answer>> {
        match self.action {
            Action::Unit => return Ok(Done::unchanged(config::locate(context, &self))),
            Action::Config => return config::describe(context, &self).map(Done::unchanged),
            Action::Configure => return config::configure(context, &self),
            Action::Validate => return config::validate(context, &self).map(Done::unchanged),
            Action::Store => {
                return store::describe(context, &config::current(context, &self)?).map(Done::unchanged);
            }
            Action::Releases => {
                let versions = required(self.versions.as_ref(), "versions")?;
                return releases::newest(context, required(self.url.as_ref(), "url")?, versions)
                    .map(Done::unchanged);
            }
            Action::SnapshotVerify => {
                return save::verify(context, required(self.path.as_ref(), "path")?).map(Done::unchanged);
            }
            _ => {}
        }
        let endpoint = Endpoint::new(context, &config::access(context, &self)?, &self)?;
        Waiter::new(context)?.finish(Duration::MAX, self.perform(context, &endpoint))
    }
}

impl Args {
    fn timeout(&self) -> Duration {
        let seconds = match self.action {
            Action::Health => 3,
            Action::Defrag | Action::Compact | Action::SnapshotSave | Action::V2Save | Action::V2Restore => {
                600
            }
            _ => 15,
        };
        self.timeout.map_or(Duration::from_secs(seconds), |timeout| timeout.0)
    }

    async fn perform(&self, context: &Context<'_>, endpoint: &Endpoint<'_>) -> Result<Done<Answer>> {
        if self.action == Action::Health {
            return Ok(Done::unchanged(health::check(endpoint, self).await));
        }
        let attempts =
            election::retry_during_election(self.action, self.timeout(), || self.act(context, endpoint));
        within(self.timeout(), attempts).await.map_err(|mut failure| {
            failure.message = format!("etcd at {}: {}", endpoint.url, failure.message);
            failure
        })
    }

    async fn act(&self, context: &Context<'_>, endpoint: &Endpoint<'_>) -> Result<Done<Answer>> {
        let dry = context.dry;
        let key = || required(self.key.as_deref(), "key");
        let member = || required(self.member.as_deref(), "member");
        let path = || required(self.path.as_deref(), "path");
        match self.action {
            Action::Status => status::describe(endpoint).await.map(Done::unchanged),
            Action::Members => membership::describe(endpoint).await.map(Done::unchanged),
            Action::Add => {
                membership::add(endpoint, required(self.peer_urls.as_ref(), "peer_urls")?, self.learner, dry)
                    .await
            }
            Action::Remove => membership::remove(endpoint, member()?, dry).await,
            Action::Promote => membership::promote(endpoint, member()?, dry).await,
            Action::MoveLeader => maintenance::move_leader(endpoint, self.member.as_deref(), dry).await,
            Action::Alarms => maintenance::alarms(endpoint).await.map(Done::unchanged),
            Action::Disarm => maintenance::disarm(endpoint, dry).await,
            Action::Defrag => maintenance::defrag(endpoint, dry).await,
            Action::Compact => keys::compact(endpoint, self.revision, dry).await,
            Action::Downgrade => {
                let target = required(self.cluster_version.as_deref(), "cluster_version")?;
                maintenance::downgrade(endpoint, target, dry).await
            }
            Action::Get => keys::get(endpoint, key()?, self.prefix).await.map(Done::unchanged),
            Action::Put => keys::put(endpoint, key()?, required(self.value.as_ref(), "value")?, dry).await,
            Action::Delete => keys::delete(context, endpoint, key()?, self.prefix).await,
            Action::SnapshotSave => save::snapshot(context, endpoint, path()?).await,
            Action::V2Save => save::v2_keys(context, endpoint, path()?).await,
            Action::V2Restore => v2_restore::restore(endpoint, path()?, dry).await,
            _ => Err(format!("`{}` is not a request to one member", self.action).into()),
        }
    }
}

fn required<T>(value: Option<T>, name: &str) -> Result<T> {
    value.ok_or_else(|| format!("this action needs `{name}`").into())
}

fn within<T>(limit: Duration, work: impl Future<Output = Result<T>>) -> impl Future<Output = Result<T>> {
    // Boxed, since the gRPC futures are large.
    let limited = tokio::time::timeout(limit, Box::pin(work));
    async move { limited.await.unwrap_or_else(|_| Err(format!("no answer within {limit:?}").into())) }
}

/// As etcd prints IDs. Zero stands for nobody.
fn hex_id(id: u64) -> String {
    if id == 0 { String::new() } else { format!("{id:x}") }
}
