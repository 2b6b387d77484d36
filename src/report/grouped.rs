//! `rollplay exec`: once all hosts have answered, each distinct answer with the hosts that gave it.

use std::cell::RefCell;
use std::fmt::Write;

use anstyle::Style;
use indexmap::IndexMap;
use rollplay_agent::protocol::{Diff, TRUNCATED_FIELDS};
use serde_json::Value;

use super::plain::Text;
use super::style::{ALARM, BOLD, CYAN, DIM, GREEN, MAGENTA, Paint, YELLOW, count, one_line};
use super::{colour_on_stdout, diff};
use crate::diag::printable;
use crate::run::event::{Event, HostStatus, Sink, Status};

#[derive(Default)]
pub struct Grouped {
    dry: bool,
    /// By host, in the play's order.
    answers: RefCell<IndexMap<String, Answer>>,
}

#[derive(Default, PartialEq, Eq, Hash)]
struct Answer {
    word: &'static str,
    style: Style,
    output: String,
}

impl Grouped {
    pub fn new(dry: bool) -> Self {
        Self { dry, ..Self::default() }
    }

    fn add(&self, host: String, status: Status, output: &str) {
        let (style, word) = match status {
            Status::Ok | Status::Replayed => (GREEN, "ok"),
            Status::Changed => (YELLOW, if self.dry { "would change" } else { "changed" }),
            Status::Skipped => (DIM, "skipped"),
            Status::Unknown => (CYAN, "unknown"),
            Status::Ignored => (MAGENTA, "ignored"),
            Status::Failed => (ALARM, "FAILED"),
            Status::Unreachable => (ALARM, "UNREACHABLE"),
        };
        let mut answers = self.answers.borrow_mut();
        let answer = answers.entry(host).or_default();
        (answer.style, answer.word) = (style, word);
        answer.output += output;
    }

    fn has_failed(&self, host: &str) -> bool {
        self.answers.borrow().get(host).is_some_and(|answer| answer.style == ALARM)
    }

    fn table(&self, paint: Paint) -> String {
        let mut groups = IndexMap::<Answer, Vec<String>>::new();
        for (host, answer) in self.answers.take() {
            groups.entry(answer).or_default().push(one_line(&host));
        }
        let mut text = String::new();
        for (Answer { word, style, output }, hosts) in groups {
            let word = paint.with(style, if word.is_empty() { "stopped" } else { word });
            let size =
                if hosts.len() > 1 { format!("  ({})", count(hosts.len(), "host")) } else { String::new() };
            let _ = writeln!(text, "{}  {word}{size}", paint.with(BOLD, &hosts.join(", ")));
            // Indented, so that no host can print what passes for a heading.
            for line in output.lines() {
                let _ = writeln!(text, "  {}", printable(line));
            }
        }
        text
    }
}

impl Sink for Grouped {
    fn emit(&self, event: Event) {
        let warn = |text: &str| Text::stderr(format!("{}\n", one_line(text))).print();
        match event {
            Event::PlayStarted { hosts, .. } => {
                self.answers.borrow_mut().extend(hosts.into_iter().map(|host| (host, Answer::default())));
            }
            Event::StepFinished { step, status, message, result, diffs, .. } => {
                // Nothing is known of what a command that was only predicted would print.
                let result = if self.dry && status == Status::Changed { Value::Null } else { result };
                self.add(step.host.clone(), status, &output(message.as_deref(), result, &diffs));
            }
            Event::Failure { host, error } if !self.has_failed(&host) => {
                self.add(host, Status::Failed, &error.message);
            }
            Event::HostFinished { host, status: HostStatus::Unreachable } => {
                self.add(host, Status::Unreachable, "");
            }
            Event::PlaySkipped { reason, .. } => warn(&format!("warning: {reason}")),
            Event::Warning { host, message } => {
                warn(&format!("warning: {}{message}", host.map(|host| host + ": ").unwrap_or_default()));
            }
            Event::Interrupted { forced: false } => {
                warn("Interrupted. Running commands will finish. Interrupt again to end them now.");
            }
            Event::RunFinished { .. } => Text::stdout(self.table(Paint(colour_on_stdout()))).print(),
            _ => {}
        }
    }
}

/// What a command printed, and any message; failing those, the result's fields.
fn output(message: Option<&str>, mut result: Value, diffs: &[Diff]) -> String {
    let message = message.unwrap_or_default().trim_end();
    let streams = ["stdout", "stderr"].map(|stream| result[stream].as_str().map(str::trim_end));
    let printed = streams.iter().flatten().filter(|text| !message.ends_with(**text));
    let mut parts: Vec<String> = printed.chain([&message]).map(ToString::to_string).collect();
    let is_cut = |fields: &Vec<Value>| fields.iter().any(|field| field == "stdout" || field == "stderr");
    if result[TRUNCATED_FIELDS].as_array().is_some_and(is_cut) {
        parts.push("(the output was too long, and a part of it is left out)".into());
    }
    if message.is_empty()
        && streams[0].is_none()
        && let Some(fields) = result.as_object_mut()
    {
        fields.retain(|name, value| {
            !value.is_null() && !["changed", "failed", "skipped"].contains(&name.as_str())
        });
        parts.extend(fields.iter().map(|(name, value)| format!("{name}: {value:#}")));
    }
    parts.extend(diffs.iter().flat_map(diff::lines).map(|(_, line)| line));
    parts.into_iter().filter(|part| !part.is_empty()).map(|part| part + "\n").collect()
}
