//! Lists, adds, removes and promotes members.

use std::fmt::Write;

use etcd_client::{Client, MemberAddOptions};

use super::net::Endpoint;
use super::status::{self, State};
use super::{hex_id, v2};
use crate::host::net::names;
use crate::host::{Done, OrFail, Result};
use crate::modules::etcdctl::{Answer, Member};
use crate::protocol::Diff;

/// By name. Without a client, through the v2 API.
pub async fn list(endpoint: &Endpoint<'_>, client: Option<&mut Client>) -> Result<Vec<Member>> {
    let mut members: Vec<Member> = match client {
        Some(client) => client.member_list().await?.members().iter().map(convert).collect(),
        None => v2::members(endpoint).await?,
    };
    members.sort_by(|a, b| (&a.name, &a.id).cmp(&(&b.name, &b.id)));
    Ok(members)
}

fn convert(member: &etcd_client::Member) -> Member {
    Member {
        id: hex_id(member.id()),
        name: member.name().to_owned(),
        peer_urls: member.peer_urls().to_vec(),
        client_urls: member.client_urls().to_vec(),
        is_learner: member.is_learner(),
        ..Member::default()
    }
}

pub async fn describe(endpoint: &Endpoint<'_>) -> Result<Answer> {
    let (_, mut client) = State::of(endpoint).await?;
    let mut members = list(endpoint, client.as_mut()).await?;
    for member in &mut members {
        let source = member.peer_urls.iter().find_map(|url| names::source_address(endpoint.context, url));
        member.source_address = source.map(|address| address.to_string());
    }
    Ok(Answer { members: Some(members), ..Answer::default() })
}

pub async fn add(
    endpoint: &Endpoint<'_>,
    peer_urls: &[String],
    learner: bool,
    dry: bool,
) -> Result<Done<Answer>> {
    peer_urls.iter().try_for_each(|url| names::split(url).map(drop))?;
    let (state, client) = State::of(endpoint).await?;
    if learner && status::minor(&state.cluster_version) < (3, 4) {
        let version = state.cluster_version;
        return Err(format!(
            "learners need etcd 3.4, and this cluster is at {version}: it would add a voter"
        )
        .into());
    }
    let mut client = client.ok_or("it serves only the v2 API")?;
    let before = list(endpoint, Some(&mut client)).await?;
    if let Some(known) =
        before.iter().find(|member| member.peer_urls.iter().any(|url| peer_urls.contains(url)))
    {
        if !peer_urls.iter().all(|url| known.peer_urls.contains(url)) {
            return Err(format!("{} already has some of these peer URLs, but not all", label(known)).into());
        }
        return Ok(outcome(Some(&known.id), &before, &before));
    }
    let new = Member { peer_urls: peer_urls.to_vec(), is_learner: learner, ..Member::default() };
    let after: Vec<_> = before.iter().cloned().chain([new]).collect();
    if dry {
        return Ok(Done { result: None, ..outcome(None, &before, &after) });
    }
    let options = learner.then(|| MemberAddOptions::new().with_is_learner());
    let added = client.member_add(peer_urls, options).await?;
    Ok(outcome(added.member().map(|member| hex_id(member.id())).as_ref(), &before, &after))
}

pub async fn remove(endpoint: &Endpoint<'_>, wanted: &str, dry: bool) -> Result<Done<Answer>> {
    let mut client = endpoint.client().await?;
    let before = list(endpoint, Some(&mut client)).await?;
    let Some(member) = find(&before, wanted)? else { return Ok(outcome(None, &before, &before)) };
    let after: Vec<_> = before.iter().filter(|other| other.id != member.id).cloned().collect();
    if after.iter().all(|other| other.is_learner) {
        return Err(format!("{} is the last voter, and cannot be removed", label(member)).into());
    }
    if !dry {
        client.member_remove(number(member)?).await?;
    }
    Ok(outcome(Some(&member.id), &before, &after))
}

pub async fn promote(endpoint: &Endpoint<'_>, wanted: &str, dry: bool) -> Result<Done<Answer>> {
    let mut client = endpoint.client().await?;
    let before = list(endpoint, Some(&mut client)).await?;
    let member = require(&before, wanted)?;
    if member.is_learner && !dry {
        client.member_promote(number(member)?).await?;
    }
    let promoted =
        |other: &Member| Member { is_learner: other.is_learner && other.id != member.id, ..other.clone() };
    Ok(outcome(Some(&member.id), &before, &before.iter().map(promoted).collect::<Vec<_>>()))
}

fn find<'a>(members: &'a [Member], wanted: &str) -> Result<Option<&'a Member>> {
    if wanted.is_empty() {
        return Err("`member` is empty; give a name, an ID or a peer URL".into());
    }
    let mut found = members.iter().filter(|member| {
        member.name == wanted
            || member.id.eq_ignore_ascii_case(wanted.trim_start_matches('0'))
            || member.peer_urls.iter().any(|url| url == wanted)
    });
    match (found.next(), found.next()) {
        (Some(one), Some(other)) => {
            Err(format!("`{wanted}` names both {} and {}; give the ID", one.id, other.id).into())
        }
        (one, _) => Ok(one),
    }
}

pub fn require<'a>(members: &'a [Member], wanted: &str) -> Result<&'a Member> {
    find(members, wanted)?.ok_or_else(|| {
        let known: Vec<_> = members.iter().map(label).collect();
        format!("there is no member `{wanted}`; the members are {}", known.join(", ")).into()
    })
}

pub fn label(member: &Member) -> &str {
    if member.name.is_empty() { &member.id } else { &member.name }
}

pub fn number(member: &Member) -> Result<u64> {
    u64::from_str_radix(&member.id, 16).or_fail(format_args!("`{}` is not a member ID", member.id))
}

fn outcome(id: Option<&String>, before: &[Member], after: &[Member]) -> Done<Answer> {
    let table = |members: &[Member]| {
        members.iter().fold(String::new(), |mut text, member| {
            let name = if member.name.is_empty() { "(not started)" } else { &member.name };
            let role = if member.is_learner { "learner" } else { "voter" };
            let _ = writeln!(text, "{name} {role} {}", member.peer_urls.join(","));
            text
        })
    };
    let diff = Diff { subject: "etcd members".into(), before: table(before), after: table(after) };
    Done::new(diff.before != diff.after, Answer { id: id.cloned(), ..Answer::default() }).with_diffs([diff])
}
