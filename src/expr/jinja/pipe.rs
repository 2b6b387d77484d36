//! Runs a program on the controller, as for a `pipe` lookup.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process};

use super::data::Outcome;
use crate::diag::file::MAX_FILE_BYTES;
use crate::expr::Directory;
use crate::value::Duration;

/// How often to see whether the shell has ended, when nothing is printed.
const POLL_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 5_000_000 };

pub fn pipe(command: &str, timeout: Duration, directory: &Directory) -> Outcome<String> {
    let mut shell = Command::new("/bin/sh");
    // The command may hold a secret, and anyone can read a process's arguments.
    shell.args(["-c", r#"eval "unset ROLLPLAY_PIPE; $ROLLPLAY_PIPE""#]).env("ROLLPLAY_PIPE", command);
    if let Some(directory) = directory.on_disk(".") {
        shell.current_dir(directory);
    }
    Ok(capture(shell, command, timeout)?.0)
}

/// What a program prints on stdout and stderr, if it succeeds in time. Errors call it `name`.
pub fn capture(mut program: Command, name: &str, timeout: Duration) -> Outcome<(String, String)> {
    program.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = program.spawn().map_err(|error| format!("cannot run `{name}`: {error}"))?;
    let (status, [stdout, stderr]) = collect(&mut child, timeout).map_err(|why| {
        end_family(Pid::from_child(&child));
        _ = child.wait();
        format!("`{name}` was ended: {why}")
    })?;
    let said = String::from_utf8_lossy(&stderr).trim().to_owned();
    if !status.success() {
        return Err(format!("`{name}` failed ({status}): {said}").trim_end_matches(": ").into());
    }
    Ok((String::from_utf8(stdout).map_err(|_| format!("the output of `{name}` is not UTF-8"))?, said))
}

/// It does not wait for a daemon that the command leaves behind with its output open.
fn collect(child: &mut Child, timeout: Duration) -> io::Result<(ExitStatus, [Vec<u8>; 2])> {
    let started = Instant::now();
    let streams = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
    let mut streams = streams.map(|stream| stream.map(File::from));
    for stream in streams.iter().flatten() {
        rustix::io::ioctl_fionbio(stream, true)?;
    }
    let mut printed = [Vec::new(), Vec::new()];
    loop {
        let status = child.try_wait()?;
        for (stream, bytes) in streams.iter_mut().zip(&mut printed) {
            let room = (MAX_FILE_BYTES + 1 - bytes.len()) as u64;
            // An error is "would block", after all that was there has been read.
            stream.take_if(|stream| stream.take(room).read_to_end(bytes).is_ok());
            if bytes.len() > MAX_FILE_BYTES {
                let limit = MAX_FILE_BYTES >> 20;
                return Err(io::Error::other(format!("it printed more than the limit of {limit} MiB")));
            }
        }
        if let Some(status) = status {
            return Ok((status, printed));
        }
        if started.elapsed() > timeout.std() {
            return Err(io::Error::other(format!("it ran past its `timeout` of {timeout}")));
        }
        let mut open: Vec<_> =
            streams.iter().flatten().map(|stream| PollFd::new(stream, PollFlags::IN)).collect();
        _ = poll(&mut open, Some(&POLL_INTERVAL));
    }
}

/// A process group of its own would be simpler, but would cut the command off from Ctrl-C and the terminal.
fn end_family(process: Pid) {
    _ = kill_process(process, Signal::STOP);
    let id = process.as_raw_pid();
    // Only Linux has the file, and not every build of it.
    let asked = |_| Command::new("pgrep").args(["-P", &id.to_string()]).output().map(|output| output.stdout);
    let listed = fs::read(format!("/proc/{id}/task/{id}/children")).or_else(asked).unwrap_or_default();
    let children = String::from_utf8_lossy(&listed);
    children.split_whitespace().filter_map(|child| Pid::from_raw(child.parse().ok()?)).for_each(end_family);
    _ = kill_process(process, Signal::KILL);
}
