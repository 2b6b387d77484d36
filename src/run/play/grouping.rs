//! Sorts a play's hosts, and parts them into batches and groups.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::join_all;
use indexmap::IndexMap;

use super::rollout::Rollout;
use crate::expr::{Term, invalid};
use crate::graph::Share;
use crate::run::halt::{Flow, Halt};
use crate::run::walk::Walker;
use crate::value::{self, Secret, Unknown, Value};

/// Each host's value of a `by` or a `per`. Empty if the play has none.
pub type Keys = HashMap<Arc<str>, String>;

type Failed = Vec<(Arc<str>, Halt)>;

/// Rack 1 and rack "1" are the same, however each inventory file wrote it.
pub fn group_key(value: &Value) -> Result<String, String> {
    if value.is_none() { Err("a host's key cannot be none".into()) } else { Ok(value.to_string()) }
}

impl Walker {
    /// The hosts by their keys, and apart from them those whose key could not be had.
    pub(super) async fn ordered(
        &mut self,
        hosts: Vec<Arc<str>>,
        key: &'static Term,
        rollout: &Rollout,
    ) -> Flow<(Vec<Arc<str>>, Failed)> {
        let cx = &rollout.context;
        let keys = join_all(
            hosts.iter().map(|host| async { Self::new(&rollout.run, host, None).value(key, cx).await }),
        )
        .await;
        let (mut sorted, mut failed) = (Vec::<(Value, Arc<str>)>::new(), Vec::new());
        let known = keys.iter().flatten().all(|key| !Unknown::is(key));
        let is_secret = keys.iter().flatten().any(|key| Secret::of(key).is_some());
        for (host, own) in hosts.into_iter().zip(keys) {
            let own = match own {
                Ok(own) => Secret::opened(&own).clone(),
                Err(halt) => {
                    failed.push((host, halt));
                    continue;
                }
            };
            // Insertion, because a comparison can fail and the library's sort may panic on that.
            let mut problem = None;
            let place = sorted.partition_point(|(other, _)| {
                !known
                    || value::compare(other, &own)
                        .map_err(|why| problem = Some(why))
                        .is_ok_and(std::cmp::Ordering::is_le)
            });
            if let Some(why) = problem {
                let why = if is_secret { "the reason is withheld because it uses a secret" } else { &why };
                return self
                    .compute(&key.span, cx, |_| {
                        Err(invalid(format!("cannot order {host} among the others: {why}"), &key.span))
                    })
                    .await;
            }
            sorted.insert(place, (own, host));
        }
        Ok((sorted.into_iter().map(|(_, host)| host).collect(), failed))
    }
}

impl Rollout {
    /// Moves the hosts whose key could not be had to `failed`.
    pub(super) async fn group_keys(
        &self,
        key: Option<&'static Term>,
        hosts: &mut Vec<Arc<str>>,
        failed: &mut Failed,
    ) -> Keys {
        let (Some(key), mut keys) = (key, Keys::new()) else { return Keys::new() };
        let read =
            async |host| Walker::new(&self.run, host, None).setting(key, &self.context, group_key).await;
        for (host, own) in hosts.iter().zip(join_all(hosts.iter().map(read)).await) {
            match own {
                Ok(own) => _ = keys.insert(Arc::clone(host), own.unwrap_or_default()),
                Err(halt) => failed.push((Arc::clone(host), halt)),
            }
        }
        hosts.retain(|host| keys.contains_key(host));
        keys
    }

    /// Those that an earlier attempt began stay as they were.
    pub(super) fn batches(&self, hosts: &[Arc<str>], sizes: &[Share], keys: &Keys) -> Vec<Vec<Arc<str>>> {
        let (mut batches, mut rest) = (Vec::new(), hosts.to_vec());
        while let Some(batch) = self.take_listed(&format!("batch{}", batches.len() + 1), &mut rest) {
            batches.push(batch);
        }
        if !keys.is_empty() {
            let mut groups = IndexMap::<_, Vec<_>>::new();
            for host in rest {
                groups.entry(keys.get(&host)).or_default().push(host);
            }
            batches.extend(groups.into_values());
            return batches;
        }
        let mut rest = rest.as_slice();
        while !rest.is_empty() {
            let size = sizes.get(batches.len()).or(sizes.last()).map_or(1, |size| size.of(hosts.len()));
            let (batch, later) = rest.split_at(size.clamp(1, rest.len()));
            batches.push(batch.to_vec());
            rest = later;
        }
        batches
    }
}
