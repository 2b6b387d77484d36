//! A fleet and a journal, on which a run can be started, killed and resumed.

use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::rc::{Rc, Weak};
use std::time::Duration;

use tokio::runtime::Runtime;
use tokio::sync::Notify;
use tokio::task::LocalSet;
use tokio::time::timeout;

use super::network::{Fleet, Hosts, Network};
use crate::graph::Program;
use crate::inventory::Inventory;
use crate::journal::{Header, History, Record, RunKey, VERSION, Writer};
use crate::run::event::Sink;
use crate::run::{Effects, Harness, Interrupt, Journal, Options, Refusal, Resume, execute};
use crate::transport::Transport;
use crate::value::Secrets;

/// Of simulated time. A run that lasts longer waits for something that will never happen.
const LONGEST_RUN: Duration = Duration::from_hours(24 * 365);

pub struct Testbed {
    // Dropped before the runtime, whose timers its tasks hold.
    tasks: Rc<LocalSet>,
    pub fleet: Rc<Fleet>,
    pub journal: Rc<RefCell<Vec<u8>>>,
    runtime: Runtime,
}

/// The controller's process in one attempt.
pub struct Process {
    pub interrupt: Interrupt,
    is_dead: Cell<bool>,
    death: Notify,
    pub fleet: Weak<Fleet>,
}

impl Process {
    pub fn kill(&self) {
        self.is_dead.set(true);
        self.death.notify_one();
        self.fleet.upgrade().inspect(|fleet| fleet.cut(None, true));
    }
}

/// Given the length of a record, says how much of it reaches the journal.
pub type Disk = Box<dyn FnMut(usize) -> io::Result<usize>>;

pub struct Attempt {
    pub program: &'static Program,
    pub inventory: Inventory,
    pub options: Options,
    pub resume: Option<Resume>,
    pub effects: Rc<dyn Effects>,
    pub sink: Rc<dyn Sink>,
    /// Without one nothing is written, and there can be no resume.
    pub disk: Option<Disk>,
    pub wrap_transport: fn(Rc<dyn Transport>) -> Rc<dyn Transport>,
}

pub enum End {
    Exited(u8),
    Refused(Refusal),
    Killed,
    Hung,
}

struct File {
    content: Rc<RefCell<Vec<u8>>>,
    disk: Disk,
    process: Rc<Process>,
}

impl Write for File {
    fn write(&mut self, record: &[u8]) -> io::Result<usize> {
        if !self.process.is_dead.get() {
            let kept = (self.disk)(record.len())?;
            self.content.borrow_mut().extend(record.iter().take(kept));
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

impl Testbed {
    pub fn new(hosts: Rc<dyn Hosts>, latency: Duration) -> Result<Self, String> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
        let (runtime, tasks) = (runtime.map_err(|error| error.to_string())?, Rc::new(LocalSet::new()));
        let testbed =
            Self { fleet: Fleet::new(hosts, &tasks, latency), tasks, journal: Rc::default(), runtime };
        let header = Header { version: VERSION, id: "test".into(), ..Header::default() };
        let file =
            File { content: Rc::clone(&testbed.journal), disk: Box::new(Ok), process: testbed.process() };
        Writer::to(file, key()).append(&Record::Run(header))?;
        Ok(testbed)
    }

    pub fn process(&self) -> Rc<Process> {
        let (interrupt, is_dead, death) = Default::default();
        Rc::new(Process { interrupt, is_dead, death, fleet: Rc::downgrade(&self.fleet) })
    }

    /// Lets the hosts work while the future does.
    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        self.tasks.block_on(&self.runtime, future)
    }

    /// The controller's tasks end with it, and the hosts' go on.
    pub async fn attempt(&self, attempt: Attempt, process: &Rc<Process>) -> Result<End, String> {
        let Attempt { program, inventory, options, resume, effects, sink, disk, wrap_transport } = attempt;
        let (history, whole) = History::read(self.journal.borrow().as_slice(), Some(&key()))?;
        self.journal.borrow_mut().truncate(whole.try_into().unwrap_or(usize::MAX));
        let writer = match disk {
            Some(disk) => Writer::to(
                File { content: Rc::clone(&self.journal), disk, process: Rc::clone(process) },
                key(),
            ),
            None => Writer::discarding(key()),
        };
        let journal = Journal { history, writer, resume, owner: "a test".into(), command: "resume".into() };
        let watched = Rc::clone(process);
        let is_dead = Box::new(move || watched.is_dead.get());
        let network = Network { fleet: Rc::clone(&self.fleet), links: RefCell::default(), is_dead };
        let run = async {
            let (transport, interrupt) = (wrap_transport(Rc::new(network)), process.interrupt.clone());
            let harness = Harness { transport, effects, sink, interrupt, ask: |_| Ok("yes".into()) };
            let options = Options { secrets: Secrets::default(), ..options };
            tokio::select! {
                biased;
                () = process.death.notified() => End::Killed,
                ended = timeout(LONGEST_RUN, Box::pin(execute(program, inventory, options, harness, journal))) => {
                    ended.map_or(End::Hung, |ended| ended.map_or_else(End::Refused, End::Exited))
                }
            }
        };
        let end = LocalSet::new().run_until(run).await;
        self.fleet.cut(None, true);
        Ok(if process.is_dead.replace(true) { End::Killed } else { end })
    }
}
