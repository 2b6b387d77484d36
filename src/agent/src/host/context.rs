//! What a module runs with: the request's switches, its deadline and the way to the controller.

use std::ffi::OsStr;
use std::io::{self, PipeReader, PipeWriter, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use super::{Failure, OrFail, Peer, Process, Result, supervise};
use crate::protocol::{Holder, Request, Upload};

#[expect(clippy::struct_excessive_bools, reason = "the switches are independent")]
pub struct Context<'a> {
    /// Predict, and change nothing.
    pub dry: bool,
    /// The playbook vouches that this call changes nothing.
    pub readonly: bool,
    /// Diffs are wanted.
    pub diff: bool,
    /// The step's environment, which [`Self::process`] adds to the agent's own.
    pub env: &'a [(String, String)],
    pub uploads: &'a [Upload],
    pub local_sha256: Option<&'a str>,
    pub holder: Option<&'a Holder>,
    pub peer: &'a dyn Peer,
    pub(super) stream: bool,
    pub(super) kill: &'a KillSwitch,
    timeout: Option<Duration>,
    started: Instant,
}

impl<'a> Context<'a> {
    pub fn new(request: &'a Request, peer: &'a dyn Peer, kill: &'a KillSwitch) -> Self {
        Self {
            dry: request.dry,
            readonly: request.readonly,
            diff: request.diff,
            env: &request.env,
            uploads: &request.uploads,
            local_sha256: request.local_sha256.as_deref(),
            holder: request.holder.as_ref(),
            peer,
            stream: request.stream,
            kill,
            timeout: request.timeout_ms.map(Duration::from_millis),
            started: Instant::now(),
        }
    }

    /// Fails once the step is killed or out of time. It is cheap: call it in every long loop.
    pub fn check(&self) -> Result<()> {
        if self.kill.is_thrown() {
            return Err(Failure::new("interrupted"));
        }
        match self.timeout {
            Some(timeout) if self.started.elapsed() >= timeout => Err(timed_out(timeout)),
            _ => Ok(()),
        }
    }

    /// How long the step may still take, if it has a timeout.
    pub fn remaining(&self) -> Option<Duration> {
        self.timeout.map(|timeout| timeout.saturating_sub(self.started.elapsed()))
    }

    /// Sleeps, but fails at once when the step is killed or out of time.
    pub fn sleep(&self, duration: Duration) -> Result<()> {
        let start = Instant::now();
        loop {
            self.check()?;
            let left = duration.saturating_sub(start.elapsed());
            if left.is_zero() {
                return Ok(());
            }
            let wait = left.min(self.remaining().unwrap_or(left));
            supervise::poll(&mut [self.kill.watch()], Some(wait)).or_fail("cannot wait")?;
        }
    }

    /// A variable of the step's environment, or else of the agent's.
    pub fn var(&self, name: &str) -> Option<String> {
        let given = self.env.iter().rfind(|(key, _)| key == name);
        given.map(|(_, value)| value.clone()).or_else(|| std::env::var(name).ok())
    }

    /// Prepares to run a program, which is looked up in `PATH`.
    pub fn process(&self, program: impl AsRef<OsStr>) -> Process<'_> {
        Process::new(self, program.as_ref())
    }

    /// The same for a program whose output is read, and so must be in English.
    pub fn tool(&self, program: impl AsRef<OsStr>) -> Process<'_> {
        self.process(program).env("LC_ALL", "C").env("LANGUAGE", "C")
    }
}

pub(super) fn timed_out(timeout: Duration) -> Failure {
    Failure::new(format!("timed out after {timeout:?}"))
}

/// Ends a running request from another thread. The pipe wakes whatever waits in `poll`.
#[derive(Debug)]
pub struct KillSwitch {
    thrown: AtomicBool,
    pipe: (PipeReader, PipeWriter),
}

impl KillSwitch {
    pub fn new() -> io::Result<Self> {
        Ok(Self { thrown: AtomicBool::new(false), pipe: io::pipe()? })
    }

    pub fn throw(&self) {
        if !self.thrown.swap(true, Ordering::SeqCst) {
            // One byte into an empty pipe whose reader is open cannot fail.
            let _ = (&self.pipe.1).write(&[0]);
        }
    }

    pub fn is_thrown(&self) -> bool {
        self.thrown.load(Ordering::SeqCst)
    }

    pub(super) fn watch(&self) -> PollFd<'_> {
        PollFd::new(&self.pipe.0, PollFlags::IN)
    }
}
