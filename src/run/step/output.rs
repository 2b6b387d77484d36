use rollplay_agent::protocol::Stream;

use super::Completion;
use crate::run::event::Event;
use crate::run::shared::Run;
use crate::value::{self, PrivateKeys};

/// Output with no line end is shown in pieces of about this many bytes.
const LONGEST_LINE: usize = 64 << 10;

/// Cuts a command's output into lines, so that a secret is never split across two events.
#[derive(Default)]
pub struct Lines {
    stdout: Open,
    stderr: Open,
}

#[derive(Default)]
struct Open {
    line: Vec<u8>,
    keys: PrivateKeys,
}

impl Lines {
    pub fn add(&mut self, stream: Stream, bytes: &[u8], run: &Run, completion: &Completion) {
        let open = if stream == Stream::Stdout { &mut self.stdout } else { &mut self.stderr };
        for part in bytes.split_inclusive(|byte| *byte == b'\n') {
            open.line.extend(part);
            if open.line.ends_with(b"\n") || open.line.len() >= LONGEST_LINE {
                open.show(stream, run, completion);
            }
        }
    }

    pub fn finish(self, run: &Run, completion: &Completion) {
        for (stream, mut rest) in [(Stream::Stdout, self.stdout), (Stream::Stderr, self.stderr)] {
            if !rest.line.is_empty() {
                rest.show(stream, run, completion);
            }
        }
    }
}

impl Open {
    fn show(&mut self, stream: Stream, run: &Run, completion: &Completion) {
        let line = std::mem::take(&mut self.line);
        let line =
            value::mask_all(&self.keys.mask(String::from_utf8_lossy(&line).trim_end_matches(['\n', '\r'])));
        run.emit(Event::Output { step: completion.step.clone(), stream, line });
    }
}
