//! Supervises a started process: feeds it, drains it, and ends its group when told to.

use std::io::{self, ErrorKind, PipeWriter, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::thread;
use std::time::{Duration, Instant};

use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::context::timed_out;
use super::{Context, Output};
use crate::protocol::Stream;

/// How long a process group has between TERM and KILL.
pub(super) const GRACE: Duration = Duration::from_secs(2);

/// How long output is awaited after the program's exit. What still holds the pipe then is a daemon.
const LINGER: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Plan {
    pub input: Vec<u8>,
    pub timeout: Option<Duration>,
    pub stream: bool,
}

pub(super) fn to_the_end(context: &Context, mut child: Child, plan: &Plan) -> io::Result<Output> {
    let group = Pid::from_child(&child);
    let watched = Watch::new(context, &mut child, plan).and_then(|watch| watch.follow(group));
    if watched.is_err() {
        let _ = kill_process_group(group, Signal::KILL);
    }
    // A process that even KILL does not end, such as one stuck on a dead mount, must not hold the step.
    let exited = child.try_wait()?;
    let rc = exited.and_then(|status| status.code().or(status.signal().map(|signal| -signal)));
    Ok(Output { rc: rc.unwrap_or(-Signal::KILL.as_raw()), ..watched? })
}

struct Watch<'a> {
    context: &'a Context<'a>,
    plan: &'a Plan,
    unsent: &'a [u8],
    stdin: Option<PipeWriter>,
    streams: [Option<OwnedFd>; 2],
    /// Becomes readable when the program exits, and is then dropped.
    running: Option<OwnedFd>,
    output: Output,
}

impl<'a> Watch<'a> {
    fn new(context: &'a Context<'a>, child: &mut Child, plan: &'a Plan) -> io::Result<Self> {
        let running = exit_notice(Pid::from_child(child))?;
        let stdin = child.stdin.take().map(|pipe| PipeWriter::from(OwnedFd::from(pipe)));
        if let Some(stdin) = &stdin {
            rustix::io::ioctl_fionbio(stdin, true)?;
        }
        let streams = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
        let (unsent, output) = (&plan.input[..], Output::default());
        Ok(Self { context, plan, unsent, stdin, streams, running: Some(running), output })
    }

    fn follow(mut self, group: Pid) -> io::Result<Output> {
        let started = Instant::now();
        while self.running.is_some() {
            let own_limit = self.plan.timeout.map(|timeout| timeout.saturating_sub(started.elapsed()));
            let expired = self.plan.timeout.filter(|_| own_limit == Some(Duration::ZERO));
            self.output.cut_short = self.context.check().err().or(expired.map(timed_out));
            if self.output.cut_short.is_some() {
                let _ = kill_process_group(group, Signal::TERM);
                // A stopped process would not see the TERM.
                let _ = kill_process_group(group, Signal::CONT);
                self.wind_down(GRACE)?;
                // The leader is not reaped yet, so the group's ID cannot have passed to another.
                let _ = kill_process_group(group, Signal::KILL);
                break;
            }
            self.step(own_limit.into_iter().chain(self.context.remaining()).min(), true)?;
        }
        self.wind_down(LINGER)?;
        Ok(self.output)
    }

    /// Waits, at most this long, for the exit and the end of both streams.
    fn wind_down(&mut self, limit: Duration) -> io::Result<()> {
        let deadline = Instant::now() + limit;
        self.stdin = None;
        while self.running.is_some() || self.streams.iter().any(Option::is_some) {
            let left = deadline.saturating_duration_since(Instant::now());
            self.step(Some(left), false)?;
            if left.is_zero() {
                break;
            }
        }
        Ok(())
    }

    /// Waits until something can be done, and does it.
    fn step(&mut self, limit: Option<Duration>, wake_on_kill: bool) -> io::Result<()> {
        let readers = [&self.streams[0], &self.streams[1], &self.running];
        let mut watched: Vec<_> =
            readers.into_iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        watched.extend(self.stdin.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT)));
        watched.extend(wake_on_kill.then(|| self.context.kill.watch()));
        poll(&mut watched, limit)?;
        let mut ready = watched.iter().map(|watched| !watched.revents().is_empty());
        let [stdout, stderr, exited] = readers.map(|pipe| pipe.is_some() && ready.next() == Some(true));

        for (stream, _) in [(Stream::Stdout, stdout), (Stream::Stderr, stderr)].iter().filter(|pair| pair.1) {
            self.drain(*stream)?;
        }
        if exited {
            self.running = None;
        }
        self.feed();
        Ok(())
    }

    fn drain(&mut self, stream: Stream) -> io::Result<()> {
        let (slot, captured) = match stream {
            Stream::Stdout => (&mut self.streams[0], &mut self.output.stdout),
            Stream::Stderr => (&mut self.streams[1], &mut self.output.stderr),
        };
        let Some(pipe) = slot else { return Ok(()) };
        // As large as a pipe, so that one read takes all that is there.
        let mut buffer = Vec::with_capacity(64 << 10);
        match rustix::io::read(pipe, spare_capacity(&mut buffer)) {
            Ok(0) => *slot = None,
            Ok(_) => {
                captured.push(&buffer);
                if self.plan.stream {
                    self.context.peer.output(stream, &buffer);
                }
            }
            Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    fn feed(&mut self) {
        let Some(pipe) = &mut self.stdin else { return };
        match pipe.write(self.unsent) {
            Ok(length) => self.unsent = &self.unsent[length..],
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            // A program is free not to read its input.
            Err(_) => self.unsent = &[],
        }
        if self.unsent.is_empty() {
            self.stdin = None;
        }
    }
}

fn exit_notice(pid: Pid) -> io::Result<OwnedFd> {
    #[cfg(target_os = "linux")]
    if let Ok(notice) = rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()) {
        return Ok(notice);
    }
    exit_notice_by_thread(pid)
}

/// For Linux before 5.3, and other systems.
fn exit_notice_by_thread(pid: Pid) -> io::Result<OwnedFd> {
    let (notice, running) = io::pipe()?;
    thread::Builder::new().stack_size(64 << 10).spawn(move || {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(pid), options));
        drop(running);
    })?;
    Ok(notice.into())
}

/// Returns when a descriptor is ready, the time is up or a signal came.
pub(super) fn poll(watched: &mut [PollFd], limit: Option<Duration>) -> io::Result<()> {
    let limit = limit.and_then(|limit| Timespec::try_from(limit).ok());
    match rustix::event::poll(watched, limit.as_ref()) {
        Ok(_) | Err(Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn both_notices_tell_of_an_exit_and_leave_its_status() {
        for notice_of in [exit_notice, exit_notice_by_thread] {
            let mut child =
                Command::new("sh").args(["-c", "cat; exit 3"]).stdin(Stdio::piped()).spawn().unwrap();
            let notice = notice_of(Pid::from_child(&child)).unwrap();
            let is_ready = |limit| {
                let mut watched = [PollFd::new(&notice, PollFlags::IN)];
                poll(&mut watched, limit).unwrap();
                !watched[0].revents().is_empty()
            };
            assert!(!is_ready(Some(Duration::ZERO)));
            child.stdin.take();
            assert!(is_ready(None));
            assert_eq!(child.try_wait().unwrap().unwrap().code(), Some(3));
        }
    }
}
