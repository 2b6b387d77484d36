//! Keeps a run's journal, and continues a run from it.
//!
//! A resumed run walks the playbook from its top, and takes from the journal all that has happened
//! before. It does so twice. A silent *validation pass* changes nothing: it fetches receipts, checks that
//! the playbook still makes the same changes, and sees which reads those changes used. From that
//! comes a plan of what to forget. The real walk then does all that the journal does not have.
//! In between, a second validation pass asks the checks of unfinished turns again.

mod checks;
mod findings;
mod hosts;
mod journal_state;
mod marks;
mod plan;
mod receipts;
mod replay;
mod scope;
mod shared;
mod signature;
mod uses;
mod validation;
mod values;

pub use self::hosts::claim_hosts;
pub use self::journal_state::{JournalState, Sent};
pub use self::marks::{Past, Turn};
pub use self::replay::{Intent, Role, Unkeyed};
pub use self::scope::{JournalScope, Origins};
pub use self::uses::Uses;
pub use self::validation::{Refusal, finish_validation};
use crate::journal::{History, Invocation, Writer};

/// The journal that a run adds to.
pub struct Journal {
    /// Of a fresh run, only the header and the handlers that it takes over.
    pub history: History,
    pub writer: Writer,
    pub resume: Option<Resume>,
    /// Tells another operator whose run this is.
    pub owner: String,
    /// The command line that continues the run. Empty if none does.
    pub command: String,
}

#[derive(Default)]
pub struct Resume {
    pub unknown: Option<WhenUnknown>,
    pub hosts_moved: bool,
    pub trust_checks: bool,
    /// Under `--check`, even a validation pass only looks at a lock.
    pub dry: bool,
    pub invocation: Invocation,
}

/// What to do with a command that may have run, or that a block would repeat.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum WhenUnknown {
    /// Run it again
    Retry,
    /// Take it as done
    Skip,
}
