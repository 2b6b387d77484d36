//! Runs a program in a process group of its own, and captures what it prints.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::io::Errno;
use serde_json::json;

use super::supervise::{self, Plan};
use super::{Context, Failure, OrFail, Result};

/// How much of each of a program's two streams is kept. Past it, the middle is dropped.
pub const MAX_CAPTURED_BYTES: usize = 8 << 20;

/// Made by [`Context::process`]. The process group is ended when the step is killed or out of time.
#[must_use]
pub struct Process<'a> {
    context: &'a Context<'a>,
    command: Command,
    plan: Plan,
    /// Its output is only a log, of which the middle may be dropped.
    is_log: bool,
}

impl<'a> Process<'a> {
    pub(super) fn new(context: &'a Context<'a>, program: &OsStr) -> Self {
        let mut command = Command::new(program);
        command.envs(context.env.iter().cloned()).process_group(0);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self { context, command, plan: Plan::default(), is_log: false }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    /// Sets a variable, over the step's.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn current_dir(mut self, directory: &Path) -> Self {
        self.command.current_dir(directory);
        self
    }

    /// What the program reads. Without it, stdin is empty.
    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.command.stdin(Stdio::piped());
        self.plan.input = input.into();
        self
    }

    /// A limit for this program alone. The step's applies too.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.plan.timeout = Some(timeout);
        self
    }

    /// Takes the output for a log, and shows it live if the user asked for that.
    pub fn streamed(mut self) -> Self {
        (self.plan.stream, self.is_log) = (self.context.stream, true);
        self
    }

    /// Runs the program, whatever its status. One that cannot start fails with a shell's `rc`: 127 or 126.
    ///
    /// Unless it is [streamed](Self::streamed), stdout is an answer to be read, so one that does not fit fails.
    pub fn run(self) -> Result<Output> {
        let (program, is_log) = (self.command.get_program().display().to_string(), self.is_log);
        let mut output = self.attempt()?;
        if output.stdout.is_truncated() && !is_log {
            let limit = MAX_CAPTURED_BYTES >> 20;
            output
                .cut_short
                .get_or_insert(format!("{program} printed more than the limit of {limit} MiB").into());
        }
        output.cut_short.take().map_or(Ok(output), Err)
    }

    /// Like [`Self::run`], but a status other than 0 is a failure that quotes the end of the program's output.
    pub fn succeed(self) -> Result<Output> {
        let program = self.command.get_program().display().to_string();
        let output = self.run()?;
        if output.success() {
            return Ok(output);
        }
        let said = if output.stderr.head.trim_ascii().is_empty() { &output.stdout } else { &output.stderr };
        let said = said.text();
        let lines: Vec<_> = said.trim().lines().collect();
        let last = lines[lines.len().saturating_sub(20)..].join("\n");
        let separator = if last.is_empty() { "" } else { ": " };
        Err(format!("{program} {}{separator}{last}", output.status()).into())
    }

    /// Like [`Self::run`], but keeps what the program printed before a timeout or a kill.
    pub fn attempt(mut self) -> Result<Output> {
        self.context.check()?;
        let program = Path::new(self.command.get_program()).to_owned();
        // One directory in `PATH` that this user cannot enter makes every missing program look forbidden.
        let spawned = self.command.spawn().map_err(|error| match error.kind() {
            ErrorKind::PermissionDenied if self.is_missing_from_path(&program) => Errno::NOENT.into(),
            _ => error,
        });
        let missing = spawned.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound);
        let child = spawned
            .or_cannot("run", &program)
            .map_err(|failure| failure.with_result(&json!({"rc": if missing { 127 } else { 126 }})))?;
        supervise::to_the_end(self.context, child, &self.plan).or_cannot("wait for", &program)
    }

    fn is_missing_from_path(&self, program: &Path) -> bool {
        program.components().count() == 1
            && !super::platform::has_program(self.context, &program.to_string_lossy())
    }
}

#[derive(Debug, Default)]
pub struct Output {
    /// The exit status, or minus the number of the signal that ended the program.
    pub rc: i32,
    pub stdout: Captured,
    pub stderr: Captured,
    /// Why the agent ended the program. Only [`Process::attempt`] leaves it set.
    pub cut_short: Option<Failure>,
}

impl Output {
    pub fn success(&self) -> bool {
        self.rc == 0
    }

    /// How it ended, to follow the program's name in a sentence.
    pub fn status(&self) -> String {
        match self.rc {
            rc @ 0.. => format!("exited with status {rc}"),
            signal => format!("was ended by signal {}", -signal),
        }
    }
}

/// One stream of output, within [`MAX_CAPTURED_BYTES`].
#[derive(Debug, Default)]
pub struct Captured {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl Captured {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        const HALF: usize = MAX_CAPTURED_BYTES / 2;
        let (head, tail) = bytes.split_at(bytes.len().min(HALF - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(HALF);
        self.tail.drain(..excess);
        self.dropped = self.dropped.saturating_add(excess);
    }

    pub fn is_truncated(&self) -> bool {
        self.dropped > 0
    }

    /// The output, with U+FFFD for bytes that are not UTF-8, and a line that marks any dropped part.
    pub fn text(&self) -> String {
        let gap = match self.dropped {
            0 => String::new(),
            dropped => format!("\n[{dropped} bytes of output left out]\n"),
        };
        let (front, back) = self.tail.as_slices();
        String::from_utf8_lossy(&[&self.head, gap.as_bytes(), front, back].concat()).into_owned()
    }
}
