//! The scheduler against scripted hosts, under tokio's paused clock, so that every time is exact.

mod failures;
mod interrupts;
mod meetings;
mod pipelining;
mod retries;
mod rollout;
mod scripted;
mod throttles;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use self::scripted::{Fleet, Work};
use super::event::{Event, Sink};
use super::{Harness, Interrupt, Options, execute};
use crate::diag::Source;
use crate::expr::Folder;
use crate::inventory::Inventory;

struct Scene {
    playbook: String,
    hosts: String,
    options: Options,
    /// Each way, in seconds.
    latency: u64,
    signals_at: Vec<u64>,
}

/// One play over these hosts; `body` starts with any further settings.
fn play(hosts: &str, body: &str) -> Scene {
    playbook(hosts, &format!("play \"p\" {{\nhosts \"all\"\n{body}\n}}"))
}

fn playbook(hosts: &str, text: &str) -> Scene {
    let hosts = hosts.replace(' ', ",") + ",";
    Scene { playbook: text.into(), hosts, options: Options::default(), latency: 0, signals_at: vec![] }
}

#[derive(Default)]
struct Recorder(RefCell<Vec<Event>>);

impl Sink for Recorder {
    fn emit(&self, event: Event) {
        self.0.borrow_mut().push(event);
    }
}

impl Scene {
    fn run(self) -> Outcome {
        let program =
            crate::graph::compile(&Source::new("test.play", &self.playbook), Folder::Disk(".".into()));
        let program = Box::leak(program.unwrap().into());
        let inventory = Inventory::load(&[self.hosts], None).unwrap();
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        tokio::task::LocalSet::new().block_on(&runtime, async {
            let (fleet, recorder, interrupt) =
                (Fleet::new(self.latency), Rc::<Recorder>::default(), Interrupt::default());
            for second in self.signals_at {
                let interrupt = interrupt.clone();
                tokio::task::spawn_local(async move {
                    tokio::time::sleep(Duration::from_secs(second)).await;
                    interrupt.raise();
                });
            }
            let harness = Harness {
                transport: Rc::new(fleet.clone()),
                sink: recorder.clone(),
                interrupt,
                ask: |_| Ok("yes".into()),
            };
            let run = Box::pin(execute(program, inventory, self.options, harness));
            let code = tokio::time::timeout(Duration::from_hours(24), run).await.expect("the run hangs");
            Outcome { code, took: fleet.now(), work: fleet.work(), events: recorder.0.take() }
        })
    }
}

struct Outcome {
    code: u8,
    /// In seconds.
    took: u64,
    work: Vec<Work>,
    events: Vec<Event>,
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
        assert_eq!((self.code, self.timeline().as_str()), (code, timeline), "{:#?}", self.failures());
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
