//! What a run writes down so that it can be resumed. docs/resume.md describes the format.

mod history;
mod lines;
mod record;
mod store;
#[cfg(test)]
mod tests;
mod writer;

pub use history::{History, Key, Logged};
pub use record::{
    Answer, End, Entry, Fate, Header, Invocation, Kind, Notice, Record, Serial, StepEntry, Target, VERSION,
    now, short_hash,
};
pub use store::{Store, Summary};
pub use writer::Writer;
