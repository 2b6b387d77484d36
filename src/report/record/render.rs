//! A run's record as text and as Markdown.

use std::fmt::Write;

use super::{Host, Record, Step, Time};
use crate::report::clock::{local, moment};
use crate::report::runs::columns;
use crate::report::style::{count, duration, one_line};

pub(super) fn text(record: &Record) -> String {
    let facts: Vec<_> =
        facts(record).into_iter().map(|(name, value)| [name.into(), one_line(&value)]).collect();
    let mut text = columns(&facts, "");
    for host in &record.hosts {
        let steps: Vec<_> = host.steps.iter().map(|step| row(step, one_line)).collect();
        let _ = write!(text, "\n{}\n{}", one_line(&heading(host)), columns(&steps, "  "));
        text.extend(unchanged(host).map(|note| format!("  {note}\n")));
    }
    text
}

pub(super) fn markdown(record: &Record) -> String {
    let mut text = format!("# Run {}\n\n", escaped(record.run));
    for (name, value) in facts(record).into_iter().skip(1) {
        let _ = writeln!(text, "- **{name}:** {}", escaped(&value));
    }
    for host in &record.hosts {
        let _ = writeln!(text, "\n## {}", escaped(&heading(host)));
        if !host.steps.is_empty() {
            text += "\n| Time | Status | Took | Step |\n|---|---|---|---|\n";
        }
        for step in &host.steps {
            let _ = writeln!(text, "| {} |", row(step, escaped).join(" | "));
        }
        text.extend(unchanged(host).map(|note| format!("\n{note}\n")));
    }
    text
}

/// Of a resume, only what differs from the attempt before it.
fn facts(record: &Record) -> Vec<(&'static str, String)> {
    let when = |time: Time| local(time.0).strftime("%Y-%m-%d %H:%M:%S %:z").to_string();
    let mut facts = vec![
        ("Run", record.run.into()),
        ("Playbook", record.playbook.into()),
        ("State", record.state.into()),
    ];
    facts.extend(record.error.map(|error| ("Error", error.into())));
    let mut before = <[(&str, String); 6]>::default();
    for (number, attempt) in record.attempts.iter().enumerate() {
        let by = attempt.operator.map(|operator| format!(" by {operator}")).unwrap_or_default();
        facts.push((if number == 0 { "Started" } else { "Resumed" }, when(attempt.started) + &by));
        let now = [
            ("SHA-256", attempt.playbook_sha256.unwrap_or_default().into()),
            ("Inventory", attempt.inventory.join(", ")),
            ("Limit", attempt.limit.unwrap_or_default().into()),
            ("Tags", attempt.tags.join(", ")),
            ("Skipped tags", attempt.skip_tags.join(", ")),
            ("Inputs", attempt.inputs.unwrap_or_default().join(", ")),
        ];
        facts.extend(now.iter().filter(|fact| !fact.1.is_empty() && !before.contains(fact)).cloned());
        before = now;
    }
    facts.extend(record.ended.map(|time| ("Ended", when(time))));
    facts
}

fn heading(host: &Host) -> String {
    host.name
        .zip(host.state.as_ref())
        .map_or("The controller".into(), |(name, state)| format!("{name}: {state}"))
}

fn row(step: &Step, safe: fn(&str) -> String) -> [String; 4] {
    [
        moment(step.time.0),
        step.status.into(),
        step.duration_ms.map(duration).unwrap_or_default(),
        safe(step.label),
    ]
}

fn unchanged(host: &Host) -> Option<String> {
    let noun = if host.steps.is_empty() { "step" } else { "other step" };
    (host.unchanged > 0).then(|| format!("{} changed nothing.", count(host.unchanged, noun)))
}

/// So that a label cannot become a link, a tag or another cell.
fn escaped(text: &str) -> String {
    let mut safe = String::new();
    for character in one_line(text).chars() {
        if r"\`*_[]<>|&~#$".contains(character) {
            safe.push('\\');
        }
        safe.push(character);
    }
    safe
}
