//! The scheduler against scripted hosts, under tokio's paused clock, so that every time is exact.

mod barriers;
mod conditions;
mod controller;
mod failures;
mod generate;
mod interrupts;
mod pipelining;
mod random;
mod require;
mod resume;
mod retries;
mod rollout;
mod scripted;
mod testbed;
mod throttles;

use self::scripted::Work;
use self::testbed::{Cut, Kill, Testbed};
use super::event::Event;
use super::{Options, WhenUnknown};
use crate::diag::Diagnostic;

#[derive(Clone, Default)]
struct Case {
    playbook: String,
    hosts: String,
    options: Options,
    /// Each way, in seconds.
    latency: u64,
    signals_at: Vec<u64>,
    kill: Option<Kill>,
    cuts: Vec<Cut>,
    reconnects: bool,
    /// So many records fit in the journal.
    disk_full_after: Option<usize>,
    unknown: Option<WhenUnknown>,
    trusts_checks: bool,
}

/// One play over these hosts; `body` starts with any further settings.
fn play(hosts: &str, body: &str) -> Case {
    playbook(hosts, &format!("play \"p\" {{\nhosts \"all\"\n{body}\n}}"))
}

fn playbook(hosts: &str, text: &str) -> Case {
    let hosts = hosts.replace(' ', ",") + ",";
    Case { playbook: text.into(), hosts, ..Case::default() }
}

impl Case {
    fn run(self) -> Outcome {
        Testbed::new(self.latency).run(self)
    }
}

struct Outcome {
    code: u8,
    /// In seconds.
    took: u64,
    /// Of all attempts so far.
    work: Vec<Work>,
    events: Vec<Event>,
    refusal: Vec<Diagnostic>,
}

impl Outcome {
    /// Each command as `host:name@second`, in the order of time and then of host.
    fn timeline(&self) -> String {
        let mut work: Vec<&Work> = self.work.iter().collect();
        work.sort_by_key(|work| (work.start, &work.host));
        work.iter()
            .map(|work| format!("{}:{}@{}", work.host, work.name, work.start))
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[track_caller]
    fn is(&self, code: u8, timeline: &str) -> &Self {
        assert_eq!(
            (self.code, self.timeline().as_str()),
            (code, timeline),
            "{:#?} {:#?}",
            self.failures(),
            self.refusal
        );
        self
    }

    fn said(&self) -> Vec<String> {
        let said = self.events.iter().filter_map(|event| match event {
            Event::StepFinished { step, message, .. } if step.module == Some("debug") => message.clone(),
            _ => None,
        });
        said.collect()
    }

    fn failures(&self) -> Vec<String> {
        let failures = self.events.iter().filter_map(|event| match event {
            Event::Failure { host, error } => Some(format!("{host}: {error}")),
            _ => None,
        });
        failures.collect()
    }
}
