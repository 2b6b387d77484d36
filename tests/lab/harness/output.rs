use std::fmt;
use std::process::Command;

use serde_json::Value;

/// What a program left behind. A failed check shows all of it.
#[derive(Debug, Clone)]
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == Some(code), "expected exit code {code}\n{self}");
        self
    }

    /// Looks in both streams.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.contains(text), "expected {text:?}\n{self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.contains(text), "did not expect {text:?}\n{self}");
        self
    }

    pub fn contains(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }

    /// The events of one kind, such as `step_finished`, from a run with `--json`.
    #[track_caller]
    pub fn events(&self, kind: &str) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap_or_else(|_| panic!("not JSON: {line}")))
            .filter(|event| event["event"] == kind)
            .collect()
    }

    /// The last `step_finished` event with this host and label. It has `status`, `result`, `message` and `diffs`.
    #[track_caller]
    pub fn step(&self, host: &str, label: &str) -> Value {
        self.events("step_finished")
            .into_iter()
            .rfind(|event| event["step"]["host"] == host && event["step"]["label"] == label)
            .unwrap_or_else(|| panic!("{host} finished no step {label:?}\n{self}"))
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "--- stdout\n{}--- stderr\n{}--- exit code {:?}", self.stdout, self.stderr, self.code)
    }
}
