//! The scheduler: runs an execution graph on hosts and tells what happens as events.
//!
//! It reaches hosts only through [`Transport`], the controller only through [`Effects`], and prints
//! nothing. Everything here runs on one thread, inside a tokio `LocalSet`.

mod bridge;
mod effects;
pub mod event;
mod halt;
mod interrupt;
mod options;
mod play;
mod preflight;
mod resume;
mod route;
mod shared;
mod step;
#[cfg(test)]
mod tests;
mod walk;
mod world;

use std::rc::Rc;

use tokio::time::Instant;

pub use self::bridge::Bridge;
pub use self::effects::{Effects, Simulation, System};
use self::event::{Event, Sink};
use self::halt::{Flow, Halt};
pub use self::interrupt::Interrupt;
pub use self::options::{Identity, Options};
pub use self::preflight::{PlayHosts, play_hosts, preflight};
pub use self::resume::{Journal, Refusal, Resume, WhenUnknown};
use self::resume::{JournalState, Uses};
use self::shared::{Run, millis};
use self::walk::{Context, StepPath, Walker};
use self::world::World;
pub use self::world::{CONTROLLER, HostState, MISSING_INPUT, SavedState};
use crate::graph::{Program, Routine, Selection};
use crate::inventory::Inventory;
use crate::journal::Record;
use crate::transport::Transport;

pub const EXIT_FAILED: u8 = 1;
/// Nothing ran: bad usage, or a mistake that was found beforehand.
pub const EXIT_REFUSED: u8 = 2;
/// With `--fail-on-change`.
pub const EXIT_CHANGED: u8 = 3;
pub const EXIT_INTERRUPTED: u8 = 130;

/// What a run is plugged into.
#[derive(Clone)]
pub struct Harness {
    pub transport: Rc<dyn Transport>,
    pub effects: Rc<dyn Effects>,
    pub sink: Rc<dyn Sink>,
    pub interrupt: Interrupt,
    /// Puts a question to the operator. It may block, and is given a thread of its own.
    pub ask: fn(&Question) -> Result<String, String>,
}

pub struct Question {
    pub text: String,
    /// Whether the answer is shown as it is typed.
    pub echo: bool,
}

/// Runs a program that passed [`preflight`], and gives the exit code.
pub async fn execute(
    program: &'static Program,
    inventory: Inventory,
    options: Options,
    harness: Harness,
    journal: Journal,
) -> Result<u8, Refusal> {
    let started = Instant::now();
    let (_secrets, journal) = (options.secrets.enter(), Rc::new(JournalState::new(journal)));
    let new_run = |inventory, options: Options| {
        Run::new(World::new(program, inventory, &options), options, harness.clone(), Rc::clone(&journal))
    };
    let (hosts, mut resumed) = (resume::claim_hosts(program, &inventory, &options, &journal)?, None);
    if journal.is_resuming() {
        let validation = || new_run(inventory.clone(), Options { dry: false, ..options.clone() });
        let prepared = Box::pin(prepare_resume(validation, hosts)).await;
        if prepared.is_err() {
            harness.transport.close(None).await;
        }
        resumed = Some(prepared?);
    } else {
        // A journal that cannot be written stops the run at its first change.
        let _ = journal.amend(hosts);
    }

    let run = new_run(inventory, options);
    let (id, dry) = (run.world.id.clone(), run.options.dry);
    run.emit(Event::RunStarted { id: id.clone(), file: program.main.name.clone(), dry });
    if let Some((changes, numbers)) = resumed {
        // The validation pass's lanes are still known to the agents.
        run.count_from(numbers);
        run.emit(Event::RunResumed { id, changes });
    }
    let flow = Box::pin(walk(&run)).await;
    let mut error = None;
    if let Err(Halt::Failed(failure)) = &flow {
        run.count(&CONTROLLER.into(), failure);
        journal.redo(failure.redo.clone());
        error = Some(failure.error.message.clone());
    }
    let complete = matches!(flow, Ok(()) | Err(Halt::Ended));
    let exit_code = match complete {
        _ if run.interrupt.requested() => EXIT_INTERRUPTED,
        _ if matches!(flow, Err(Halt::Interrupted)) && run.interrupt.is_stopping() => EXIT_INTERRUPTED,
        true if run.dropped.borrow().is_empty() => 0,
        _ => EXIT_FAILED,
    };

    let needs_receipts = journal.end(exit_code, complete, error).unwrap_or_else(|why| {
        run.warn("", format!("the journal is incomplete: {why}"));
        true
    });
    run.transport.close((!needs_receipts && !dry).then_some(&journal.signature.name)).await;
    let (recap, resume) = (run.take_recap(), (exit_code != 0 && !dry).then(|| journal.command.clone()));
    let resume = resume.filter(|command| !command.is_empty());
    // The journal has it as a success, so there is nothing to resume.
    let has_drifted = run.options.fail_on_change && recap.values().any(|tally| tally.changed > 0);
    let exit_code = if exit_code == 0 && has_drifted { EXIT_CHANGED } else { exit_code };
    run.emit(Event::RunFinished { exit_code, duration_ms: millis(started.elapsed()), recap, resume });
    Ok(exit_code)
}

fn entry(run: &Run) -> &'static Routine {
    let program = run.world.program;
    run.options.test.map_or(&program.main, |test| &program.routines[test])
}

fn root(run: &Rc<Run>) -> (Walker, Context) {
    let program = run.world.program;
    let uses = if run.journal.is_resuming() { Uses::of(program) } else { Rc::default() };
    let step_path = StepPath::root(run.journal.names_by_label);
    let selection =
        if run.options.test.is_some() { Rc::default() } else { Selection::new(program, &run.options.tags) };
    let context = Context::root(entry(run), selection, step_path, uses);
    (Walker::new(run, &CONTROLLER.into(), None), context)
}

async fn walk(run: &Rc<Run>) -> Flow<()> {
    let (mut walker, context) = root(run);
    let walk = async {
        let flow = walker.block(&entry(run).body, &context).await;
        walker.await_jobs(flow, 0).await.map(drop)
    };
    tokio::select! {
        biased;
        () = run.follow_interrupts() => Err(Halt::Interrupted),
        flow = walk => flow,
    }
}

/// Gives how many changes stand, and the last number that a step or a lane has had.
async fn prepare_resume(new_run: impl Fn() -> Rc<Run>, hosts: Record) -> Result<(usize, u64), Refusal> {
    let (first, second) = (new_run(), new_run());
    let journal = &first.journal;
    journal.begin_validation();
    validate(&first).await;
    let plan = resume::finish_validation(&first, &root(&first).1).await?;
    second.count_from(first.next_number());
    journal.ask_checks(&plan, &first.interrupt, async || validate(&second).await).await?;
    let changes = plan.changes;
    journal.begin_attempt(plan, hosts).map(|()| (changes, second.next_number()))
}

async fn validate(run: &Rc<Run>) {
    // Where masked labels are identities, each walk must learn its secrets in the same order.
    let _secrets = run.journal.names_by_label.then(|| run.options.secrets.fork().enter());
    if let Err(Halt::Failed(failure)) = Box::pin(walk(run)).await {
        run.journal.note_error("", &failure);
    }
}
