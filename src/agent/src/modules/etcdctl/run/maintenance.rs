//! Leadership, alarms, defragmentation and downgrades.

use std::time::Duration;

use etcd_client::{AlarmAction, AlarmMember, AlarmOptions, AlarmType, Client, DowngradeOptions};

use super::net::Endpoint;
use super::status::{self, State};
use super::{hex_id, membership, within};
use crate::host::{Done, OrFail, Result};
use crate::modules::etcdctl::{Alarm, Answer, Member};

pub async fn move_leader(endpoint: &Endpoint<'_>, wanted: Option<&str>, dry: bool) -> Result<Done<Answer>> {
    let (state, client) = State::of(endpoint).await?;
    let led_by = |id: &str| Answer { leader: Some(id.to_owned()), ..Answer::default() };
    let mut client = client.ok_or("it serves only the v2 API")?;
    let members = membership::list(endpoint, Some(&mut client)).await?;
    let leader =
        members.iter().find(|member| member.id == state.leader).ok_or("the cluster has no leader")?;
    let next_leader = match wanted {
        Some(wanted) => membership::require(&members, wanted)?,
        None if leader.id == state.id => choose_next_leader(endpoint, &members, leader).await?,
        None => leader,
    };
    if next_leader.id == leader.id {
        return Ok(Done::unchanged(led_by(&leader.id)));
    }
    if next_leader.is_learner {
        return Err(format!(
            "{} is a learner, and cannot lead; promote it first",
            membership::label(next_leader)
        )
        .into());
    }
    // Only the leader accepts the request.
    let at_leader =
        if leader.id == state.id { endpoint.clone() } else { endpoint.sibling(&leader.client_urls)? };
    let (State { version, .. }, client) = State::of(&at_leader).await?;
    let mut client = client.filter(|_| status::minor(&version) >= (3, 3)).ok_or_else(|| {
        format!("moving the leader needs etcd 3.3, and it runs {version}; from 3.1 it hands over when it is stopped")
    })?;
    if !dry {
        client.move_leader(membership::number(next_leader)?).await?;
    }
    Ok(Done::new(true, led_by(&next_leader.id)))
}

/// Of the other voters that answer, one with the newest version, since it will not be restarted next.
async fn choose_next_leader<'a>(
    endpoint: &Endpoint<'_>,
    members: &'a [Member],
    leader: &Member,
) -> Result<&'a Member> {
    let mut candidates = Vec::new();
    for member in members.iter().filter(|member| member.id != leader.id && !member.is_learner) {
        let ask = async { State::of(&endpoint.sibling(&member.client_urls)?).await };
        if let Ok((state, _)) = within(Duration::from_secs(3), ask).await {
            candidates.push(((status::minor(&state.version), state.applied_index), member));
        }
    }
    let best = candidates.into_iter().max_by_key(|(rank, _)| *rank);
    best.map(|(_, member)| member).ok_or("no other voter answers, so none can take over".into())
}

async fn alarm_list(client: &mut Client) -> Result<Vec<AlarmMember>> {
    Ok(client.alarm(AlarmAction::Get, AlarmType::None, None).await?.alarms().to_vec())
}

fn convert(raised: &AlarmMember) -> Alarm {
    Alarm { member: hex_id(raised.member_id()), alarm: raised.alarm().as_str_name().to_owned() }
}

pub async fn raised(client: &mut Client) -> Result<Vec<Alarm>> {
    Ok(alarm_list(client).await?.iter().map(convert).collect())
}

pub async fn alarms(endpoint: &Endpoint<'_>) -> Result<Answer> {
    Ok(Answer { alarms: Some(raised(&mut endpoint.client().await?).await?), ..Answer::default() })
}

pub async fn disarm(endpoint: &Endpoint<'_>, dry: bool) -> Result<Done<Answer>> {
    let mut client = endpoint.client().await?;
    let alarms = alarm_list(&mut client).await?;
    for raised in alarms.iter().filter(|_| !dry) {
        let mut options = AlarmOptions::new();
        options.with_member(raised.member_id());
        client.alarm(AlarmAction::Deactivate, raised.alarm(), Some(options)).await?;
    }
    let answer = Answer { alarms: Some(alarms.iter().map(convert).collect()), ..Answer::default() };
    Ok(Done::new(!alarms.is_empty(), answer))
}

/// A change is a file that got smaller. Only a dry run goes by the bytes that the member says it uses:
/// that figure can count compacted history until the next write, and a full member takes no writes.
pub async fn defrag(endpoint: &Endpoint<'_>, dry: bool) -> Result<Done<Answer>> {
    /// Even a fresh file has a few free pages.
    const SLACK_BYTES: i64 = 64 << 10;

    let mut client = endpoint.client().await?;
    let before = client.status().await?;
    let shrinks_to = |size: i64| before.db_size().saturating_sub(size) > SLACK_BYTES;
    if dry {
        return Ok(Done::unknown(shrinks_to(before.raft_used_db_size())));
    }
    client.defragment().await?;
    let after = client.status().await.or_fail("no status after defragmenting")?.db_size();
    Ok(Done::new(shrinks_to(after), Answer { db_size: Some(after), ..Answer::default() }))
}

/// etcd ends the downgrade by itself, once every member runs `target`.
pub async fn downgrade(endpoint: &Endpoint<'_>, target: &str, dry: bool) -> Result<Done<Answer>> {
    let (state, client) = State::of(endpoint).await?;
    let reached = [state.downgrade_target.as_deref().unwrap_or_default(), &state.cluster_version];
    if reached.iter().any(|version| status::minor(version) == status::minor(target)) {
        return Ok(Done::unchanged(Answer::default()));
    }
    // 3.5 accepts the request, and then never lowers its version.
    let client = client.filter(|_| status::minor(&state.cluster_version) >= (3, 6)).ok_or_else(|| {
        format!("a downgrade needs a cluster at 3.6 or later, and this one is at {}", state.cluster_version)
    })?;
    let mut client = client.maintenance_client();
    client.downgrade(DowngradeOptions::Validate(target.into())).await?;
    if !dry {
        client.downgrade(DowngradeOptions::Enable(target.into())).await?;
    }
    Ok(Done::new(true, Answer::default()))
}
