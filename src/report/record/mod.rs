//! `rollplay runs RUN`: who changed what and when, for a change ticket.

mod render;

use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use serde::{Serialize, Serializer};

use super::runs::state;
use crate::journal::{History, HostOutcome, Invocation, Kind, Logged, Summary, Verdict};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum RecordFormat {
    Text,
    Markdown,
    Json,
}

/// `--format json` prints these as they are, so their shape is a public contract.
#[derive(Serialize)]
struct Record<'a> {
    run: &'a str,
    playbook: &'a str,
    state: &'static str,
    ended: Option<Time>,
    error: Option<&'a str>,
    attempts: Vec<Attempt<'a>>,
    hosts: Vec<Host<'a>>,
}

#[derive(Serialize)]
struct Attempt<'a> {
    started: Time,
    operator: Option<&'a str>,
    playbook_sha256: Option<&'a str>,
    inputs: Option<&'a [String]>,
    inventory: &'a [String],
    limit: Option<&'a str>,
    tags: &'a [String],
    skip_tags: &'a [String],
}

#[derive(Serialize)]
struct Host<'a> {
    /// `None` for steps outside any play.
    #[serde(rename = "host")]
    name: Option<&'a str>,
    state: Option<String>,
    steps: Vec<Step<'a>>,
    /// How many others there were.
    unchanged: usize,
}

/// One that changed something, may have, or failed.
#[derive(Serialize)]
struct Step<'a> {
    time: Time,
    status: &'static str,
    label: &'a str,
    module: &'a str,
    duration_ms: Option<u64>,
}

/// In milliseconds since 1970.
#[derive(Clone, Copy)]
struct Time(i64);

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!(
            "{:.3}",
            jiff::Timestamp::from_millisecond(self.0).unwrap_or_default()
        ))
    }
}

pub fn describe_run(run: &Summary, history: &History, format: RecordFormat) -> String {
    let (header, end) = (&history.header, history.end.as_ref());
    let resumes = history.resumed.iter().map(|(at, invocation)| attempt(*at, invocation));
    let record = Record {
        run: &header.id,
        playbook: &header.playbook,
        state: state(run),
        ended: end.map(|end| Time(end.at)),
        error: end.and_then(|end| end.error.as_deref()),
        attempts: [attempt(header.started, &header.invocation)].into_iter().chain(resumes).collect(),
        hosts: hosts(history),
    };
    match format {
        RecordFormat::Text => render::text(&record),
        RecordFormat::Markdown => render::markdown(&record),
        RecordFormat::Json => {
            super::json::escaped(&serde_json::to_string_pretty(&record).unwrap_or_default())
        }
    }
}

fn attempt(started: i64, invocation: &Invocation) -> Attempt<'_> {
    let audit = invocation.audit.as_ref();
    Attempt {
        started: Time(started),
        operator: audit.map(|audit| audit.operator.as_str()),
        playbook_sha256: audit.map(|audit| audit.playbook_sha256.as_str()),
        inputs: audit.map(|audit| audit.inputs.as_slice()),
        inventory: &invocation.inventory,
        limit: invocation.narrowed.as_deref().or(invocation.limit.as_deref()),
        tags: &invocation.tags,
        skip_tags: &invocation.skip_tags,
    }
}

fn hosts(history: &History) -> Vec<Host<'_>> {
    let mut hosts = IndexMap::<&str, (Vec<&Logged>, Vec<&Logged>)>::new();
    for logged in history.entries.values() {
        match &logged.entry.kind {
            Kind::Order { hosts: listed, .. } => {
                for host in listed {
                    hosts.entry(host).or_default().0.push(logged);
                }
            }
            Kind::Step(_) | Kind::HostStarted { .. } | Kind::HostEnded { .. } => {
                hosts.entry(&logged.entry.host).or_default().0.push(logged);
            }
            _ => {}
        }
    }
    // What a resume did again had happened all the same.
    for logged in &history.superseded {
        hosts.entry(&logged.entry.host).or_default().1.push(logged);
    }
    let hosts = hosts.into_iter().map(|(name, (entries, mut all))| {
        all.extend(entries.iter().filter(|logged| logged.step().is_some()));
        all.sort_by_key(|logged| logged.entry.serial);
        let steps: Vec<_> = all.iter().filter_map(|logged| step(logged, history)).collect();
        let name = Some(name).filter(|name| !name.is_empty());
        Host {
            name,
            state: name.map(|_| host_state(&entries, history)),
            unchanged: all.len() - steps.len(),
            steps,
        }
    });
    hosts.collect()
}

fn step<'a>(logged: &'a Logged, history: &History) -> Option<Step<'a>> {
    let (step, answer) = (logged.step()?, logged.answer.as_ref());
    let verdict = history.verdicts.get(&logged.entry.serial);
    let status = match answer {
        _ if step.change && verdict == Some(&Verdict::Changed) => "changed",
        _ if step.change && verdict == Some(&Verdict::Ignored) => "ignored",
        _ if verdict.is_some() => return None,
        None if step.change => "unknown",
        Some(answer) if answer.lost && step.change => "unknown",
        Some(_) if history.failed.contains(&logged.entry.serial) => "failed",
        Some(answer) if step.change && answer.failure.is_some() => "failed",
        Some(answer) if step.change && answer.changed => "changed",
        _ => return None,
    };
    let time = Time(answer.and_then(|answer| answer.at).unwrap_or(logged.entry.at));
    let duration_ms = answer.map(|answer| answer.duration_ms);
    Some(Step { time, status, label: &step.label, module: &step.module, duration_ms })
}

/// Where a host is, by the last of its entries.
fn host_state(entries: &[&Logged], history: &History) -> String {
    let play_name = |play: &str| play_name(play, history);
    let mut marks = entries.iter().rev().filter(|logged| logged.step().is_none());
    let Some(mark) = marks.next() else { return "facts only".into() };
    let since = entries.iter().filter(|logged| logged.entry.serial > mark.entry.serial);
    let place = |word: &str, logged: &&Logged| logged.step().map(|step| format!(", {word} `{}`", step.label));
    match &mark.entry.kind {
        Kind::HostEnded { play, outcome: HostOutcome::Finished } => format!("finished {}", play_name(play)),
        Kind::HostEnded { play, outcome: HostOutcome::Stopped } => {
            format!("held back in {}", play_name(play))
        }
        Kind::HostEnded { play, outcome: HostOutcome::Failed { step, message, .. } } => {
            // Without the key, only the steps say where it was.
            let has_failed = |logged: &&&Logged| history.failed.contains(&logged.entry.serial);
            let at = match entries.iter().rfind(has_failed) {
                _ if !message.is_empty() => format!(", at `{step}`: {message}"),
                failed => failed.and_then(|logged| place("at", logged)).unwrap_or_default(),
            };
            format!("failed in {}{at}", play_name(play))
        }
        Kind::HostStarted { play } => {
            let at = since.clone().find(|logged| logged.is_open()).and_then(|logged| place("at", logged));
            let at = at.or_else(|| place("after", since.clone().next_back()?));
            format!("under way in {}{}", play_name(play), at.unwrap_or_default())
        }
        _ => format!("not started in {}", play_name(mark.entry.id.trim_end_matches("#order"))),
    }
}

/// With the loop items and calls that lead to the play, if the journal's key is there to show them.
fn play_name(play: &str, history: &History) -> String {
    let order = history.find(&(String::new(), format!("{play}#order"))).map(|logged| &logged.entry.kind);
    let Some(Kind::Order { label, path, .. }) = order else { return "a play".into() };
    let names: Vec<_> = path.split('/').skip(1).filter_map(|segment| segment.split('#').next()).collect();
    let path = percent_decode_str(&names.join("/")).decode_utf8_lossy().into_owned();
    format!("\"{}\"", if path.is_empty() { label } else { &path })
}
