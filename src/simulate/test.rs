//! Runs a `test` block, or explores a playbook that has none.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use super::clock::Clock;
use super::explore::{Exploration, Variants, in_parallel};
use super::fault::Scenario;
use super::hosts::Hosts;
use super::log::Entry;
use super::setup::{Part, Setup};
use super::subject::{self, HostSource, Subject};
use super::trial::{Role, Trial};
use crate::diag::{Diagnostic, Severity, Span};
use crate::expr::outside;
use crate::graph::{self, Program, Step, Test};
use crate::inventory::{Inventory, Variable};
use crate::run::{EXIT_REFUSED, HostState, Options, SavedState, preflight};
use crate::value::{self, Blocked, Value};

/// The code of a step's failure whose findings have been noted already.
const REPORTED: &str = "reported";

#[derive(Clone, Default)]
pub struct Settings {
    pub inventory: Vec<String>,
    pub faults: usize,
    pub seed: u64,
    pub replay: Option<Scenario>,
}

#[derive(Default)]
pub struct Report {
    pub file: String,
    /// `None` for a playbook that was explored with no test.
    pub name: Option<String>,
    pub took: Duration,
    pub explored: Vec<Coverage>,
    pub findings: Vec<Finding>,
    /// Of a replay in which nothing was wrong.
    pub replayed: Vec<Entry>,
    pub has_run: bool,
    pub secret_inputs: Vec<String>,
}

impl Report {
    /// For a file whose tests could not run.
    pub fn of_errors(file: String, errors: Vec<Diagnostic>) -> Self {
        let findings = errors.into_iter().map(|error| Finding::new(error, Scenario::default(), vec![]));
        Self { file, findings: findings.collect(), ..Self::default() }
    }
}

#[derive(Default, serde::Serialize)]
pub struct Coverage {
    pub playbook: String,
    pub runs: usize,
    pub reruns: usize,
    pub steps: usize,
    /// How many hosts others stood for.
    pub alike: usize,
    /// The combinations of booleans that no mock gives.
    pub variants: usize,
    pub has_all_variants: bool,
    /// Of two or more faults.
    pub combinations: usize,
    pub combinations_tried: usize,
}

pub struct Finding {
    pub error: Diagnostic,
    pub scenario: Scenario,
    pub log: Vec<Entry>,
    /// How many runs went wrong in this way.
    pub runs: usize,
}

impl Finding {
    pub(super) fn new(error: Diagnostic, scenario: Scenario, log: Vec<Entry>) -> Self {
        Self { error, scenario, log, runs: 1 }
    }

    /// From the first fault on.
    pub fn trace(&self) -> &[Entry] {
        &self.log[self.log.iter().position(|entry| entry.fault.is_some()).unwrap_or(0)..]
    }
}

/// What the steps of one test share.
pub struct Session {
    settings: Settings,
    hosts: HostSource,
    setup: Setup,
    scenario: Scenario,
    programs: Rc<RefCell<HashMap<String, &'static Program>>>,
    runs: Cell<u32>,
    report: RefCell<Report>,
    assumed: RefCell<BTreeSet<String>>,
    /// Of the latest `playbook`, which a failed assertion is most likely about.
    last_log: RefCell<Option<Vec<Entry>>>,
    is_replayed: Cell<bool>,
}

fn system(why: String) -> Diagnostic {
    Diagnostic::error("system", why)
}

fn directory_of(program: &Program) -> Option<std::path::PathBuf> {
    program.directory.on_disk("")
}

/// A lookup in an input must not run for this.
fn refusals(subject: &Subject, setup: &Setup) -> Vec<Diagnostic> {
    let check = || preflight(subject.program, &subject.inventory, &subject.options, true);
    let mut errors = outside::with(Clock::new(setup), check);
    errors.retain(|error| error.severity == Severity::Error);
    errors
}

impl Session {
    pub(super) fn perform(
        &self,
        hosts: &Hosts,
        step: &Step,
        span: &Span,
        arguments: &IndexMap<&str, Value>,
    ) -> Result<Value, Diagnostic> {
        let argument = |name| arguments.get(name).cloned().unwrap_or_default();
        if crate::schema::testing::declares(step.module) {
            let captured = value::items(&argument("captured")).unwrap_or_default();
            let part =
                argument("routine").as_usize().and_then(|id| Part::new(self.setup.program, id, captured));
            hosts.mocks.parts.borrow_mut().extend(part);
            return Ok(().into());
        }
        let program = self.compile(&argument("path").to_string(), step)?;
        let inventory = self.hosts.load(directory_of(program).as_deref())?;
        let subject =
            Subject { program, options: subject::options(program, &inventory, arguments)?, inventory };
        let setup =
            Setup { runs: self.runs.get(), inventory: subject.inventory.clone(), ..hosts.setup(&self.setup) };
        let refused = refusals(&subject, &setup);
        if step.module.name == "playbook" {
            return if refused.is_empty() {
                self.run_once(hosts, &subject, &setup)
            } else {
                Ok(refusal(hosts, refused))
            };
        }
        refused
            .into_iter()
            .next()
            .map_or(Ok(()), |error| Err(error.note(span, "the playbook is explored")))?;
        let report = &mut *self.report.borrow_mut();
        let reruns = argument("rerun").is_true();
        let exploration = Exploration::new(&subject, &setup, &self.settings, reruns);
        if explore(&exploration, self.scenario.clone(), report).map_err(system)? {
            self.is_replayed.set(true);
        }
        if report.findings.is_empty() {
            return Ok(Value::from_pairs([(
                "runs",
                report.explored.last().map_or(1, |coverage| coverage.runs),
            )]));
        }
        Err(Diagnostic::error(REPORTED, "an invariant broke"))
    }

    fn run_once(&self, hosts: &Hosts, subject: &Subject, setup: &Setup) -> Result<Value, Diagnostic> {
        let scenario = Scenario { faults: vec![], ..self.scenario.clone() };
        let run = |scenario: &Scenario| {
            Trial { subject, setup, scenario: scenario.clone(), role: Role::Single }.run(None)
        };
        let record =
            in_parallel(&[scenario], run).map_err(system)?.pop().ok_or_else(|| system(String::new()))?;
        self.assumed.borrow_mut().extend(record.assumed);
        if let Some(error) = record.violation {
            self.report.borrow_mut().findings.push(Finding::new(error, record.scenario, record.log));
            return Err(Diagnostic::error(REPORTED, "an invariant broke"));
        }
        hosts.adopt(&record.after);
        self.runs.set(record.after.runs);
        self.last_log.replace(Some(record.log));
        Ok(record.outcome)
    }

    fn compile(&self, path: &str, step: &Step) -> Result<&'static Program, Diagnostic> {
        let (source, directory) = graph::read_library(path, &step.caller_scope.directory)
            .map_err(|why| Diagnostic::error("unreadable-file", why))?;
        if let Some(program) = self.programs.borrow().get(&source.name) {
            return Ok(program);
        }
        let first =
            |errors: Vec<Diagnostic>| errors.into_iter().next().unwrap_or_else(|| system(String::new()));
        // Walkers borrow it from tasks of their own.
        let program = &*Box::leak(graph::compile(&source, directory).map_err(first)?.into());
        self.programs.borrow_mut().insert(source.name.clone(), program);
        Ok(program)
    }
}

fn refusal(hosts: &Hosts, errors: Vec<Diagnostic>) -> Value {
    let output = super::controller::Output { errors, ..Default::default() };
    super::outcome::outcome(hosts, EXIT_REFUSED, &output, usize::MAX, "run")
}

/// Adds to the report. Gives whether a replay came to all of its faults.
fn explore(exploration: &Exploration, scenario: Scenario, report: &mut Report) -> Result<bool, String> {
    if exploration.settings.replay.is_none() {
        let (coverage, findings) = exploration.run(scenario)?;
        report.explored.push(coverage);
        report.findings.extend(findings);
        return Ok(true);
    }
    let record = exploration.replay(&scenario)?;
    match record.violation {
        Some(error) => report.findings.push(Finding::new(error, scenario, record.log)),
        None => report.replayed = record.log,
    }
    Ok(record.unmet_faults.is_empty())
}

fn unmet_replay(scenario: &Scenario) -> Finding {
    let error = Diagnostic::error("usage", format!("no run comes to the fault {scenario}"));
    Finding::new(
        error.help("the playbook or its hosts have changed; run the test without --replay"),
        scenario.clone(),
        vec![],
    )
}

fn host_source(
    program: &'static Program,
    test: &Test,
    settings: &Settings,
) -> Result<HostSource, Diagnostic> {
    let Some(term) = &test.inventory else { return Ok(HostSource::Files(settings.inventory.clone())) };
    let setup = Setup::new(program, Inventory::default(), settings.seed);
    let state = HostState::new(program, Inventory::default(), &Options::default(), SavedState::new());
    let groups =
        outside::with(Clock::new(&setup), || state.evaluate(term)).map_err(|blocked| match blocked {
            Blocked::Error(error) => error,
            _ => Diagnostic::error("evaluation", "an inventory cannot depend on a host").at(&term.span),
        })?;
    match groups.as_str().and_then(|path| program.directory.on_disk(path)) {
        Some(path) => Ok(HostSource::Files(vec![path.display().to_string()])),
        None => HostSource::written(&groups, &term.span),
    }
}

/// A boolean that no mock gives is tried both ways, and the test must pass each time.
pub fn run_test(program: &'static Program, test: &Test, settings: &Settings) -> Report {
    let (started, routine) = (Instant::now(), &program.routines[test.routine]);
    let (mut variants, programs) =
        (Variants::new(settings.replay.clone().unwrap_or_default()), Rc::default());
    let mut report = Report::default();
    while let Some(scenario) = variants.next().filter(|_| report.findings.is_empty()) {
        match run_variant(program, test, settings, &scenario, &programs) {
            Ok((own, assumed)) => {
                variants.extend(&scenario, assumed.iter().filter(|_| settings.replay.is_none()));
                report = own;
            }
            Err(mut error) => {
                error.span.get_or_insert_with(|| routine.span.clone());
                report.findings.push(Finding::new(error, scenario, vec![]));
            }
        }
    }
    Report {
        file: program.main.name.clone(),
        name: Some(routine.name.clone()),
        took: started.elapsed(),
        has_run: true,
        ..report
    }
}

fn run_variant(
    program: &'static Program,
    test: &Test,
    settings: &Settings,
    scenario: &Scenario,
    programs: &Rc<RefCell<HashMap<String, &'static Program>>>,
) -> Result<(Report, BTreeSet<String>), Diagnostic> {
    let hosts = host_source(program, test, settings)?;
    let inventory = hosts.load(directory_of(program).as_deref())?;
    let setup = Setup::new(program, inventory.clone(), settings.seed);
    let subject =
        Subject { program, inventory, options: Options { test: Some(test.routine), ..Options::default() } };
    let (runs, report, assumed, last_log, is_replayed) = Default::default();
    let (settings, programs) = (settings.clone(), Rc::clone(programs));
    let session = Rc::new(Session {
        settings,
        hosts,
        setup,
        scenario: scenario.clone(),
        programs,
        runs,
        report,
        assumed,
        last_log,
        is_replayed,
    });
    let own = Scenario { faults: vec![], ..scenario.clone() };
    let trial = Trial { subject: &subject, setup: &session.setup, scenario: own, role: Role::Single };
    let mut record = trial.run(Some(&session)).map_err(system)?;
    let mut report = session.report.take();
    let failure =
        record.violation.or_else(|| record.errors.into_iter().next().filter(|_| record.exit_code != 0));
    match failure {
        _ if !report.findings.is_empty() => {}
        Some(error) => {
            record.log.retain(|entry| entry.request.is_some());
            report.findings.push(Finding::new(
                error,
                record.scenario,
                session.last_log.take().unwrap_or(record.log),
            ));
        }
        None if !scenario.faults.is_empty() && !session.is_replayed.get() => {
            report.findings.push(unmet_replay(scenario));
        }
        None => {}
    }
    record.assumed.extend(session.assumed.take());
    Ok((report, record.assumed))
}

/// `variables` reads `-e`. An error means that nothing could run.
pub fn explore_playbook(
    program: &'static Program,
    settings: &Settings,
    variables: impl FnOnce(&Inventory) -> Result<IndexMap<String, Variable>, Diagnostic>,
) -> Result<Report, Vec<Diagnostic>> {
    let (started, one) = (Instant::now(), |error| vec![error]);
    let directory = directory_of(program);
    let inventory = HostSource::Files(settings.inventory.clone()).load(directory.as_deref()).map_err(one)?;
    let options = Options { variables: variables(&inventory).map_err(one)?, ..Options::default() };
    let setup = Setup::new(program, inventory.clone(), settings.seed);
    let subject = Subject { program, inventory, options };
    let refused = refusals(&subject, &setup);
    if !refused.is_empty() {
        return Err(refused);
    }
    let (mut report, scenario) = (Report::default(), settings.replay.clone().unwrap_or_default());
    let exploration = Exploration::new(&subject, &setup, settings, false);
    if !explore(&exploration, scenario.clone(), &mut report).map_err(|why| one(system(why)))? {
        report.findings.push(unmet_replay(&scenario));
    }
    if report.findings.is_empty() && report.explored.iter().any(|coverage| coverage.steps == 0) {
        let message = format!("{} has no test, and runs no step on these hosts", program.main.name);
        return Err(one(Diagnostic::error("nothing-to-run", message)));
    }
    let is_secret = |name: &&String| program.is_secret_input(name) || crate::inventory::is_password(name);
    report.secret_inputs = subject.options.variables.keys().filter(is_secret).cloned().collect();
    Ok(Report { file: program.main.name.clone(), took: started.elapsed(), has_run: true, ..report })
}
