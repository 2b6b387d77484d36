//! Runs one playbook twice in each of two labs that are alike down to their hosts' names.

use std::fmt::Write;
use std::fs;
use std::thread;

use similar::TextDiff;

use super::{ansible, tasks};
use crate::harness::{Family, Lab, Output};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/differential/cases");
const DESCRIBE: &str = include_str!("describe.sh");

#[must_use]
pub struct Case {
    name: &'static str,
    family: Family,
    hosts: usize,
    watched: Vec<&'static str>,
    probes: Vec<&'static str>,
    fails: bool,
}

impl Case {
    pub fn named(name: &'static str) -> Self {
        Self { name, family: Family::RedHat, hosts: 1, watched: vec!["/srv"], probes: vec![], fails: false }
    }

    /// It must have Python.
    pub fn family(self, family: Family) -> Self {
        Self { family, ..self }
    }

    pub fn hosts(self, hosts: usize) -> Self {
        Self { hosts, ..self }
    }

    /// Also compares all that is at this path on the hosts.
    pub fn watch(mut self, path: &'static str) -> Self {
        self.watched.push(path);
        self
    }

    /// Also compares what this script prints on the hosts.
    pub fn probe(mut self, script: &'static str) -> Self {
        self.probes.push(script);
        self
    }

    /// The playbook is meant to end in a failure.
    pub fn fails(self) -> Self {
        Self { fails: true, ..self }
    }

    pub fn check(self) {
        let (original, twin) = thread::scope(|scope| {
            let twin = scope.spawn(|| self.boot());
            (self.boot(), twin.join().unwrap())
        });
        let playbook = format!("cases/{}.yml", self.name);
        twin.rollplay().args(["import", &playbook, "-o", "imported"]).run().exits(0);
        let imported = twin.path(&format!("imported/{}.play", self.name));

        let mut report = String::new();
        for run in ["first", "second"] {
            // rollplay goes first, as it is the quicker to say that a case is broken.
            let ours = twin.playbook(&imported).json().run();
            let ending = Some(i32::from(self.fails));
            assert!(ours.code == ending, "{report}{}", Self::account(run, &ours, &imported));
            let theirs = ansible::play(&original, &playbook).exits(if self.fails { 2 } else { 0 });
            let [expected, found] = tasks::transcripts(&theirs, &ours);
            let expected = expected + &self.state(&original, "cases");
            let found = found + &self.state(&twin, "imported");
            if expected != found {
                let diff = TextDiff::from_lines(&expected, &found);
                let diff = diff.unified_diff().header("Ansible", "rollplay").to_string();
                let _ = writeln!(report, "The {run} run differs:\n{diff}\n{}", tasks::failures(&ours));
            }
        }
        assert!(report.is_empty(), "{report}");
    }

    fn account(run: &str, output: &Output, imported: &std::path::Path) -> String {
        format!(
            "rollplay's {run} run ended with {:?}\n{}{}\n{}",
            output.code,
            output.stderr,
            tasks::failures(output),
            fs::read_to_string(imported).unwrap_or_default()
        )
    }

    fn boot(&self) -> Lab {
        let lab = Lab::of(self.hosts).family(self.family).boot();
        Output::of(lab.command("cp").args(["-R", CASES, "cases"])).exits(0);
        if let Ok(setup) = fs::read_to_string(format!("{CASES}/{}.sh", self.name)) {
            lab.hosts().for_each(|host| drop(host.sh(&format!("set -e; umask 022; cd /srv\n{setup}"))));
        }
        lab
    }

    /// What a run has left on the hosts, and in `out/` beside its playbook.
    fn state(&self, lab: &Lab, directory: &str) -> String {
        let mut state = String::new();
        for host in lab.hosts() {
            let paths = shlex::try_join(self.watched.iter().copied()).unwrap();
            let _ = writeln!(state, "== {}\n{}", host.name, host.sh(&format!("set -- {paths}\n{DESCRIBE}")));
            for probe in &self.probes {
                let _ = writeln!(state, "$ {probe}\n{}", host.try_sh(probe));
            }
        }
        // Only rollplay keeps what it fetches private.
        let local =
            lab.try_sh(&format!("cd {directory}; chmod -fR go= out; set -- out\n{DESCRIBE}")).exits(0);
        state + "== controller\n" + &local.stdout
    }
}
