use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tempfile::NamedTempFile;

use super::lab::CHECKOUT;
use super::{Lab, Output, wait_until};

/// Only turns a hang into a failure.
const TIMEOUT: Duration = Duration::from_mins(10);

impl Lab {
    /// `rollplay run` of a playbook with this text, kept in the working directory.
    pub fn play(&self, text: &str) -> Rollplay<'_> {
        self.playbook(self.write("test.play", text))
    }

    /// `rollplay run` of a file. A relative path starts at the top of the checkout.
    pub fn playbook(&self, path: impl AsRef<Path>) -> Rollplay<'_> {
        self.rollplay().arg("run").arg(Path::new(CHECKOUT).join(path))
    }

    /// Kills the run each time that its journal has gained so many records, and resumes it, until it ends by itself.
    #[track_caller]
    pub fn run_with_kills<'lab>(&'lab self, run: impl Fn() -> Rollplay<'lab>, records: usize) -> Output {
        let (mut output, mut kills) = (run().spawn().kill_after(self, records), 0);
        while output.code.is_none() {
            kills += 1;
            // A resume writes its reads again, so it gets further each time only with more records.
            output = run().arg("--resume").spawn().kill_after(self, records + kills * records / 4);
        }
        assert!(kills > 0, "it ended before the first kill\n{output}");
        // The last kill may come after the run's last record.
        if output.contains("has finished") { Output { code: Some(0), ..output } } else { output }
    }

    /// rollplay with no arguments yet. It finds the lab's inventory unless given `-i`.
    pub fn rollplay(&self) -> Rollplay<'_> {
        Rollplay { lab: self, command: self.command(binary()) }
    }
}

/// Cargo tells tests where the binary is. An example lives one directory below it.
fn binary() -> PathBuf {
    option_env!("CARGO_BIN_EXE_rollplay").map_or_else(
        || std::env::current_exe().unwrap().parent().unwrap().with_file_name("rollplay"),
        PathBuf::from,
    )
}

pub struct Rollplay<'lab> {
    lab: &'lab Lab,
    command: Command,
}

impl Rollplay<'_> {
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    /// `-e name=value`
    pub fn var(self, name: &str, value: &str) -> Self {
        self.args(["-e", &format!("{name}={value}")])
    }

    pub fn json(self) -> Self {
        self.arg("--json")
    }

    /// For a caller that wants the output elsewhere.
    pub fn into_command(self) -> Command {
        self.command
    }

    #[track_caller]
    pub fn run(self) -> Output {
        self.spawn().wait()
    }

    pub fn spawn(mut self) -> Running {
        // Files, unlike pipes, neither fill up nor stay open in a process that was left behind.
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new_in(self.lab.directory()).unwrap());
        self.command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap()).process_group(0);
        Running { child: self.command.spawn().unwrap(), stdout, stderr }
    }
}

/// A rollplay in the background. It ends with its lab at the latest.
pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    /// Interrupts the whole process group, as a terminal does.
    pub fn ctrl_c(&self) {
        kill_process_group(Pid::from_child(&self.child), Signal::INT).unwrap();
    }

    /// Signals rollplay alone.
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    #[track_caller]
    pub fn wait_for_text(&mut self, text: &str) {
        wait_until(&format!("rollplay says {text:?}"), || {
            let ended = self.has_ended();
            let output = self.output();
            assert!(output.contains(text) || !ended, "rollplay ended without saying {text:?}\n{output}");
            output.contains(text)
        });
    }

    /// Kills it as soon as `condition` holds, which must be before it ends.
    #[track_caller]
    pub fn kill_when(mut self, what: &str, mut condition: impl FnMut() -> bool) -> Output {
        wait_until(what, || {
            let ended = self.has_ended();
            let holds = condition();
            assert!(holds || !ended, "rollplay ended first\n{}", self.output());
            holds
        });
        self.signal(Signal::KILL);
        self.wait()
    }

    /// Kills it once the lab's journals hold `records` more than they do now, unless it ends first.
    #[track_caller]
    pub fn kill_after(mut self, lab: &Lab, records: usize) -> Output {
        let journals = || fs::read_dir(lab.directory().join("state/rollplay/runs")).into_iter().flatten();
        // A journal only grows, so each look reads on from the last.
        let (mut open, mut seen) = (HashMap::new(), 0);
        let mut count = || {
            for path in journals().map(|entry| entry.unwrap().path()) {
                let file = open.entry(path).or_insert_with_key(|path| fs::File::open(path).unwrap());
                let mut added = Vec::new();
                file.read_to_end(&mut added).unwrap();
                seen += added.split(|byte| *byte == b'\n').count() - 1;
            }
            seen
        };
        let (enough, deadline) = (count() + records, Instant::now() + TIMEOUT);
        while !self.has_ended() && Instant::now() < deadline {
            if count() >= enough {
                self.signal(Signal::KILL);
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        self.wait()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    #[track_caller]
    pub fn wait(mut self) -> Output {
        let deadline = Instant::now() + TIMEOUT;
        while !self.has_ended() {
            assert!(Instant::now() < deadline, "rollplay hangs\n{}", self.output());
            std::thread::sleep(Duration::from_millis(20));
        }
        self.output()
    }

    /// What it has printed so far.
    pub fn output(&mut self) -> Output {
        let code = self.child.try_wait().unwrap().and_then(|status| status.code());
        let read = |file| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
        Output { code, stdout: read(&self.stdout), stderr: read(&self.stderr) }
    }
}
