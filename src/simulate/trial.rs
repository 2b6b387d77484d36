//! Runs a playbook under one scenario, resumes it if that kills it, and judges how it ends.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use super::controller::{Controller, Output};
use super::fault::{Fault, Kind, Scenario, assumption};
use super::hosts::Hosts;
use super::log::{Entry, Status};
use super::outcome::outcome;
use super::services::{Services, State};
use super::setup::Setup;
use super::subject::Subject;
use super::test::Session;
use super::testbed::{Attempt, Disk, End, Testbed};
use crate::diag::Diagnostic;
use crate::run::Resume;
use crate::value::{Value, unmocked};

/// The exit code that stands for SIGKILL.
const KILLED: u8 = 137;

pub struct Trial<'a> {
    pub subject: &'a Subject,
    pub setup: &'a Setup,
    pub scenario: Scenario,
    pub role: Role<'a>,
}

#[derive(Clone, Copy)]
pub enum Role<'a> {
    /// For `playbook`, and for a test's own body.
    Single,
    /// With the run that has the same assumptions and no fault, unless this is that run.
    Explored(Option<&'a Baseline>),
    Rerun,
}

pub struct Baseline {
    pub exit_code: u8,
    pub services: BTreeMap<Arc<str>, Services>,
}

pub struct Record {
    pub scenario: Scenario,
    pub log: Vec<Entry>,
    pub violation: Option<Diagnostic>,
    pub exit_code: u8,
    pub errors: Vec<Diagnostic>,
    pub outcome: Value,
    /// The assumptions that it depended on.
    pub assumed: BTreeSet<String>,
    pub unmet_faults: Vec<Fault>,
    pub after: Setup,
    /// What a killed controller left, before the resume.
    pub at_kill: Option<(Setup, usize)>,
}

impl Trial<'_> {
    /// A test's body comes with its session.
    pub fn run(self, session: Option<&Rc<Session>>) -> Result<Record, String> {
        let options = self.subject.options_at(self.setup);
        let hosts =
            Hosts::new(self.setup, &options, self.scenario.clone(), !matches!(self.role, Role::Single));
        let testbed = Testbed::new(Rc::clone(&hosts) as _, Duration::ZERO)?;
        let may_be_killed = self.scenario.faults.iter().any(|fault| fault.kind == Kind::Kill);
        let (mut at_kill, mut is_resume) = (None, false);
        let (exit_code, output, outcome) = loop {
            let since = hosts.log.borrow().len();
            let controller = Rc::new(Controller {
                hosts: Rc::clone(&hosts),
                session: session.cloned(),
                output: Output::default().into(),
            });
            let attempt = Attempt {
                program: self.subject.program,
                inventory: self.subject.inventory.clone(),
                options: options.clone(),
                resume: is_resume.then(Resume::default),
                effects: Rc::clone(&controller) as _,
                sink: Rc::clone(&controller) as _,
                disk: may_be_killed.then(|| Box::new(Ok) as Disk),
                wrap_transport: |transport| transport,
            };
            let end = testbed.block_on(async {
                let process = testbed.process();
                hosts.begin_attempt(&process);
                let end = testbed.attempt(attempt, &process).await;
                // The hosts finish the steps that they have begun.
                tokio::time::sleep(Duration::from_secs(1)).await;
                end
            })?;
            let mut output = controller.output.take();
            let (exit_code, is_refused) = match end {
                End::Killed if !hosts.is_over() => {
                    at_kill.get_or_insert_with(|| (hosts.setup(self.setup), hosts.log.borrow().len()));
                    hosts.record(Entry::event("", "The run is resumed."));
                    is_resume = true;
                    continue;
                }
                End::Killed => (KILLED, false),
                End::Exited(code) => (code, false),
                End::Refused(refusal) => {
                    output.errors.extend(refusal.errors);
                    (refusal.exit_code, true)
                }
                End::Hung => {
                    hosts.violate(Diagnostic::error("endless", "the run waits for ever"));
                    (KILLED, false)
                }
            };
            let start = if matches!(self.role, Role::Rerun) {
                "rerun"
            } else if is_resume {
                "resume"
            } else {
                "run"
            };
            let outcome = outcome(&hosts, exit_code, &output, since, start);
            if !hosts.is_over() {
                let why =
                    output.errors.first().filter(|_| is_refused).map(ToString::to_string).unwrap_or_default();
                hosts.record(Entry {
                    note: why,
                    ..Entry::event("", format!("The {start} exits {exit_code}."))
                });
                let is_body = session.is_some();
                let judged =
                    self.judge(&hosts, exit_code, is_resume && !is_refused, &output).and_then(|()| {
                        hosts.mocks.check_invariants(
                            &|| if is_body { ().into() } else { outcome.clone() },
                            &hosts.down(),
                        )
                    });
                judged.unwrap_or_else(|error| hosts.violate(error));
            }
            break (exit_code, output, outcome);
        };
        Ok(Record {
            unmet_faults: hosts.unmet_faults(),
            scenario: self.scenario,
            log: hosts.log.take(),
            violation: hosts.violation.take(),
            exit_code,
            errors: output.errors,
            outcome,
            assumed: unmocked::take_reads().iter().map(|(step, field)| assumption(step, field)).collect(),
            after: hosts.setup(self.setup),
            at_kill,
        })
    }

    /// The built-in invariants that are about how a run ends.
    fn judge(
        &self,
        hosts: &Hosts,
        exit_code: u8,
        is_resume: bool,
        output: &Output,
    ) -> Result<(), Diagnostic> {
        let baseline = match self.role {
            Role::Single => return Ok(()),
            Role::Explored(baseline) => baseline,
            Role::Rerun => None,
        };
        let log = hosts.log.borrow();
        for (host, services) in hosts.services.borrow().iter().filter(|_| exit_code == 0) {
            let should_serve = |name: &str| {
                baseline.and_then(|it| it.services.get(host)).is_some_and(|it| it.is_serving(name))
            };
            if let Some((name, _)) =
                services.down().find(|(name, state)| *state != State::Stopped || should_serve(name))
            {
                let mut error = Diagnostic::error(
                    "left-down",
                    format!("the run exits 0, and leaves {name} down on {host}"),
                );
                error.span =
                    log.iter().find(|entry| entry.fault.is_some()).and_then(|entry| entry.span.clone());
                return Err(error.help("check that the service serves, and let that check fail the host"));
            }
        }
        let mut done = HashSet::new();
        for (entry, request) in log.iter().filter_map(|entry| Some((entry, entry.request.as_ref()?))) {
            let (origin, key) = (&request.origin, |attempt| {
                (&entry.host, &request.origin.owner, &request.origin.id, attempt)
            });
            if !origin.is_repeatable && (1..request.attempt).any(|earlier| done.contains(&key(earlier))) {
                let message = format!("a resume runs `{}` on {} a second time", origin.label, entry.host);
                return Err(Diagnostic::error("repeated-command", message).at(origin.span));
            }
            done.extend(matches!(entry.status, Status::Ok | Status::Changed).then(|| key(request.attempt)));
        }
        if is_resume
            && self.scenario.faults.len() == 1
            && exit_code != 0
            && baseline.is_some_and(|it| it.exit_code == 0)
        {
            let mut error =
                output.errors.first().cloned().unwrap_or_else(|| Diagnostic::error("", "it gives no reason"));
            (error.code, error.message) =
                ("resume-fails", format!("a resume neither finishes nor refuses: {error}"));
            return Err(error);
        }
        Ok(())
    }
}
