//! Scripted hosts and a journal, on which a playbook can be run, killed and resumed.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io::{self, Write};
use std::rc::Rc;
use std::time::Duration;

use tokio::runtime::Runtime;
use tokio::sync::Notify;
use tokio::task::{LocalSet, spawn_local};
use tokio::time::{sleep, timeout};

use super::controller::Controller;
use super::scripted::{Fleet, Network};
use super::{Outcome, Scene};
use crate::diag::Source;
use crate::expr::Folder;
use crate::graph::Program;
use crate::inventory::Inventory;
use crate::journal::{Header, History, RunKey, VERSION, Writer};
use crate::run::event::{Event, Sink};
use crate::run::{Harness, Interrupt, Journal, Options, Resume, execute};
use crate::transport::{Reconnecting, Transport};
use crate::value::Secrets;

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

pub struct Stage {
    runtime: Runtime,
    pub fleet: Fleet,
    pub journal: Rc<RefCell<Vec<u8>>>,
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

#[derive(Default)]
struct Death {
    happened: Cell<bool>,
    bell: Notify,
}

struct Disk {
    journal: Rc<RefCell<Vec<u8>>>,
    written: usize,
    kill: Option<Kill>,
    full_after: Option<usize>,
    death: Rc<Death>,
    fleet: Fleet,
}

impl Write for Disk {
    fn write(&mut self, record: &[u8]) -> io::Result<usize> {
        if self.full_after.is_some_and(|room| self.written >= room) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.written += 1;
        let (kept, dies) = match self.kill {
            _ if self.death.happened.get() => (0, false),
            Some(Kill::AtRecord(last)) if last == self.written => (record.len() / 2, true),
            Some(Kill::AfterRecord(last)) => (record.len(), last == self.written),
            _ => (record.len(), false),
        };
        self.journal.borrow_mut().extend(&record[..kept]);
        if dies {
            self.death.happened.set(true);
            self.death.bell.notify_one();
            self.fleet.cut(None, true);
        }
        Ok(record.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn key() -> RunKey {
    RunKey::new(&[7; 32])
}

impl Stage {
    pub fn new(latency: u64) -> Self {
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        let fleet = runtime.block_on(async { Fleet::new(latency) });
        let header = Header { version: VERSION, id: "test".into(), ..Header::default() };
        let stage = Self {
            runtime,
            fleet,
            journal: Rc::default(),
            controller: Rc::default(),
            programs: HashMap::new(),
        };
        Writer::to(stage.disk(None, None, Rc::default()), key())
            .append(&crate::journal::Record::Run(header))
            .unwrap();
        stage
    }

    fn disk(&self, kill: Option<Kill>, full_after: Option<usize>, death: Rc<Death>) -> Disk {
        Disk {
            journal: Rc::clone(&self.journal),
            written: 0,
            kill,
            full_after,
            death,
            fleet: self.fleet.clone(),
        }
    }

    pub fn records(&self) -> usize {
        self.journal.borrow().split(|byte| *byte == b'\n').count() - 1
    }

    pub fn run(&mut self, scene: Scene) -> Outcome {
        self.attempt(scene, None)
    }

    pub fn resume(&mut self, scene: Scene) -> Outcome {
        let resume =
            Resume { unknown: scene.unknown, trust_checks: scene.trusts_checks, ..Resume::default() };
        self.attempt(scene, Some(resume))
    }

    fn attempt(&mut self, scene: Scene, resume: Option<Resume>) -> Outcome {
        let program = *self.programs.entry(scene.playbook.clone()).or_insert_with_key(|text| {
            let program = crate::graph::compile(&Source::new("test.play", text), Folder::Disk(".".into()));
            Box::leak(program.unwrap_or_else(|errors| panic!("{errors:#?}\n{text}")).into())
        });
        let inventory = Inventory::load(&[scene.hosts], None).unwrap();
        let (history, whole) = History::read(self.journal.borrow().as_slice(), Some(&key())).unwrap();
        self.journal.borrow_mut().truncate(whole.try_into().unwrap());
        let (death, recorder, interrupt) =
            (Rc::<Death>::default(), Rc::<Recorder>::default(), Interrupt::default());
        let writer = Writer::to(self.disk(scene.kill, scene.disk_full_after, Rc::clone(&death)), key());
        let journal = Journal { history, writer, resume, owner: "a test".into(), command: "resume".into() };
        let watched = Rc::clone(&death);
        let mut transport: Rc<dyn Transport> =
            Rc::new(Network::to(&self.fleet, move || watched.happened.get()));
        if scene.reconnects {
            transport = Rc::new(Reconnecting::new(transport, Duration::from_mins(1)));
        }
        let harness = Harness {
            transport,
            effects: self.controller.clone(),
            sink: recorder.clone(),
            interrupt: interrupt.clone(),
            ask: |_| Ok("yes".into()),
        };
        let fleet = &self.fleet;
        LocalSet::new().block_on(&self.runtime, async {
            for second in scene.signals_at {
                let interrupt = interrupt.clone();
                spawn_local(async move {
                    sleep(Duration::from_secs(second)).await;
                    interrupt.raise();
                });
            }
            for cut in scene.cuts {
                let fleet = fleet.clone();
                spawn_local(async move {
                    sleep(Duration::from_millis(cut.at_ms)).await;
                    fleet.cut(Some(&cut.host), cut.agent_notices);
                });
            }
            let killed_at = if let Some(Kill::At(millis)) = scene.kill { millis } else { u32::MAX.into() };
            // Each attempt is a process of its own.
            let options = Options { secrets: Secrets::default(), ..scene.options };
            let run = Box::pin(execute(program, inventory, options, harness, journal));
            let ended = tokio::select! {
                biased;
                () = death.bell.notified() => Ok(KILLED),
                () = sleep(Duration::from_millis(killed_at)) => Ok(KILLED),
                ended = timeout(Duration::from_hours(24), run) => {
                    ended.unwrap_or_else(|_| panic!("the run hangs\n{}", scene.playbook))
                }
            };
            let (code, refusal) =
                ended.map_or_else(|refusal| (refusal.exit_code, refusal.errors), |code| (code, vec![]));
            let code = if death.happened.replace(true) { KILLED } else { code };
            fleet.cut(None, true);
            Outcome { code, took: fleet.now(), work: fleet.work(), events: recorder.0.take(), refusal }
        })
    }
}
