//! The scheduler: runs an execution graph on hosts and tells what happens as events.
//!
//! It reaches hosts only through [`Transport`] and prints nothing. Everything here runs on one
//! thread, inside a tokio `LocalSet`.

pub mod event;
mod halt;
mod interrupt;
mod options;
mod play;
mod preflight;
mod route;
mod shared;
mod step;
#[cfg(test)]
mod tests;
mod walk;
mod world;

use std::rc::Rc;

use tokio::time::Instant;

use self::event::{Event, Sink};
use self::halt::Halt;
pub use self::interrupt::Interrupt;
pub use self::options::Options;
pub use self::preflight::preflight;
use self::shared::{Run, millis};
use self::walk::{Context, Walker};
use self::world::{CONTROLLER, World};
use crate::graph::{Program, Selection};
use crate::inventory::Inventory;
use crate::transport::Transport;

pub const EXIT_FAILED: u8 = 1;
pub const EXIT_INTERRUPTED: u8 = 130;

/// What a run is plugged into.
pub struct Harness {
    pub transport: Rc<dyn Transport>,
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
) -> u8 {
    let started = Instant::now();
    let selection = Selection::new(program, &options.tags);
    let run = Run::new(World::new(program, inventory, &options), options, harness);
    run.emit(Event::RunStarted {
        id: run.world.id.clone(),
        file: program.main.name.clone(),
        dry: run.options.dry,
    });

    let mut walker = Walker::new(&run, &CONTROLLER.into(), None);
    let context = Context::root(&program.main, selection);
    let walk = async {
        let flow = walker.block(&program.main.body, &context).await;
        walker.wind_up(flow, 0).await
    };
    let flow = tokio::select! {
        biased;
        () = run.follow_interrupts() => Err(Halt::Interrupted),
        flow = walk => flow,
    };
    if let Err(Halt::Failed(failure)) = &flow {
        run.count(&CONTROLLER.into(), failure);
    }
    run.transport.close().await;

    let exit_code = match flow {
        _ if run.interrupt.requested() => EXIT_INTERRUPTED,
        Ok(_) | Err(Halt::Ended) if run.dropped.borrow().is_empty() => 0,
        _ => EXIT_FAILED,
    };
    run.emit(Event::RunFinished {
        exit_code,
        duration_ms: millis(started.elapsed()),
        recap: run.take_recap(),
    });
    exit_code
}
