//! Scripted hosts and a journal, on which a playbook can be run, killed and resumed.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::{join_all, pending};
use tokio::time::sleep;

use super::controller::Controller;
use super::scripted::Scripted;
use super::{Case, Outcome};
use crate::diag::Source;
use crate::expr::Directory;
use crate::graph::Program;
use crate::inventory::Inventory;
use crate::run::Resume;
use crate::run::event::{Event, Sink};
use crate::simulate::testbed::{self, Attempt, Disk, End, Process};
use crate::transport::Reconnecting;

/// The exit code that stands for SIGKILL.
pub const KILLED: u8 = 137;

#[derive(Debug, Clone, Copy)]
pub enum Kill {
    /// In milliseconds from the attempt's start.
    At(u64),
    /// While it writes this record of the attempt, which is left torn.
    AtRecord(usize),
    /// Just after that one.
    AfterRecord(usize),
}

/// A link that breaks.
#[derive(Debug, Clone)]
pub struct Cut {
    pub at_ms: u64,
    pub host: String,
    pub agent_notices: bool,
}

pub struct Testbed {
    simulator: testbed::Testbed,
    pub hosts: Rc<Scripted>,
    pub controller: Rc<Controller>,
    programs: HashMap<String, &'static Program>,
}

#[derive(Default)]
struct Recorder(RefCell<Vec<Event>>);

impl Sink for Recorder {
    fn emit(&self, event: Event) {
        self.0.borrow_mut().push(event);
    }
}

fn disk(case: &Case, process: Rc<Process>) -> Disk {
    let (kill, room, mut written) = (case.kill, case.disk_full_after, 0);
    Box::new(move |length| {
        if room.is_some_and(|room| written >= room) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        written += 1;
        let kept = match kill {
            Some(Kill::AtRecord(last)) if last == written => length / 2,
            Some(Kill::AfterRecord(last)) if last == written => length,
            _ => return Ok(length),
        };
        process.kill();
        Ok(kept)
    })
}

impl Testbed {
    pub fn new(latency: u64) -> Self {
        let hosts = Rc::<Scripted>::default();
        let testbed = testbed::Testbed::new(hosts.clone(), Duration::from_secs(latency)).unwrap();
        testbed.block_on(async { hosts.now() });
        Self { simulator: testbed, hosts, controller: Rc::default(), programs: HashMap::new() }
    }

    pub fn journal(&self) -> &RefCell<Vec<u8>> {
        &self.simulator.journal
    }

    pub fn records(&self) -> usize {
        self.journal().borrow().split(|byte| *byte == b'\n').count() - 1
    }

    pub fn run(&mut self, case: Case) -> Outcome {
        self.attempt(case, None)
    }

    pub fn resume(&mut self, case: Case) -> Outcome {
        let resume = Resume { unknown: case.unknown, trust_checks: case.trusts_checks, ..Resume::default() };
        self.attempt(case, Some(resume))
    }

    fn attempt(&mut self, case: Case, resume: Option<Resume>) -> Outcome {
        let program = *self.programs.entry(case.playbook.clone()).or_insert_with_key(|text| {
            let program = crate::graph::compile(&Source::new("test.play", text), Directory::Disk(".".into()));
            Box::leak(program.unwrap_or_else(|errors| panic!("{errors:#?}\n{text}")).into())
        });
        let (process, recorder) = (&self.simulator.process(), Rc::<Recorder>::default());
        let attempt = Attempt {
            program,
            disk: Some(disk(&case, Rc::clone(process))),
            inventory: Inventory::load(&[case.hosts], None).unwrap(),
            options: case.options,
            resume,
            effects: self.controller.clone(),
            sink: recorder.clone(),
            wrap_transport: if case.reconnects {
                |transport| Rc::new(Reconnecting::new(transport, Duration::from_mins(1)))
            } else {
                |transport| transport
            },
        };
        let signals = case.signals_at.iter().map(async |second| {
            sleep(Duration::from_secs(*second)).await;
            process.interrupt.raise();
        });
        let cuts = case.cuts.iter().map(async |cut| {
            sleep(Duration::from_millis(cut.at_ms)).await;
            self.simulator.fleet.cut(Some(&cut.host), cut.agent_notices);
        });
        let kill = async {
            let Some(Kill::At(millis)) = case.kill else { return };
            sleep(Duration::from_millis(millis)).await;
            process.kill();
        };
        let (end, took) = self.simulator.block_on(async {
            tokio::select! {
                biased;
                _ = async { tokio::join!(join_all(signals), join_all(cuts), kill, pending::<()>()) } => unreachable!(),
                end = self.simulator.attempt(attempt, process) => (end.unwrap(), self.hosts.now()),
            }
        });
        let (code, refusal) = match end {
            End::Exited(code) => (code, vec![]),
            End::Refused(refusal) => (refusal.exit_code, refusal.errors),
            End::Killed => (KILLED, vec![]),
            End::Hung => panic!("the run hangs\n{}", case.playbook),
        };
        Outcome { code, took, work: self.hosts.work.borrow().clone(), events: recorder.0.take(), refusal }
    }
}
