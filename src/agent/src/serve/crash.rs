//! A panic fails the step that caused it, and ends the agent. The controller starts another.
//!
//! Going on would need the code and tables for unwinding, which are a tenth of what every host is sent.

use std::cell::Cell;
use std::sync::Arc;
use std::{panic, process};

use super::outbox::Outbox;
use crate::host::Failure;
use crate::protocol::{FromAgent, Outcome, RequestId};

thread_local! {
    static RUNNING: Cell<Option<(RequestId, String)>> = const { Cell::new(None) };
}

pub(super) fn report_to(outbox: Arc<Outbox>) {
    panic::set_hook(Box::new(move |panic| {
        if let Some((id, module)) = RUNNING.take() {
            let why = panic.payload_as_str().unwrap_or("no reason given");
            let failure =
                Failure::new(format!("the module `{module}` crashed, which is a bug in rollplay: {why}"));
            let _ = outbox.send(&FromAgent::Done(id, Outcome::Finished(failure.into())));
        }
        eprintln!("rollplay-agent {panic}");
        // An abort could leave a core dump, with the run's secrets in it.
        process::exit(101)
    }));
}

/// A panic in `run` is this request's failure.
pub(super) fn attribute_panics<T>(id: RequestId, module: &str, run: impl FnOnce() -> T) -> T {
    RUNNING.set(Some((id, module.into())));
    let output = run();
    RUNNING.take();
    output
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};

    use super::*;
    use crate::protocol;

    /// It starts itself again, to have a process that may end.
    #[test]
    fn a_panic_fails_its_step_and_ends_the_agent() {
        if let Some(frames) = std::env::var_os("CRASH_INTO") {
            report_to(Outbox::new(File::create(frames).unwrap()).unwrap());
            attribute_panics(7, "stat", || panic!("index {} is out of range", 3));
        }
        let frames = tempfile::NamedTempFile::new().unwrap();
        let mut again = process::Command::new(std::env::current_exe().unwrap());
        again.args(["--exact", std::thread::current().name().unwrap()]).env("CRASH_INTO", frames.path());
        assert_eq!(again.output().unwrap().status.code(), Some(101));
        let Ok(FromAgent::Done(7, Outcome::Finished(reply))) =
            protocol::decode(&fs::read(&frames).unwrap()[4..])
        else {
            panic!("not a reply");
        };
        assert_eq!(
            reply.failure.unwrap(),
            "the module `stat` crashed, which is a bug in rollplay: index 3 is out of range"
        );
    }
}
