//! Runs a playbook once for each fault at each step, under each value of the booleans that no mock gives.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use indexmap::IndexMap;

use super::alike::{self, Represented};
use super::fault::{Fault, Kind, Scenario};
use super::log::Entry;
use super::setup::Setup;
use super::subject::Subject;
use super::test::{Coverage, Finding, Settings};
use super::trial::{Baseline, Record, Role, Trial};
use crate::diag::{Diagnostic, code};
use crate::run::CONTROLLER;

/// Past so many combinations of booleans, each further one is only tried both ways.
const MOST_VARIANTS: usize = 64;
/// For each number of faults above one.
const MOST_COMBINATIONS: usize = 2000;
/// As much as the scheduler has in a real run.
const STACK_BYTES: usize = 256 << 20;

/// Each result in its item's place, from a thread for each core.
pub fn in_parallel<I: Sync, T: Send>(
    items: &[I],
    work: impl Fn(&I) -> Result<T, String> + Sync,
) -> Result<Vec<T>, String> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claimed.map_while(|place| Some((place, work(items.get(place)?)))).collect::<Vec<_>>()
    };
    let mut done = std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(items.len());
        let threads = (0..cores)
            .map(|_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker));
        let threads = threads
            .collect::<Result<Vec<_>, _>>()
            .map_err(|error| format!("cannot start a thread: {error}"))?;
        let results =
            threads.into_iter().map(|thread| thread.join().map_err(|_| "a simulated run crashed".to_owned()));
        results
            .collect::<Result<Vec<_>, _>>()
            .map(|results| results.into_iter().flatten().collect::<Vec<_>>())
    })?;
    done.sort_by_key(|(place, _)| *place);
    done.into_iter().map(|(_, result)| result).collect()
}

/// The combinations of assumptions that have yet to be tried, those with fewest negations first.
pub struct Variants {
    queue: VecDeque<Scenario>,
    seen: HashSet<BTreeSet<String>>,
    negated: HashSet<String>,
    /// Whether some combinations were left out.
    pub is_cut: bool,
}

impl Variants {
    pub fn new(first: Scenario) -> Self {
        Self {
            seen: [first.negated.clone()].into(),
            queue: [first].into(),
            negated: HashSet::new(),
            is_cut: false,
        }
    }

    pub fn next(&mut self) -> Option<Scenario> {
        self.queue.pop_front()
    }

    /// Adds those that differ from a run's scenario in one assumption that the run depended on.
    pub fn extend<'a>(&mut self, scenario: &Scenario, assumed: impl IntoIterator<Item = &'a String>) {
        for assumption in assumed {
            let variant = Scenario { faults: vec![], ..scenario.negating(assumption) };
            if self.seen.contains(&variant.negated) {
                continue;
            }
            if self.negated.insert(assumption.clone()) || self.seen.len() < MOST_VARIANTS {
                self.seen.insert(variant.negated.clone());
                self.queue.push_back(variant);
            } else {
                self.is_cut = true;
            }
        }
    }
}

/// What is kept of one run.
struct Summary {
    finding: Option<Finding>,
    assumed: BTreeSet<String>,
    /// The faults that could follow the last one.
    further: Vec<Fault>,
}

type Rerun = Arc<OnceLock<Result<Option<(Diagnostic, Vec<Entry>)>, String>>>;

pub struct Exploration<'a> {
    subject: &'a Subject,
    setup: Setup,
    pub settings: &'a Settings,
    reruns: bool,
    /// By the state that they start from, which many faults leave alike.
    known_reruns: Mutex<HashMap<String, Rerun>>,
}

impl<'a> Exploration<'a> {
    pub fn new(subject: &'a Subject, setup: &Setup, settings: &'a Settings, reruns: bool) -> Self {
        let setup = Setup { cache: Some(Arc::default()), ..setup.clone() };
        Self { subject, setup, settings, reruns, known_reruns: Mutex::default() }
    }

    pub fn run(&self, first: Scenario) -> Result<(Coverage, Vec<Finding>), String> {
        let mut coverage =
            Coverage { playbook: self.subject.program.main.name.clone(), ..Coverage::default() };
        let (mut variants, mut findings) = (Variants::new(first), Findings::default());
        let (written, mut unfinished, mut finishes) =
            (alike::written_texts(self.subject, &self.setup), None, false);
        while let Some(variant) = variants.next() {
            let clean = self.clean_run(&variant)?;
            (coverage.runs, coverage.variants) = (coverage.runs + 1, coverage.variants + 1);
            variants.extend(&variant, &clean.assumed);
            finishes |= clean.exit_code == 0 || clean.violation.is_some();
            if let Some(error) = clean.violation {
                findings.add(Finding::new(error, variant, clean.log));
                continue;
            }
            let alike = alike::represented(self.subject, &self.setup, &written, &clean.log);
            let (baseline, faults) = (
                Baseline { exit_code: clean.exit_code, services: clean.after.services },
                faults_in(&clean.log, &alike),
            );
            coverage.steps =
                coverage.steps.max(clean.log.iter().filter(|entry| entry.request.is_some()).count());
            coverage.alike = coverage.alike.max(alike.wholly.len());
            unfinished
                .get_or_insert_with(|| Finding::new(stops_short(&clean.errors), variant.clone(), clean.log));
            let mut scenarios: Vec<_> = faults.into_iter().map(|fault| variant.with(fault)).collect();
            for depth in 1..=self.settings.faults {
                let goes_on = depth < self.settings.faults;
                let summaries = in_parallel(&scenarios, |scenario| {
                    self.faulty_run(scenario, &baseline, goes_on.then_some(&alike))
                })?;
                coverage.runs += scenarios.len();
                let mut further = Vec::new();
                for (scenario, summary) in scenarios.iter().zip(summaries) {
                    variants.extend(scenario, &summary.assumed);
                    further.extend(summary.further.into_iter().map(|fault| (scenario, fault)));
                    summary.finding.into_iter().for_each(|finding| findings.add(finding));
                }
                coverage.combinations += further.len();
                fastrand::Rng::with_seed(self.settings.seed).shuffle(&mut further);
                scenarios = further
                    .into_iter()
                    .take(MOST_COMBINATIONS)
                    .map(|(scenario, fault)| scenario.with(fault))
                    .collect();
                coverage.combinations_tried += scenarios.len();
            }
        }
        unfinished.into_iter().filter(|_| !finishes).for_each(|finding| findings.add(finding));
        coverage.has_all_variants = !variants.is_cut;
        coverage.reruns = self.known_reruns.lock().unwrap_or_else(PoisonError::into_inner).len();
        Ok((coverage, findings.0.into_values().collect()))
    }

    /// One run, whose trace is wanted even if nothing is wrong with it.
    pub fn replay(&self, scenario: &Scenario) -> Result<Record, String> {
        let clean = self.clean_run(scenario)?;
        if scenario.faults.is_empty() {
            let violation = clean
                .violation
                .clone()
                .or_else(|| (clean.exit_code != 0).then(|| stops_short(&clean.errors)));
            return Ok(Record { violation, ..clean });
        }
        let baseline = Baseline { exit_code: clean.exit_code, services: clean.after.services };
        let replayed =
            in_parallel(std::slice::from_ref(scenario), |scenario| self.with_rerun(scenario, &baseline));
        replayed?.pop().ok_or_else(String::new)
    }

    fn clean_run(&self, variant: &Scenario) -> Result<Record, String> {
        let scenario = Scenario { faults: vec![], ..variant.clone() };
        let trial = |scenario: &Scenario| self.trial(&self.setup, scenario.clone(), Role::Explored(None));
        in_parallel(&[scenario], trial)?.pop().ok_or_else(String::new)
    }

    fn trial(&self, setup: &Setup, scenario: Scenario, role: Role) -> Result<Record, String> {
        Trial { subject: self.subject, setup, scenario, role }.run(None)
    }

    fn faulty_run(
        &self,
        scenario: &Scenario,
        baseline: &Baseline,
        alike: Option<&Represented>,
    ) -> Result<Summary, String> {
        let Record { log, violation, assumed, scenario, .. } = self.with_rerun(scenario, baseline)?;
        let later =
            &log[log.iter().rposition(|entry| entry.fault.is_some()).map_or(log.len(), |last| last + 1)..];
        let further =
            alike.filter(|_| violation.is_none()).map(|alike| faults_in(later, alike)).unwrap_or_default();
        Ok(Summary { finding: violation.map(|error| Finding::new(error, scenario, log)), assumed, further })
    }

    fn with_rerun(&self, scenario: &Scenario, baseline: &Baseline) -> Result<Record, String> {
        let mut record = self.trial(&self.setup, scenario.clone(), Role::Explored(Some(baseline)))?;
        let at_end = (record.exit_code != 0).then(|| (record.after.clone(), record.log.len()));
        for (setup, length) in record.at_kill.take().into_iter().chain(at_end) {
            if self.reruns
                && record.violation.is_none()
                && let Some((error, log)) = self.rerun(&setup, scenario)?
            {
                record.log.truncate(length);
                record.log.extend([Entry::event("", "The playbook is run again.")].into_iter().chain(log));
                record.violation = Some(error);
            }
        }
        Ok(record)
    }

    fn rerun(&self, setup: &Setup, scenario: &Scenario) -> Result<Option<(Diagnostic, Vec<Entry>)>, String> {
        let key = format!("{:?} {:?} {:?}", setup.state, setup.services, scenario.negated);
        let known = Arc::clone(
            self.known_reruns.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default(),
        );
        let run = || {
            let record = self.trial(setup, Scenario { faults: vec![], ..scenario.clone() }, Role::Rerun)?;
            Ok(record.violation.map(|error| (error, record.log)))
        };
        known.get_or_init(run).clone()
    }
}

fn stops_short(errors: &[Diagnostic]) -> Diagnostic {
    let mut error = errors.first().cloned().unwrap_or_else(|| Diagnostic::error("", "it gives no reason"));
    (error.code, error.message) =
        ("unfinished", format!("it fails with no fault, so the rest is not explored: {error}"));
    error
}

fn faults_in(log: &[Entry], alike: &Represented) -> Vec<Fault> {
    let requests = log.iter().filter_map(|entry| Some((&entry.host, entry.request.as_ref()?)));
    let faults =
        requests.filter(|(_, request)| !alike.covers(&request.origin)).flat_map(|(host, request)| {
            let applies = move |kind: &Kind| match kind {
                Kind::StayDown => request.brings_up,
                Kind::Lose => host != CONTROLLER,
                // The resume would replay what, after a kill at the read before, it asks of the same hosts.
                Kind::Kill => !request.follows_reads,
                _ => true,
            };
            Kind::ALL.into_iter().filter(applies).map(|kind| Fault {
                kind,
                host: host.clone(),
                step: request.number,
            })
        });
    faults.collect()
}

/// For each way in which the playbook is wrong, the shortest trace.
#[derive(Default)]
struct Findings(IndexMap<(&'static str, Option<String>), Finding>);

impl Findings {
    fn add(&mut self, mut finding: Finding) {
        let is_built_in =
            matches!(finding.error.code, code::TOO_MANY_DOWN | code::LEFT_DOWN | code::RESUME_FAILS);
        let place = finding.error.span.as_ref().filter(|_| !is_built_in).map(ToString::to_string);
        let key = (finding.error.code, place);
        let length = |it: &Finding| {
            (it.scenario.faults.len(), it.scenario.negated.len(), it.trace().len(), it.log.len())
        };
        match self.0.get_mut(&key) {
            Some(known) if length(known) <= length(&finding) => known.runs += 1,
            known => {
                finding.runs += known.map_or(0, |known| known.runs);
                self.0.insert(key, finding);
            }
        }
    }
}
