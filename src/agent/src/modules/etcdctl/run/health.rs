//! Whether a member, or the whole cluster, is fit to serve. Ill health is an answer, not a failure.

use std::time::{Duration, Instant};

use etcd_client::GetOptions;
use futures_util::future::join_all;

use super::net::{self, Endpoint};
use super::status::{self, State};
use super::{maintenance, membership, v2, within};
use crate::host::{Failure, Result};
use crate::modules::etcdctl::{Answer, Args, Member};

const PAUSE: Duration = Duration::from_millis(50);

#[derive(Clone, Default)]
struct MemberCheck {
    state: State,
    members: Vec<Member>,
    /// Empty if the member is healthy.
    fault: String,
}

pub async fn check(endpoint: &Endpoint<'_>, args: &Args) -> Answer {
    let start = Instant::now();
    loop {
        let mut check = examine(endpoint, args, args.cluster).await;
        if !check.members.is_empty() {
            examine_cluster(endpoint, args, &mut check).await;
        }
        let agreed = &check.state.cluster_version;
        if let Some(wanted) = &args.cluster_version
            && check.fault.is_empty()
            && status::minor(wanted) != status::minor(agreed)
        {
            check.fault = format!("the cluster version is `{agreed}`, not {wanted}");
        }
        if check.fault.is_empty() || start.elapsed() >= args.wait.0 {
            return Answer {
                healthy: Some(check.fault.is_empty()),
                reason: Some(check.fault),
                members: args.cluster.then_some(check.members),
                ..check.state.answer(endpoint)
            };
        }
        // Quick at first, when a restart is about to finish; then gentler on an ailing member.
        tokio::time::sleep((start.elapsed() / 10).clamp(PAUSE, PAUSE * 4)).await;
    }
}

async fn examine(endpoint: &Endpoint<'_>, args: &Args, list_members: bool) -> MemberCheck {
    let mut check = MemberCheck::default();
    if let Err(failure) = within(args.timeout(), probe(endpoint, args, &mut check, list_members)).await {
        check.fault = format!("{}: {failure}", endpoint.url);
    }
    check
}

async fn probe(
    endpoint: &Endpoint<'_>,
    args: &Args,
    check: &mut MemberCheck,
    list_members: bool,
) -> Result<()> {
    let mut client = check.state.learn(endpoint).await?;
    if list_members {
        check.members = membership::list(endpoint, client.as_mut()).await?;
    }
    let Some(mut client) = client else { return v2::check_quorum(endpoint).await };
    if check.state.leader.is_empty() {
        return Err("it has no leader".into());
    }
    // A learner serves nothing that needs a quorum.
    if check.state.is_learner {
        return Ok(());
    }
    // etcd checks permissions and corruption after it has confirmed the read with a quorum, so a refusal will do.
    let is_refusal = |message: &str| net::is_refusal(message) || message.contains("corrupt cluster");
    match client.get("health", Some(GetOptions::new().with_count_only())).await.map_err(Failure::from) {
        Err(failure) if !is_refusal(&failure.message) => return Err(failure),
        _ => {}
    }
    match maintenance::raised(&mut client).await?.iter().find(|it| !args.ignore_alarms.contains(&it.alarm)) {
        Some(raised) => Err(format!("member {} has raised the alarm {}", raised.member, raised.alarm).into()),
        None => Ok(()),
    }
}

/// Asks all the other members at once, and makes `own` speak for the cluster.
async fn examine_cluster(endpoint: &Endpoint<'_>, args: &Args, own: &mut MemberCheck) {
    let checks = join_all(own.members.iter().map(|member| async {
        if member.id == own.state.id {
            return own.clone();
        }
        match endpoint.sibling(&member.client_urls) {
            Ok(sibling) => examine(&sibling, args, false).await,
            Err(failure) => MemberCheck { fault: failure.message, ..MemberCheck::default() },
        }
    }))
    .await;
    let mut faults = Vec::new();
    for (member, MemberCheck { state, mut fault, .. }) in own.members.iter_mut().zip(checks) {
        if fault.is_empty() && (state.id != member.id || state.cluster_id != own.state.cluster_id) {
            fault = format!("its client URL leads to member {} of cluster {}", state.id, state.cluster_id);
        } else if fault.is_empty() && own.fault.is_empty() && state.leader != own.state.leader {
            fault = format!("it follows {}, not {}", state.leader, own.state.leader);
        }
        if !fault.is_empty() {
            faults.push(format!("{} ({fault})", membership::label(member)));
        }
        member.healthy = Some(fault.is_empty());
        member.reason = Some(fault);
        member.version = Some(state.version);
        member.applied_index = Some(state.applied_index);
    }
    if !faults.is_empty() {
        own.fault = faults.join("; ");
    }
}
