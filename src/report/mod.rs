//! Shows events on a terminal, as plain lines or as JSON.

mod board;
mod clock;
mod diff;
mod failures;
mod grouped;
mod json;
mod live;
mod plain;
mod recap;
mod record;
mod runs;
mod steps;
mod style;
pub mod test_results;
#[cfg(test)]
mod tests;
mod transcript;

use std::io::{self, IsTerminal};
use std::rc::Rc;

use anstream::{AutoStream, ColorChoice};

pub use self::grouped::Grouped;
pub use self::json::escaped as escaped_json;
pub use self::live::set_prompting;
pub use self::record::{RecordFormat, describe_run};
pub use self::runs::list_runs;
use self::style::Paint;
pub use self::style::{count, one_line};
use self::transcript::{Settings, Transcript};
use crate::run::event::Sink;

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    pub json: bool,
    pub verbosity: u8,
    pub diff: bool,
    pub quiet: bool,
}

/// The sink that suits the options and wherever stdout leads.
pub fn reporter(options: Options) -> Rc<dyn Sink> {
    if options.json {
        return Rc::new(json::Json);
    }
    let paint = Paint(colour_on_stdout());
    let transcript = Transcript::new(Settings {
        options,
        stdout: paint,
        stderr: Paint(colour_on_stderr()),
        one_destination: stdout_is_stderr(),
        clock: clock::time_of_day,
    });
    if io::stdout().is_terminal() && !console::is_dumb() {
        Rc::new(live::Live::start(transcript, paint))
    } else {
        Rc::new(plain::Plain::new(transcript))
    }
}

/// Follows `NO_COLOR`, `CLICOLOR_FORCE` and `TERM`.
pub fn colour_on_stderr() -> bool {
    AutoStream::choice(&io::stderr()) != ColorChoice::Never
}

pub fn colour_on_stdout() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

fn stdout_is_stderr() -> bool {
    match (rustix::fs::fstat(io::stdout()), rustix::fs::fstat(io::stderr())) {
        (Ok(out), Ok(err)) => (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino),
        _ => false,
    }
}
