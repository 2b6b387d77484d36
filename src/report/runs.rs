//! `rollplay runs`: what the journals say.

use std::fmt::Write;

use console::measure_text_width;
use indexmap::IndexMap;
use percent_encoding::percent_decode_str;

use super::style::{count, duration, one_line, pad};
use crate::journal::{Fate, History, Kind, Logged, Summary};
use crate::run::EXIT_INTERRUPTED;

pub fn list_runs(runs: &[Summary]) -> String {
    if runs.is_empty() {
        return "No run has been recorded.\n".into();
    }
    let row = |run: &Summary| {
        [
            one_line(&run.header.id),
            moment(run.header.started),
            state(run).into(),
            one_line(&run.header.playbook),
        ]
    };
    let heading = ["RUN", "STARTED", "STATE", "PLAYBOOK"].map(String::from);
    columns(&[heading].into_iter().chain(runs.iter().map(row)).collect::<Vec<_>>(), "")
}

pub fn describe_run(run: &Summary, history: &History) -> String {
    let header = &run.header;
    let mut text = format!("Run {} of {}\n", one_line(&header.id), one_line(&header.playbook));
    let resumed =
        (history.resumes > 0).then(|| format!(", resumed {}", count(history.resumes as usize, "time")));
    let _ =
        writeln!(text, "Started {}{}: {}.", moment(header.started), resumed.unwrap_or_default(), state(run));
    if let Some(error) = history.end.as_ref().and_then(|end| end.error.as_ref()) {
        let _ = writeln!(text, "  {}", one_line(error));
    }
    let mut hosts = IndexMap::<&str, Vec<&Logged>>::new();
    for logged in history.entries.values() {
        match &logged.entry.kind {
            Kind::Order { hosts: listed, .. } => {
                for host in listed {
                    hosts.entry(host).or_default().push(logged);
                }
            }
            Kind::Step(_) | Kind::HostStarted { .. } | Kind::HostEnded { .. } => {
                hosts.entry(&logged.entry.host).or_default().push(logged);
            }
            _ => {}
        }
    }
    for (host, entries) in hosts {
        let heading = if host.is_empty() {
            "The controller".into()
        } else {
            format!("{host}: {}", standing(&entries, history))
        };
        let steps: Vec<_> = entries.into_iter().filter_map(step_row).collect();
        let _ = write!(text, "\n{}\n{}", one_line(&heading), columns(&steps, "  "));
    }
    text
}

fn state(run: &Summary) -> &'static str {
    match run.end.as_ref().map(|end| end.exit_code) {
        Some(0) => "finished",
        _ if run.is_running() => "running",
        Some(EXIT_INTERRUPTED) => "interrupted",
        Some(_) => "failed",
        None => "killed",
    }
}

/// Where a host is, by the last of its entries.
fn standing(entries: &[&Logged], history: &History) -> String {
    let play_name = |play: &str| play_name(play, history);
    let mut marks = entries.iter().rev().filter(|logged| logged.step().is_none());
    let Some(mark) = marks.next() else { return "facts only".into() };
    let since = entries.iter().filter(|logged| logged.entry.serial > mark.entry.serial);
    let place = |word: &str, logged: &&Logged| logged.step().map(|step| format!(", {word} `{}`", step.label));
    match &mark.entry.kind {
        Kind::HostEnded { play, fate: Fate::Finished } => format!("finished {}", play_name(play)),
        Kind::HostEnded { play, fate: Fate::Stopped } => format!("held back in {}", play_name(play)),
        Kind::HostEnded { play, fate: Fate::Failed { step, message, .. } } => {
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

fn step_row(logged: &Logged) -> Option<[String; 3]> {
    let (word, took) = match &logged.answer {
        None => ("sent", String::new()),
        Some(answer) if answer.failure.is_some() => ("failed", duration(answer.duration_ms)),
        Some(answer) => (if answer.changed { "changed" } else { "ok" }, duration(answer.duration_ms)),
    };
    Some([word.into(), took, one_line(&logged.step()?.label)])
}

fn moment(millis: i64) -> String {
    let time = jiff::Timestamp::from_millisecond(millis).unwrap_or_default();
    time.to_zoned(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

fn columns<const N: usize>(rows: &[[String; N]], indent: &str) -> String {
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| pad(cell, width)).collect();
        format!("{indent}{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}
