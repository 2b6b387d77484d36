//! Links and agents that keep the real agent's rules for lanes and receipts. [`Hosts`] does the work.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use rollplay_agent::condition::{Condition, Results, StepNumber};
use rollplay_agent::protocol::{Lane, Outcome, Reply};
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio::task::LocalSet;
use tokio::time::{Instant, sleep, sleep_until};

use crate::transport::{ConnectError, Link, Loss, Progress, ProgressReceiver, Route, Transport, Work};
use crate::value::UNMOCKED_FIELD;

pub trait Hosts {
    /// `None` if the link breaks before the reply.
    fn perform<'a>(&'a self, host: &'a str, work: &'a Work) -> LocalBoxFuture<'a, Option<Reply>>;

    fn is_reachable(&self, host: &str) -> bool;
}

/// It outlives each controller, and so does the work that it has begun.
pub struct Fleet {
    hosts: Rc<dyn Hosts>,
    tasks: Weak<LocalSet>,
    /// Each way.
    latency: Duration,
    agents: RefCell<Vec<Rc<RefCell<Agent>>>>,
    /// Empty until its step begins.
    receipts: RefCell<HashMap<String, Rc<Mutex<Option<Outcome>>>>>,
}

#[derive(Default)]
struct Agent {
    host: String,
    turns: HashMap<Lane, Arc<Mutex<()>>>,
    stopped: HashSet<Lane>,
    results: Results,
    undecided: HashMap<(Lane, StepNumber), oneshot::Sender<bool>>,
    senders: Vec<mpsc::WeakUnboundedSender<Progress>>,
    /// Nothing that it says arrives any more.
    is_cut_off: bool,
    /// It knows that, and starts nothing more.
    is_orphaned: bool,
}

impl Agent {
    fn is_halted(&self, lane: Lane) -> bool {
        self.is_orphaned || self.stopped.contains(&lane)
    }
}

type ProgressSender = mpsc::UnboundedSender<Progress>;

fn broken() -> Progress {
    Progress::Lost(Loss::Broken("the link broke".into()))
}

impl Fleet {
    pub(super) fn new(hosts: Rc<dyn Hosts>, tasks: &Rc<LocalSet>, latency: Duration) -> Rc<Self> {
        let (agents, receipts) = Default::default();
        Rc::new(Self { hosts, tasks: Rc::downgrade(tasks), latency, agents, receipts })
    }

    /// Breaks the links to one host, or to all. An agent that does not `notice` goes on with what it was sent.
    pub fn cut(&self, host: Option<&str>, notice: bool) {
        for agent in self.agents.borrow().iter() {
            let agent = &mut *agent.borrow_mut();
            if host.is_none_or(|host| agent.host == host) {
                (agent.is_cut_off, agent.is_orphaned) = (true, agent.is_orphaned || notice);
                agent.undecided.clear();
                for sender in agent.senders.drain(..).filter_map(|sender| sender.upgrade()) {
                    let _ = sender.send(broken());
                }
            }
        }
    }

    /// Whether the step runs. `None` if its lane is halted first.
    async fn decide(
        &self,
        agent: &RefCell<Agent>,
        lane: Lane,
        condition: &Condition,
        updates: &ProgressSender,
    ) -> Option<bool> {
        let decided = agent.borrow().results.decide(condition);
        if decided.is_some() || agent.borrow().is_cut_off {
            return decided;
        }
        let (sender, decision) = oneshot::channel();
        agent.borrow_mut().undecided.insert((lane, condition.step), sender);
        sleep(self.latency).await;
        let _ = updates.send(Progress::Undecided);
        let runs = decision.await.ok();
        sleep(self.latency).await;
        runs.filter(|_| !agent.borrow().is_halted(lane))
    }

    async fn serve(&self, agent: &RefCell<Agent>, work: &Work, updates: &ProgressSender) -> Progress {
        let request = &work.request;
        let (host, mut halted) = (agent.borrow().host.clone(), agent.borrow().is_halted(request.lane));
        let has_begun =
            request.receipt.as_ref().is_some_and(|it| self.receipts.borrow().contains_key(&it.name));
        if let Some(condition) = request.condition.as_ref().filter(|_| !halted && !has_begun) {
            match self.decide(agent, request.lane, condition, updates).await {
                Some(false) => {
                    agent.borrow_mut().results.keep(request.keep, &Outcome::Skipped);
                    return Progress::Done(Outcome::Skipped);
                }
                runs => halted = runs.is_none(),
            }
        }
        if halted && !agent.borrow().stopped.contains(&request.lane) {
            return broken();
        }
        let receipt = request.receipt.as_ref().filter(|receipt| !halted || receipt.age_ms.is_some());
        let file = receipt
            .map(|receipt| Rc::clone(self.receipts.borrow_mut().entry(receipt.name.clone()).or_default()));
        let file = file.unwrap_or_default();
        let mut kept = file.lock().await;
        let repeats = !halted && receipt.is_some_and(|receipt| receipt.repeatable);
        let outcome = match kept.clone() {
            None if halted => Some(kept.insert(Outcome::NotRun).clone()),
            Some(outcome) if !(repeats && matches!(outcome, Outcome::Unknown)) => Some(outcome),
            _ => {
                let outcome = self.hosts.perform(&host, work).await.map(Outcome::Finished);
                *kept = receipt.map(|_| outcome.clone().unwrap_or(Outcome::Unknown));
                outcome
            }
        };
        if outcome.as_ref().is_none_or(|outcome| outcome.halts(request)) {
            agent.borrow_mut().stopped.insert(request.lane);
        }
        // A field that no mock gave gets its value when the controller reads it.
        if let Some(outcome @ Outcome::Finished(reply)) = &outcome
            && !reply.fields.contains_key(UNMOCKED_FIELD)
        {
            agent.borrow_mut().results.keep(request.keep, outcome);
        }
        outcome.map_or_else(broken, Progress::Done)
    }
}

/// One controller's connections.
pub(super) struct Network {
    pub fleet: Rc<Fleet>,
    pub links: RefCell<HashMap<String, Rc<dyn Link>>>,
    /// Whether the controller has been killed, though its code is still running.
    pub is_dead: Box<dyn Fn() -> bool>,
}

impl Transport for Network {
    fn connect<'a>(&'a self, route: &'a Route) -> LocalBoxFuture<'a, Result<Rc<dyn Link>, ConnectError>> {
        if (self.is_dead)() {
            return std::future::pending().boxed_local();
        }
        if !self.fleet.hosts.is_reachable(&route.host) {
            return std::future::ready(Err(ConnectError::Unreachable("no route".into()))).boxed_local();
        }
        let mut links = self.links.borrow_mut();
        let link = links.get(&route.host).filter(|link| link.is_alive()).cloned().unwrap_or_else(|| {
            let agent = Rc::new(RefCell::new(Agent { host: route.host.clone(), ..Agent::default() }));
            self.fleet.agents.borrow_mut().push(Rc::clone(&agent));
            let link: Rc<dyn Link> = Rc::new(Connection { agent, fleet: Rc::clone(&self.fleet) });
            links.insert(route.host.clone(), Rc::clone(&link));
            link
        });
        std::future::ready(Ok(link)).boxed_local()
    }

    fn close<'a>(&'a self, discard: Option<&'a str>) -> LocalBoxFuture<'a, ()> {
        if discard.is_some() && !(self.is_dead)() {
            self.fleet.receipts.borrow_mut().clear();
        }
        std::future::ready(()).boxed_local()
    }
}

struct Connection {
    agent: Rc<RefCell<Agent>>,
    fleet: Rc<Fleet>,
}

impl Link for Connection {
    fn send(&self, work: Work) -> ProgressReceiver {
        let (answer, sender) = mpsc::unbounded_channel();
        let Some(tasks) = self.fleet.tasks.upgrade().filter(|_| self.is_alive()) else {
            let _ = answer.send(broken());
            return sender;
        };
        let (agent, fleet) = (Rc::clone(&self.agent), Rc::clone(&self.fleet));
        agent.borrow_mut().senders.push(answer.downgrade());
        let turn = Arc::clone(agent.borrow_mut().turns.entry(work.request.lane).or_default());
        let arrival = Instant::now() + fleet.latency;
        // Polled once here, so that requests queue in the order of sending.
        let mut turn = Box::pin(tokio::task::unconstrained(turn.lock_owned()));
        let at_once = (&mut turn).now_or_never();
        tasks.spawn_local(async move {
            let turn = match at_once {
                Some(turn) => turn,
                None => turn.await,
            };
            sleep_until(arrival).await;
            let progress = fleet.serve(&agent, &work, &answer).await;
            drop(turn);
            sleep(fleet.latency).await;
            if !agent.borrow().is_cut_off {
                let _ = answer.send(progress);
            }
        });
        sender
    }

    fn halt(&self, lane: Lane) {
        if self.is_alive() {
            let agent = &mut *self.agent.borrow_mut();
            agent.stopped.insert(lane);
            agent.undecided.retain(|(waiting, _), _| *waiting != lane);
        }
    }

    fn decide(&self, lane: Lane, step: StepNumber, runs: bool) {
        if let Some(sender) = self.agent.borrow_mut().undecided.remove(&(lane, step)) {
            let _ = sender.send(runs);
        }
    }

    fn kill(&self, lane: Lane) {
        self.halt(lane);
    }

    fn is_alive(&self) -> bool {
        !self.agent.borrow().is_cut_off
    }
}
