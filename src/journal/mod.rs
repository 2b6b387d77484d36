//! What a run writes down so that it can be resumed. docs/resume.md describes the format.

mod format_1;
mod history;
mod key;
mod lines;
mod outline;
mod record;
mod stop;
mod store;
#[cfg(test)]
mod tests;
mod writer;

pub use format_1::unkeyed_hash;
pub use history::{History, Key, Logged};
pub use key::{RunKey, random_key};
pub use record::{
    Addresses, Answer, Audit, End, Entry, Header, HostOutcome, Invocation, Kind, Notice, Record, Serial,
    StepEntry, Target, VERSION, Verdict, now,
};
pub use stop::StopRequest;
pub use store::{Store, Summary};
pub use writer::Writer;
