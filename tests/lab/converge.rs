//! Puts one module call through a dry run, a real run and a second run, and checks that they agree.
#![allow(clippy::unwrap_used)]

use serde_json::Value;

use crate::harness::{Host, Lab, Rollplay};

pub struct Converge<'lab> {
    pub lab: &'lab Lab,
    pub host: Host<'lab>,
    /// A script that prints all that the module could change.
    pub snapshot: &'static str,
}

impl Converge<'_> {
    /// A run of these calls, which goes on after a failure.
    pub fn play(&self, calls: &[&str]) -> Rollplay<'_> {
        let steps =
            calls.iter().enumerate().map(|(index, call)| format!("  {call} as \"{index}\" ignore_errors\n"));
        let text = format!(
            "play \"Test\" {{\n  hosts \"{}\"\n{}}}\n",
            self.host.name,
            steps.collect::<Vec<_>>().concat()
        );
        self.lab.play(&text).json().arg("--diff")
    }

    #[track_caller]
    pub fn step(&self, call: &str, flags: &[&str]) -> Value {
        self.play(&[call]).args(flags).run().exits(0).step(&self.host.name, "0")
    }

    /// The call changes the host once, as predicted. Returns the real run's step.
    #[track_caller]
    pub fn changes(&self, call: &str) -> Value {
        let predicted = self.harmless(call, &["--check"], "changed");
        let run = self.play(&[call, call]).run().exits(0);
        let [first, second] = ["0", "1"].map(|label| run.step(&self.host.name, label));
        assert_eq!([&first["status"], &second["status"]], ["changed", "ok"], "{call}\n{first}\n{second}");
        assert_eq!(predicted["diffs"], first["diffs"], "the prediction of {call}");
        first
    }

    /// The call finds nothing to change. Returns its result.
    #[track_caller]
    pub fn keeps(&self, call: &str) -> Value {
        self.harmless(call, &["--check"], "ok");
        self.harmless(call, &[], "ok")["result"].take()
    }

    /// The call fails with these words before it changes anything, as predicted.
    #[track_caller]
    pub fn refuses(&self, call: &str, words: &str) {
        for flags in [&["--check"][..], &[]] {
            assert_says(&self.harmless(call, flags, "ignored"), words);
        }
    }

    #[track_caller]
    pub fn harmless(&self, call: &str, flags: &[&str], status: &str) -> Value {
        let before = self.host.sh(self.snapshot);
        let step = self.step(call, flags);
        assert_eq!(step["status"], status, "{call} {flags:?}\n{step}");
        assert_eq!(self.host.sh(self.snapshot), before, "{call} {flags:?} changed the host");
        step
    }
}

#[track_caller]
pub fn assert_says(step: &Value, words: &str) {
    assert!(
        step["message"].as_str().is_some_and(|message| message.contains(words)),
        "expected {words:?} in {step}"
    );
}

/// The step's diff on one line: `before => after`, with commas between lines.
pub fn diff(step: &Value) -> String {
    let side = |name| step["diffs"][0][name].as_str().unwrap().lines().collect::<Vec<_>>().join(", ");
    format!("{} => {}", side("before"), side("after")).trim().to_owned()
}
