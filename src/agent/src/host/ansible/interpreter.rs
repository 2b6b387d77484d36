//! A Python that has loaded Ansible's library once, and forks for each call. It ends with the agent.

use std::io::{self, PipeReader, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::python::CommandLine;
use crate::ansible::RUNNER;
use crate::host::custom::last_lines;
use crate::host::{Context, MAX_CAPTURED_BYTES, OrFail, Result, supervise};
use crate::protocol::Fields;

/// Starts each of the runner's own lines.
const MARK: u8 = 0x1e;
const MOST_IDLE: usize = 4;

static IDLE: Mutex<Vec<Interpreter>> = Mutex::new(Vec::new());

/// All that an interpreter takes in as it starts.
#[derive(PartialEq, Eq)]
struct Setup {
    python: CommandLine,
    /// Changes when Python is upgraded.
    inode: Option<u64>,
    bundle: PathBuf,
    env: Vec<(String, String)>,
}

pub(super) struct Interpreter {
    setup: Setup,
    child: Child,
    /// Its stdout and stderr.
    output: PipeReader,
    unread: Vec<u8>,
}

#[derive(Deserialize)]
pub(super) struct Ended {
    pub rc: i32,
    pub result: Option<Fields>,
    pub stdout: String,
    pub stderr: String,
}

impl Interpreter {
    pub fn for_step(context: &Context, python: &CommandLine, bundle: &Path, scratch: &Path) -> Result<Self> {
        let inode = python.program.metadata().ok().map(|file| file.ino());
        let setup = Setup { python: python.clone(), inode, bundle: bundle.into(), env: context.env.into() };
        let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
        idle.retain_mut(|it| matches!(it.child.try_wait(), Ok(None)));
        match idle.iter().position(|it| it.setup == setup) {
            Some(index) => Ok(idle.remove(index)),
            None => Self::start(setup, scratch).or_cannot("run", &python.program),
        }
    }

    fn start(setup: Setup, scratch: &Path) -> io::Result<Self> {
        let (output, writer) = io::pipe()?;
        let mut command = Command::new(&setup.python.program);
        command.args(&setup.python.arguments).arg(setup.bundle.join(RUNNER));
        command.arg(scratch).arg(MAX_CAPTURED_BYTES.to_string()).envs(setup.env.iter().cloned());
        command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).process_group(0);
        Ok(Self { child: command.spawn()?, setup, output, unread: vec![] })
    }

    /// `input` is what the module reads. Its process group is ended when the step is killed or out of time.
    pub fn run(mut self, context: &Context, module: &str, input: &str) -> Result<Ended> {
        let request = format!("{}\n", serde_json::json!([module, input]));
        // If it has ended, its last output says why.
        let _ = self.child.stdin.as_mut().map(|stdin| stdin.write_all(request.as_bytes()));
        let group = self.answer::<i32>(Wait::Step(context)).map(|id| Pid::from_raw(id.max(0)))?;
        let ended = self.answer(Wait::Step(context));
        match (&ended, group) {
            (Ok(_), _) => self.keep(),
            (Err(_), Some(group)) => {
                let _ = kill_process_group(group, Signal::TERM);
                let _ = kill_process_group(group, Signal::CONT);
                let _ = self.answer::<Ended>(Wait::Until(Instant::now() + supervise::GRACE));
                let _ = kill_process_group(group, Signal::KILL);
            }
            (Err(_), None) => {}
        }
        ended
    }

    fn keep(self) {
        let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
        idle.push(self);
        if idle.len() > MOST_IDLE {
            idle.remove(0);
        }
    }

    fn answer<T: DeserializeOwned>(&mut self, wait: Wait) -> Result<T> {
        let mut buffer = vec![0; 64 << 10];
        loop {
            if let Some(start) = self.unread.iter().position(|byte| *byte == MARK)
                && let Some(length) = self.unread[start..].iter().position(|byte| *byte == b'\n')
            {
                let line: Vec<u8> = self.unread.drain(..=start + length).skip(start + 1).collect();
                return serde_json::from_slice(&line).or_fail("cannot read Python's answer");
            }
            if wait.for_input(&self.output)? {
                match self.output.read(&mut buffer).or_fail("cannot read Python's answer")? {
                    0 => {
                        let said = last_lines(&String::from_utf8_lossy(&self.unread));
                        return Err(format!(
                            "{} ended without an answer{said}",
                            self.setup.python.program.display()
                        )
                        .into());
                    }
                    length => self.unread.extend(&buffer[..length]),
                }
            }
        }
    }
}

impl Drop for Interpreter {
    fn drop(&mut self) {
        // Once it is reaped, its group's ID may be another's.
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

#[derive(Clone, Copy)]
enum Wait<'a> {
    Step(&'a Context<'a>),
    Until(Instant),
}

impl Wait<'_> {
    /// Whether the pipe can be read. Fails when the time is up.
    fn for_input(self, pipe: &PipeReader) -> Result<bool> {
        let mut watched = vec![PollFd::new(pipe, PollFlags::IN)];
        let limit: Option<Duration> = match self {
            Self::Step(context) => {
                context.check()?;
                watched.push(context.kill.watch());
                context.remaining()
            }
            Self::Until(deadline) => {
                Some(deadline.checked_duration_since(Instant::now()).ok_or("timed out")?)
            }
        };
        supervise::poll(&mut watched, limit).or_fail("cannot wait for Python")?;
        Ok(!watched[0].revents().is_empty())
    }
}
