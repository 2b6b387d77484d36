//! The builder for end-to-end tests: a playbook in a scratch directory, run by the real binary.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value as Json;
use tempfile::TempDir;

pub const PLAYBOOK: &str = "site.play";

pub struct Case {
    directory: TempDir,
    env: Vec<(String, String)>,
}

impl Case {
    pub fn new(playbook: &str) -> Self {
        Self { directory: TempDir::new().unwrap(), env: vec![] }.file(PLAYBOOK, playbook)
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// An inventory whose group `web` has these lines. Every host in it is this machine.
    pub fn hosts(self, lines: &[&str]) -> Self {
        self.file(
            "inventory.ini",
            format!("[web]\n{}\n[all:vars]\nansible_connection=local\n", lines.join("\n")),
        )
    }

    pub fn program_file(self, name: &str, content: &str) -> Self {
        // By a child, as a file that this process holds open while another test forks cannot be run.
        let case = self.file("staged", content);
        assert!(case.program("install").args(["-D", "staged", name]).status().unwrap().success());
        case
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("cannot read {name}: {error}"))
    }

    /// Returns once the run has made this file.
    #[track_caller]
    pub fn await_file(&self, name: &str, run: &mut Child) {
        wait_until(|| self.path(name).exists() || run.try_wait().unwrap().is_some());
        assert!(self.path(name).exists(), "the run ended without making {name}");
    }

    /// Any program, in the scratch directory and with nothing of the user's settings.
    pub fn program(&self, program: &str) -> Command {
        // Shared, so that the agent is unpacked once for all tests.
        let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("home");
        fs::create_dir_all(&home).unwrap();
        let mut command = Command::new(program);
        command.current_dir(self.directory.path()).stdin(Stdio::null()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", home);
        command.env("XDG_STATE_HOME", self.path(".state")).envs(self.env.iter().cloned());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_rollplay"));
        command.args(arguments);
        command
    }

    pub fn rollplay(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// A line of bash, in which `rollplay` is the binary under test.
    pub fn bash(&self, line: &str) -> Ran {
        let script = format!("rollplay() {{ \"$0\" \"$@\"; }}; {line}");
        self.program("bash").args(["-c", &script, env!("CARGO_BIN_EXE_rollplay")]).output().unwrap().into()
    }

    /// rollplay with these words, on a terminal where each answer is typed once its prompt shows.
    pub fn typing(&self, words: &str, dialogue: &[(&str, &str)]) -> Ran {
        let mut script = self.program("script");
        script.args(["-qefc", &format!("exec \"$ROLLPLAY\" {words}"), "screen"]);
        script.env("ROLLPLAY", env!("CARGO_BIN_EXE_rollplay")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = script.spawn().unwrap();
        let mut keyboard = child.stdin.take().unwrap();
        for (prompt, answer) in dialogue {
            wait_for(&mut child, prompt);
            // A password's prompt shows just before the echo is turned off.
            std::thread::sleep(Duration::from_millis(300));
            writeln!(keyboard, "{answer}").unwrap();
        }
        let ran: Ran = child.wait_with_output().unwrap().into();
        Ran { stdout: self.read("screen"), ..ran }
    }

    /// `rollplay run site.play`, with plain output.
    pub fn run(&self, flags: &[&str]) -> Ran {
        self.rollplay(&[&["run", PLAYBOOK], flags].concat())
    }

    /// The same, where the controller may allocate no more than so many MiB.
    pub fn run_within(&self, mebibytes: u64, flags: &[&str]) -> Ran {
        // The kernel counts the main thread's stack, though it is only reserved.
        let mebibytes = mebibytes + 256;
        let mut capped = self.program("prlimit");
        capped.arg(format!("--data={}", mebibytes << 20)).arg(env!("CARGO_BIN_EXE_rollplay"));
        capped.args(["run", PLAYBOOK]).args(flags).output().unwrap().into()
    }

    /// The same with `--json`.
    pub fn json(&self, flags: &[&str]) -> Ran {
        self.run(&[&["--json"], flags].concat())
    }

    pub fn check(&self) -> Ran {
        self.rollplay(&["check", PLAYBOOK])
    }
}

/// The deadline only turns a hang into a failure.
#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_mins(2);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Reads the child's stdout up to `text`, and no further.
#[track_caller]
pub fn wait_for(child: &mut Child, text: &str) {
    let mut seen = vec![];
    while !seen.ends_with(text.as_bytes()) {
        let mut byte = [0];
        let read = child.stdout.as_mut().unwrap().read_exact(&mut byte);
        assert!(read.is_ok(), "{text:?} is not in:\n{}", String::from_utf8_lossy(&seen));
        seen.extend(byte);
    }
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    /// Stdout without the time of day at the start of lines, and without the time that a slow step took.
    pub fn untimed(&self) -> Vec<&str> {
        let is_time = |word: &str| word.len() == 8 && word.split(':').all(|part| part.parse::<u8>().is_ok());
        let lines = self.stdout.lines().map(|line| match line.split_once(' ') {
            Some((time, rest)) if is_time(time) => rest,
            _ => line,
        });
        lines
            .map(|line| line.rsplit_once("  (").filter(|_| line.ends_with("s)")).map_or(line, |it| it.0))
            .collect()
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{}", self.all());
        self
    }

    #[track_caller]
    pub fn shows(&self, text: &str) -> &Self {
        assert!(self.all().contains(text), "{text:?} is not in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn hides(&self, text: &str) -> &Self {
        assert!(!self.all().contains(text), "{text:?} is in:\n{}", self.all());
        self
    }

    /// The `--json` events of one kind.
    pub fn events(&self, kind: &str) -> Vec<Json> {
        let events = self.stdout.lines().map(|line| serde_json::from_str::<Json>(line).unwrap());
        events.filter(|event| event["event"] == kind).collect()
    }

    /// What `debug` showed for the host, from `--json`.
    pub fn said(&self, host: &str) -> Vec<String> {
        let steps = self.events("step_finished");
        let shown =
            steps.iter().filter(|event| event["step"]["host"] == host && event["step"]["module"] == "debug");
        shown
            .filter(|event| event["status"] == "ok" || event["status"] == "changed")
            .map(|event| event["message"].as_str().unwrap().into())
            .collect()
    }

    /// The status of each of the host's steps, from `--json`.
    pub fn statuses(&self, host: &str) -> Vec<String> {
        let steps = self.events("step_finished");
        let own = steps.iter().filter(|event| event["step"]["host"] == host);
        own.map(|event| event["status"].as_str().unwrap().into()).collect()
    }
}
