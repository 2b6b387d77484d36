//! Lines and nothing else, for a pipe, a file or a dumb terminal.

use std::cell::RefCell;
use std::io::{self, Write};

use super::transcript::Transcript;
use crate::run::event::{Event, Sink};

pub struct Plain(RefCell<Transcript>);

impl Plain {
    pub fn new(transcript: Transcript) -> Self {
        Self(RefCell::new(transcript))
    }
}

impl Sink for Plain {
    fn emit(&self, event: Event) {
        self.0.borrow_mut().tell(&event).print();
    }

    fn shows_results(&self) -> bool {
        self.0.borrow().shows_results()
    }
}

/// Whole lines, ready to print.
pub struct Text {
    pub lines: String,
    pub for_stderr: bool,
}

impl Text {
    pub fn stdout(lines: String) -> Self {
        Self { lines, for_stderr: false }
    }

    pub fn stderr(lines: String) -> Self {
        Self { lines, for_stderr: true }
    }

    /// A reader that went away is no reason to stop a rollout halfway, so errors are ignored.
    pub fn print(&self) {
        let stream: &mut dyn Write = if self.for_stderr { &mut io::stderr() } else { &mut io::stdout() };
        let _ = stream.write_all(self.lines.as_bytes()).and_then(|()| stream.flush());
    }
}
