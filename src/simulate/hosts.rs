//! Simulated hosts: each step meets its fault, its mock and the host's services, and then the invariants.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use rollplay_agent::protocol::{Body, Fields, Reply, UploadKind};
use tokio::time::sleep;

use super::fault::{Fault, Kind, Scenario};
use super::log::{Entry, Request, Status};
use super::mocks::{Answer, Mocks};
use super::services::{self, Action, Services};
use super::setup::Setup;
use super::testbed::Process;
use super::{network, results};
use crate::diag::{Diagnostic, code};
use crate::run::Options;
use crate::schema::{self, Effect, Transfer};
use crate::transport::{Content, Origin, Work};
use crate::value::Value;

const STEP_TIME: Duration = Duration::from_millis(10);
const MOST_STEPS: usize = 200_000;

pub struct Hosts {
    pub mocks: Mocks,
    pub scenario: Scenario,
    /// The built-in invariants hold, and a change may turn out to be none.
    is_explored: bool,
    /// Each host by its name and by its address.
    names: HashMap<String, Arc<str>>,
    pub services: RefCell<BTreeMap<Arc<str>, Services>>,
    /// As of the last check.
    down: RefCell<Vec<Arc<str>>>,
    state_version: Cell<u64>,
    steps: RefCell<HashMap<String, usize>>,
    /// By host and step. Every attempt of such a step fails.
    failing: RefCell<HashSet<(String, String)>>,
    lost: RefCell<HashSet<String>>,
    attempt: Cell<usize>,
    /// The version of the mocks' state when the last step began. `None` once anything but a read has happened since.
    only_reads_since: Cell<Option<u64>>,
    process: RefCell<Option<Rc<Process>>>,
    pub log: RefCell<Vec<Entry>>,
    /// What ended the run: an invariant that broke, or a mistake in the playbook or in the test.
    pub violation: RefCell<Option<Diagnostic>>,
}

impl Hosts {
    pub fn new(setup: &Setup, options: &Options, scenario: Scenario, is_explored: bool) -> Rc<Self> {
        let mocks = Mocks::new(setup, options);
        let mut names = HashMap::new();
        for host in setup.inventory.host_names() {
            let address =
                setup.inventory.variable(&host, "ansible_host").map(|address| address.value.to_string());
            names.extend(address.into_iter().chain([host.to_string()]).map(|name| (name, Arc::clone(&host))));
        }
        let mut services = setup.services.clone();
        for host in names.values() {
            services.entry(Arc::clone(host)).or_default();
        }
        let (down, state_version, steps, failing, lost, attempt, only_reads_since, process, log, violation) =
            Default::default();
        let services = services.into();
        let hosts = Self {
            mocks,
            scenario,
            is_explored,
            names,
            services,
            down,
            state_version,
            steps,
            failing,
            lost,
            attempt,
            only_reads_since,
            process,
            log,
            violation,
        };
        hosts.down.replace(hosts.find_down());
        Rc::new(hosts)
    }

    /// What was lost or failing in the attempt before has been repaired.
    pub fn begin_attempt(&self, process: &Rc<Process>) {
        self.mocks.clock.start();
        self.attempt.update(|attempt| attempt + 1);
        self.lost.take();
        self.failing.take();
        self.process.replace(Some(Rc::clone(process)));
    }

    pub fn is_explored(&self) -> bool {
        self.is_explored
    }

    /// Ends the run, so that the log ends with the cause.
    pub fn violate(&self, error: Diagnostic) {
        self.violation.borrow_mut().get_or_insert(error);
        self.process.borrow().iter().for_each(|process| process.kill());
    }

    pub fn is_over(&self) -> bool {
        self.violation.borrow().is_some()
    }

    pub fn record(&self, entry: Entry) {
        if entry.request.is_none() {
            self.only_reads_since.take();
        }
        if !self.is_over() {
            self.log.borrow_mut().push(entry);
        }
    }

    pub fn down(&self) -> Value {
        self.down.borrow().iter().collect()
    }

    fn find_down(&self) -> Vec<Arc<str>> {
        let is_set = |host| self.mocks.state.variable(host, "down").is_some_and(|down| down == true.into());
        let services = self.services.borrow();
        let down = services.iter().filter(|(host, own)| own.down().next().is_some() || is_set(host));
        down.map(|(host, _)| Arc::clone(host)).collect()
    }

    /// Checks the invariants, if what they can see has changed.
    fn check(&self, origin: &Origin) {
        let now = self.find_down();
        let before = self.down.replace(now.clone());
        let version = self.mocks.state.version();
        if self.state_version.replace(version) == version && before == now {
            return;
        }
        if let Err(error) = self.mocks.check_state(&self.down()) {
            self.violate(error);
        }
        for limit in origin.limits.iter().filter(|_| self.is_explored) {
            let down: Vec<_> = limit.hosts.iter().filter(|host| now.contains(host)).collect();
            if down.len() > limit.width + limit.budget && down.iter().any(|host| !before.contains(host)) {
                let names = down.iter().map(|host| &***host).collect::<Vec<_>>().join(", ");
                let budget = if limit.budget > 0 { " with its `max_fail`" } else { "" };
                let allowed = limit.width + limit.budget;
                let message = format!(
                    "{names} are down at once, and the play's `{}`{budget} allows {allowed}",
                    limit.word
                );
                let help = "wait until a host's service is healthy before the next host starts, or fail";
                self.violate(Diagnostic::error(code::TOO_MANY_DOWN, message).at(origin.span).help(help));
            }
        }
    }

    fn with_services<T>(&self, host: &str, change: impl FnOnce(&mut Services) -> T) -> T {
        change(self.services.borrow_mut().entry(host.into()).or_default())
    }

    /// The host that a probe asks, if it is down.
    fn silent_host(&self, runs_on: &str, asked: Option<&str>) -> Option<Arc<str>> {
        let host = match asked {
            None | Some("localhost" | "127.0.0.1" | "::1" | "0.0.0.0") => runs_on.into(),
            Some(name) => Arc::clone(self.names.get(name)?),
        };
        self.find_down().contains(&host).then_some(host)
    }

    async fn step(&self, host: &str, origin: &Arc<Origin>, work: &Work) -> Option<Reply> {
        let number = *self.steps.borrow_mut().entry(host.into()).and_modify(|steps| *steps += 1).or_insert(1);
        let fault = self.scenario.faults.iter().find(|fault| fault.host == host && fault.step == number);
        let (fault, mut actions) = (fault.map(|fault| fault.kind), services::actions(origin));
        if work.request.dry && origin.changes {
            actions.clear();
        }
        let brings_up = self.with_services(host, |services| services.would_bring_up(&actions));
        let (attempt, content) = (self.attempt.get(), uploaded_text(work));
        let is_read = !origin.changes
            && !matches!(origin.module.effect, Effect::Holds)
            && origin.module.transfer != Transfer::Download
            && actions.iter().all(|action| matches!(action, Action::Probe(_)));
        let version = (is_read && fault.is_none()).then(|| self.mocks.state.version());
        let follows_reads = self.only_reads_since.replace(version) == version && version.is_some();
        let request =
            Request { origin: Arc::clone(origin), number, attempt, brings_up, follows_reads, content };
        let place = self.log.borrow().len();
        if place > MOST_STEPS {
            self.violate(
                Diagnostic::error("endless", format!("the run has not ended after {MOST_STEPS} steps"))
                    .at(origin.span),
            );
        }
        let entry = Entry {
            span: Some(origin.span.clone()),
            fault,
            request: Some(request.clone()),
            ..Entry::event(host, &origin.label)
        };
        self.record(Entry { status: Status::Running, ..entry });
        let finish = |status, note: String| {
            if !is_read || status != Status::Ok {
                self.only_reads_since.take();
            }
            self.log
                .borrow_mut()
                .get_mut(place)
                .into_iter()
                .for_each(|entry| (entry.status, entry.note) = (status, note.clone()));
        };

        let process = self.process.borrow().clone()?;
        match fault {
            Some(Kind::Interrupt) => process.interrupt.raise(),
            Some(Kind::Kill) => process.kill(),
            Some(Kind::Fail) => _ = self.failing.borrow_mut().insert((host.into(), origin.id.clone())),
            Some(Kind::Lose) => {
                self.lost.borrow_mut().insert(host.into());
                process.fleet.upgrade()?.cut(Some(host), true);
                finish(Status::Lost, String::new());
                return None;
            }
            Some(Kind::StayDown) | None => {}
        }
        let fails = self.failing.borrow().iter().any(|(own, id)| own == host && *id == origin.id);
        if !fails && actions.iter().any(Action::takes_down) {
            self.with_services(host, |services| actions.iter().for_each(|action| services.begin(action)));
            self.check(origin);
        }
        sleep(STEP_TIME).await;
        if self.is_over() {
            return None;
        }

        let reply = if fails {
            results::failure(origin, "a simulated failure")
        } else {
            let saved = work.request.dry.then(|| self.mocks.state.save());
            let reply = self.reply(host, &request, &actions, fault != Some(Kind::StayDown));
            if let Some(saved) = saved {
                self.mocks.state.restore(saved);
            }
            let is_unpredictable =
                work.request.dry && origin.changes && schema::runs_user_code(origin.module);
            if is_unpredictable { Reply { unknown: true, ..Reply::default() } } else { reply }
        };
        let status = match &reply.failure {
            Some(_) if origin.ignores_errors => Status::Ignored,
            Some(_) => Status::Failed,
            None if reply.changed => Status::Changed,
            None => Status::Ok,
        };
        finish(status, reply.failure.clone().filter(|_| !fails && !origin.is_secret).unwrap_or_default());
        self.check(origin);
        Some(reply)
    }

    fn reply(&self, host: &str, request: &Request, actions: &[Action], comes_back: bool) -> Reply {
        let origin = &request.origin;
        let mut answer = None;
        for action in actions {
            self.with_services(host, |services| services.end(action, comes_back));
            if let Action::Probe(asked) = action
                && !self.mocks.knows_down(origin.module)
                && let Some(silent) = self.silent_host(host, asked.as_deref())
            {
                answer = Some(results::refusal(origin, &format!("{silent} is down")).map(Some));
                break;
            }
        }
        // The mock of a start sees whether the service has come back.
        let down = if actions.is_empty() { self.down() } else { self.find_down().iter().collect() };
        let reply = match answer.unwrap_or_else(|| self.mocked(host, request, &down)) {
            Ok(given) => results::success(origin, given, &self.scenario.negated, self.is_explored),
            Err(why) => {
                for action in actions {
                    self.with_services(host, |services| services.end(action, false));
                }
                results::failure(origin, &why)
            }
        };
        if reply.changed && actions.is_empty() {
            self.with_services(host, Services::note_change);
        }
        reply
    }

    fn mocked(&self, host: &str, request: &Request, down: &Value) -> Result<Option<Fields>, String> {
        let origin = &request.origin;
        match self.mocks.step(host, request, down) {
            Ok(Answer::Result(fields)) => Ok(Some(fields)),
            Ok(Answer::Failure(why)) => Err(why),
            Ok(Answer::None) => {
                let unit = origin.arguments.get("name").and_then(|name| name.as_str());
                let unit = unit.filter(|_| origin.module.name == "service_info");
                let is_down =
                    unit.is_some_and(|unit| self.with_services(host, |services| services.is_down(unit)));
                Ok(is_down.then(|| [("active".to_owned(), false.into())].into_iter().collect()))
            }
            Err(error) => {
                self.violate(error.note(origin.span, "the mock was asked by the step"));
                Err(String::new())
            }
        }
    }

    pub fn unmet_faults(&self) -> Vec<Fault> {
        let log = self.log.borrow();
        let is_met = |fault: &Fault| {
            let mut entries = log.iter().filter(|entry| entry.host == fault.host);
            entries.any(|entry| entry.request.as_ref().is_some_and(|request| request.number == fault.step))
        };
        self.scenario.faults.iter().filter(|fault| !is_met(fault)).cloned().collect()
    }

    /// What the next run would start from.
    pub fn setup(&self, before: &Setup) -> Setup {
        let (state, services) = (self.mocks.state.save(), self.services.borrow().clone());
        Setup {
            state,
            services,
            parts: self.mocks.parts.borrow().clone(),
            runs: before.runs + 1,
            ..before.clone()
        }
    }

    /// Takes over what another run has left.
    pub fn adopt(&self, after: &Setup) {
        self.mocks.state.restore(after.state.clone());
        self.services.replace(after.services.clone());
        self.down.replace(self.find_down());
    }
}

fn uploaded_text(work: &Work) -> Option<Arc<str>> {
    let bytes = match (&work.request.uploads.first()?.kind, work.contents.first()?) {
        (UploadKind::File { body: Body::Inline(bytes), .. }, _) => &bytes[..],
        (_, Content::Bytes(bytes)) => bytes,
        _ => return None,
    };
    Some(str::from_utf8(bytes).ok()?.into())
}

impl network::Hosts for Hosts {
    fn perform<'a>(&'a self, host: &'a str, work: &'a Work) -> LocalBoxFuture<'a, Option<Reply>> {
        Box::pin(async move {
            match &work.origin {
                _ if self.is_over() => None,
                Some(origin) => self.step(host, origin, work).await,
                // `reboot` asks for the boot's ID, and `wait_for_connection` for any answer.
                None => Some(Reply {
                    fields: [("stdout".to_owned(), "new".into())].into_iter().collect(),
                    ..Reply::default()
                }),
            }
        })
    }

    fn is_reachable(&self, host: &str) -> bool {
        !self.lost.borrow().contains(host)
    }
}
