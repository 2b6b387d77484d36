//! Everything that a run tells. Secrets are already masked; the text is not yet safe for a terminal.

use std::rc::Rc;

use indexmap::IndexMap;
use rollplay_agent::protocol::{Diff, Stream};
use serde::Serialize;

use crate::diag::{Diagnostic, Span};

/// Starts the message of a failure that is only replayed.
pub const EARLIER: &str = "in an earlier attempt: ";

pub trait Sink {
    fn emit(&self, event: Event);

    /// Whether it has any use for the result of a step that succeeded, which takes time to write out.
    fn shows_results(&self) -> bool {
        true
    }
}

/// `--json` prints these as they are, so their shape is a public contract.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    RunStarted {
        id: String,
        file: String,
        dry: bool,
    },
    /// Follows `RunStarted`. So many changes were made in earlier attempts, and stand.
    RunResumed {
        id: String,
        changes: usize,
    },
    PlayStarted {
        play: String,
        hosts: Vec<String>,
    },
    PlaySkipped {
        play: String,
        reason: String,
    },
    /// Only when the play has several batches. `number` counts from 1.
    BatchStarted {
        number: usize,
        of: usize,
        hosts: Vec<String>,
    },
    HostStarted {
        host: String,
    },
    /// The host stands at a sync point, such as `barrier`, until its next event.
    HostWaiting {
        host: String,
        at: &'static str,
    },
    /// A skipped step finishes without starting.
    StepStarted {
        step: Rc<Step>,
    },
    /// One line of a command's output.
    Output {
        step: Rc<Step>,
        stream: Stream,
        line: String,
    },
    /// How far an upload, a download or a snapshot has come. About once a second, from its first second on.
    Transferring {
        step: Rc<Step>,
        bytes: u64,
        total: Option<u64>,
    },
    /// Attempt `attempt` of `attempts` did not do; the next starts after the delay.
    Retrying {
        step: Rc<Step>,
        attempt: u64,
        attempts: u64,
        delay_ms: u64,
        reason: String,
    },
    StepFinished {
        step: Rc<Step>,
        status: Status,
        duration_ms: u64,
        /// Always shown: what `debug` prints, or why the step failed or is unknown.
        message: Option<String>,
        result: serde_json::Value,
        diffs: Vec<Diff>,
    },
    /// A `rescue` block begins.
    Rescuing {
        host: String,
        message: String,
    },
    /// A failure that counts: it ends its host's play, or the run. The notes are the calls that led there.
    Failure {
        host: String,
        error: Diagnostic,
    },
    HostFinished {
        host: String,
        status: HostStatus,
    },
    PlayFinished {
        play: String,
        failed: bool,
    },
    Warning {
        host: Option<String>,
        message: String,
    },
    /// `rollplay stop` has asked that no further host starts.
    Stopping,
    /// `forced` on the second signal.
    Interrupted {
        forced: bool,
    },
    RunFinished {
        exit_code: u8,
        duration_ms: u64,
        recap: IndexMap<String, Tally>,
        /// The command line that continues a run which did not succeed.
        resume: Option<String>,
    },
}

#[derive(Debug, Serialize)]
pub struct Step {
    /// Unique in the run.
    pub number: u64,
    /// With `host`, the step's identity: the path of plays, calls and loop items that leads to it.
    pub id: String,
    pub host: String,
    /// The host that does the work, if it is another.
    pub on: Option<String>,
    pub label: String,
    /// `None` for a block or a call of a task.
    pub module: Option<&'static str>,
    pub location: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    Changed,
    Skipped,
    /// A dry run cannot tell.
    Unknown,
    Ignored,
    /// Its result is that of an earlier attempt.
    Replayed,
    Failed,
    Unreachable,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HostStatus {
    Finished,
    Failed,
    Unreachable,
    /// Held back by other hosts' failures, or by an interrupt.
    Stopped,
}

/// One host's line of the recap. A step counts under one status; `failed` counts only unrescued failures.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub ok: u64,
    pub changed: u64,
    pub skipped: u64,
    pub unknown: u64,
    pub ignored: u64,
    pub replayed: u64,
    pub rescued: u64,
    pub failed: u64,
    pub unreachable: u64,
}
