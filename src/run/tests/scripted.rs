//! Hosts that act out `command("NAME WORD…")`, keeping the agent's rules for lanes and receipts.
//!
//! A word is a number of seconds, `fail`, `flaky` (fails twice, then succeeds), `broken` (fails until the
//! fleet is mended), `lose` (the link breaks) or `die` (the agent does, the first time).
//! Its `stdout` is the host, and its `stderr` counts the times that it has run there.
//! Written `host=word`, it holds for that host alone. A host whose name starts with `down` is unreachable.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use rollplay_agent::protocol::{Lane, Outcome, Reply, Request};
use tokio::sync::{Mutex as Turn, mpsc};
use tokio::time::{Instant, sleep};

use crate::transport::{self, ConnectError, Link, Loss, Progress, Route, Ticket, Transport};

#[derive(Debug, Clone)]
pub struct Work {
    pub host: String,
    pub name: String,
    pub start: u64,
    pub end: u64,
    pub readonly: bool,
    pub failed: bool,
    /// Its words that start with `=`, without that.
    pub values: Vec<String>,
}

/// It outlives each controller, so its work is done in tasks of the runtime's own.
#[derive(Clone)]
pub struct Fleet(Arc<Mutex<State>>);

struct State {
    epoch: Instant,
    latency: Duration,
    work: Vec<Work>,
    mended: bool,
    agents: Vec<Agent>,
    /// Empty until its step begins.
    receipts: HashMap<String, Arc<Turn<Option<Outcome>>>>,
}

#[derive(Default)]
struct Agent {
    host: String,
    turns: HashMap<Lane, Arc<Turn<()>>>,
    stopped: HashSet<Lane>,
    tickets: Vec<mpsc::WeakUnboundedSender<Progress>>,
    /// Nothing that it says arrives any more.
    cut_off: bool,
    /// It knows that, and starts nothing more.
    orphaned: bool,
}

impl Fleet {
    pub fn new(latency: u64) -> Self {
        let (epoch, latency) = (Instant::now(), Duration::from_secs(latency));
        let (work, mended, agents, receipts) = Default::default();
        Self(Arc::new(Mutex::new(State { epoch, latency, work, mended, agents, receipts })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn now(&self) -> u64 {
        self.state().epoch.elapsed().as_secs()
    }

    pub fn work(&self) -> Vec<Work> {
        self.state().work.clone()
    }

    pub fn mend(&self) {
        self.state().mended = true;
    }

    /// Breaks the links to one host, or to all. An agent that does not `notice` goes on with what it was sent.
    pub fn cut(&self, host: Option<&str>, notice: bool) {
        for agent in self.state().agents.iter_mut().filter(|agent| host.is_none_or(|host| agent.host == host))
        {
            (agent.cut_off, agent.orphaned) = (true, agent.orphaned || notice);
            for ticket in agent.tickets.drain(..).filter_map(|ticket| ticket.upgrade()) {
                let _ = ticket.send(cable_cut());
            }
        }
    }

    async fn serve(&self, agent: usize, request: &Request) -> Progress {
        let halted = {
            let agent = &self.state().agents[agent];
            agent.orphaned || agent.stopped.contains(&request.lane)
        };
        let receipt = request.receipt.as_ref().filter(|receipt| !halted || receipt.age_ms.is_some());
        let file =
            receipt.map(|receipt| Arc::clone(self.state().receipts.entry(receipt.name.clone()).or_default()));
        let file = file.unwrap_or_default();
        let mut kept = file.lock().await;
        let repeats = !halted && receipt.is_some_and(|receipt| receipt.repeatable);
        let progress = match kept.clone() {
            None if halted => Progress::Done(kept.insert(Outcome::NotRun).clone()),
            Some(outcome) if !(repeats && matches!(outcome, Outcome::Unknown)) => Progress::Done(outcome),
            _ => {
                let progress = self.act(agent, request).await;
                *kept = Some(if let Progress::Done(outcome) = &progress {
                    outcome.clone()
                } else {
                    Outcome::Unknown
                });
                progress
            }
        };
        let goes_on = |reply: &Reply| reply.failure.is_none() || request.tolerate_failure;
        if !matches!(&progress, Progress::Done(Outcome::Finished(reply)) if goes_on(reply)) {
            self.state().agents[agent].stopped.insert(request.lane);
        }
        progress
    }

    async fn act(&self, agent: usize, request: &Request) -> Progress {
        let host = self.state().agents[agent].host.clone();
        let line: Vec<&str> =
            request.args["cmd"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
        let own = format!("{host}=");
        let words: Vec<&str> = line[1..].iter().map(|word| word.strip_prefix(&own).unwrap_or(word)).collect();
        let seconds = words.iter().rev().find_map(|word| word.parse().ok()).unwrap_or(0);
        let allowed = request.timeout_ms.map_or(u64::MAX, |millis| millis.div_ceil(1000) - 1);
        let earlier =
            self.state().work.iter().filter(|work| work.host == host && work.name == line[0]).count();
        let failed = words.contains(&"fail")
            || words.contains(&"flaky") && earlier < 2
            || words.contains(&"broken") && !self.state().mended
            || seconds > allowed;
        let (start, length, readonly) = (self.now(), seconds.min(allowed), request.readonly);
        let values = words.iter().filter_map(|word| word.strip_prefix('=')).map(str::to_owned).collect();
        let work = Work {
            host: host.clone(),
            name: line[0].into(),
            start,
            end: start + length,
            readonly,
            failed,
            values,
        };
        self.state().work.push(work);
        sleep(Duration::from_secs(length)).await;

        if words.contains(&"lose") || words.contains(&"die") && earlier == 0 {
            return cable_cut();
        }
        let attempt = (earlier + 1).to_string();
        let fields = serde_json::json!({"rc": u8::from(failed), "stdout": host, "stderr": attempt});
        Progress::Done(Outcome::Finished(Reply {
            changed: !readonly,
            failure: failed.then(|| format!("{} failed", line[0])),
            fields: fields.as_object().unwrap().clone(),
            ..Reply::default()
        }))
    }
}

fn cable_cut() -> Progress {
    Progress::Lost(Loss::Broken("the cable was cut".into()))
}

/// One controller's connections.
pub struct Network {
    fleet: Fleet,
    links: RefCell<HashMap<String, Rc<Host>>>,
    /// Whether the controller has been killed, though its code is still running.
    is_dead: Box<dyn Fn() -> bool>,
}

impl Network {
    pub fn to(fleet: &Fleet, is_dead: impl Fn() -> bool + 'static) -> Self {
        Self { fleet: fleet.clone(), links: RefCell::default(), is_dead: Box::new(is_dead) }
    }
}

impl Transport for Network {
    fn connect<'a>(&'a self, route: &'a Route) -> LocalBoxFuture<'a, Result<Rc<dyn Link>, ConnectError>> {
        if (self.is_dead)() {
            return std::future::pending().boxed_local();
        }
        if route.host.starts_with("down") {
            return std::future::ready(Err(ConnectError::Unreachable("no route".into()))).boxed_local();
        }
        let mut links = self.links.borrow_mut();
        links.retain(|_, link| link.is_alive());
        let link = links.entry(route.host.clone()).or_insert_with(|| {
            let agents = &mut self.fleet.state().agents;
            agents.push(Agent { host: route.host.clone(), ..Agent::default() });
            Rc::new(Host { agent: agents.len() - 1, fleet: self.fleet.clone() })
        });
        std::future::ready(Ok(Rc::clone(link) as Rc<dyn Link>)).boxed_local()
    }

    fn close<'a>(&'a self, discard: Option<&'a str>) -> LocalBoxFuture<'a, ()> {
        if discard.is_some() && !(self.is_dead)() {
            self.fleet.state().receipts.clear();
        }
        std::future::ready(()).boxed_local()
    }
}

struct Host {
    agent: usize,
    fleet: Fleet,
}

impl Link for Host {
    fn send(&self, work: transport::Work) -> Ticket {
        let ((answer, ticket), agent, fleet) = (mpsc::unbounded_channel(), self.agent, self.fleet.clone());
        if !self.is_alive() {
            let _ = answer.send(cable_cut());
            return ticket;
        }
        let mut state = self.fleet.state();
        state.agents[agent].tickets.push(answer.downgrade());
        let turn = Arc::clone(state.agents[agent].turns.entry(work.request.lane).or_default());
        let (latency, arrival) = (state.latency, Instant::now() + state.latency);
        // Polled once here, so that requests queue in the order of sending.
        let mut turn = Box::pin(tokio::task::unconstrained(turn.lock_owned()));
        let at_once = (&mut turn).now_or_never();
        tokio::spawn(async move {
            let turn = match at_once {
                Some(turn) => turn,
                None => turn.await,
            };
            tokio::time::sleep_until(arrival).await;
            let progress = fleet.serve(agent, &work.request).await;
            drop(turn);
            sleep(latency).await;
            if !fleet.state().agents[agent].cut_off {
                let _ = answer.send(progress);
            }
        });
        ticket
    }

    fn halt(&self, lane: Lane) {
        if self.is_alive() {
            self.fleet.state().agents[self.agent].stopped.insert(lane);
        }
    }

    fn kill(&self, lane: Lane) {
        self.halt(lane);
    }

    fn is_alive(&self) -> bool {
        !self.fleet.state().agents[self.agent].cut_off
    }
}
