use rollplay_agent::protocol::Stream;

use super::Ending;
use crate::run::event::Event;
use crate::run::shared::Run;
use crate::value;

/// Output with no line end is shown in pieces of about this many bytes.
const LONGEST_LINE: usize = 64 << 10;

/// Cuts a command's output into lines, so that a secret is never split across two events.
#[derive(Default)]
pub struct Lines {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Lines {
    pub fn add(&mut self, stream: Stream, bytes: &[u8], run: &Run, ending: &Ending) {
        let open = if stream == Stream::Stdout { &mut self.stdout } else { &mut self.stderr };
        for part in bytes.split_inclusive(|byte| *byte == b'\n') {
            open.extend(part);
            if open.ends_with(b"\n") || open.len() >= LONGEST_LINE {
                show(stream, &std::mem::take(open), run, ending);
            }
        }
    }

    pub fn finish(self, run: &Run, ending: &Ending) {
        for (stream, rest) in [(Stream::Stdout, self.stdout), (Stream::Stderr, self.stderr)] {
            if !rest.is_empty() {
                show(stream, &rest, run, ending);
            }
        }
    }
}

fn show(stream: Stream, line: &[u8], run: &Run, ending: &Ending) {
    let line = value::mask(String::from_utf8_lossy(line).trim_end_matches(['\n', '\r']));
    run.emit(Event::Output { step: ending.step.clone(), stream, line });
}
