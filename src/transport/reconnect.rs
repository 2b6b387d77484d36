//! Links that outlast a connection: after a loss, all that is unanswered is sent again.
//!
//! Receipts make that safe. The host answers for a step that has run, and runs only the others.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use rollplay_agent::condition::StepNumber;
use rollplay_agent::protocol::{Lane, Outcome, Reply};
use tokio::sync::mpsc;
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep, timeout};

use super::{ConnectError, Link, Loss, Progress, ProgressReceiver, Route, Transport, Work};

/// A step that loses the link this often in a row is probably what breaks it.
const MOST_LOSSES_IN_A_ROW: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// No step uses it.
const LOCK_LANE: Lane = Lane::MAX;

pub struct Reconnecting {
    inner: Rc<dyn Transport>,
    timeout: Duration,
    links: RefCell<HashMap<Route, ReconnectingLink>>,
    /// By route, the requests that took a lock. Each new agent must take it again.
    locks: RefCell<HashMap<Route, Rc<RefCell<Vec<Work>>>>>,
}

impl Reconnecting {
    pub fn new(inner: Rc<dyn Transport>, timeout: Duration) -> Self {
        Self { inner, timeout, links: RefCell::default(), locks: RefCell::default() }
    }

    fn alive(&self, route: &Route) -> Option<Rc<dyn Link>> {
        let link = self.links.borrow().get(route).filter(|link| link.is_alive())?.clone();
        Some(Rc::new(link))
    }
}

impl Transport for Reconnecting {
    fn connect<'a>(&'a self, route: &'a Route) -> LocalBoxFuture<'a, Result<Rc<dyn Link>, ConnectError>> {
        Box::pin(async move {
            if let Some(link) = self.alive(route) {
                return Ok(link);
            }
            let locks = Rc::clone(self.locks.borrow_mut().entry(route.clone()).or_default());
            let first = connect_and_lock(&*self.inner, route, &locks).await?;
            // Another caller may have been quicker.
            Ok(self.alive(route).unwrap_or_else(|| {
                let link = ReconnectingLink(Rc::new(State {
                    transport: Rc::clone(&self.inner),
                    route: route.clone(),
                    timeout: self.timeout,
                    locks,
                    current: RefCell::new(Some(first)),
                    ended: RefCell::default(),
                    open: RefCell::default(),
                    halted: RefCell::default(),
                    sent: Cell::default(),
                    losses_in_a_row: Cell::default(),
                }));
                self.links.borrow_mut().insert(route.clone(), link.clone());
                Rc::new(link)
            }))
        })
    }

    fn close<'a>(&'a self, discard: Option<&'a str>) -> LocalBoxFuture<'a, ()> {
        for link in self.links.take().into_values() {
            link.0.give_up(&Loss::Closed);
        }
        self.inner.close(discard)
    }
}

async fn connect_and_lock(
    transport: &dyn Transport,
    route: &Route,
    locks: &RefCell<Vec<Work>>,
) -> Result<Rc<dyn Link>, ConnectError> {
    let link = transport.connect(route).await?;
    let locks = locks.borrow().clone();
    for mut lock in locks {
        (lock.request.lane, lock.request.tolerate_failure) = (LOCK_LANE, true);
        lock.request.holder.iter_mut().for_each(|holder| holder.again = true);
        match link.send(lock).recv().await {
            Some(Progress::Done(Outcome::Finished(Reply { failure: None, .. }))) => {}
            Some(Progress::Done(Outcome::Finished(Reply { failure: Some(why), .. }))) => {
                return Err(ConnectError::Unreachable(format!(
                    "this run lost a lock while it was away: {why}"
                )));
            }
            _ => return Err(ConnectError::Unreachable("the new connection was lost too".into())),
        }
    }
    Ok(link)
}

#[derive(Clone)]
struct ReconnectingLink(Rc<State>);

struct State {
    transport: Rc<dyn Transport>,
    route: Route,
    timeout: Duration,
    locks: Rc<RefCell<Vec<Work>>>,
    /// `None` while it is being made again.
    current: RefCell<Option<Rc<dyn Link>>>,
    ended: RefCell<Option<Loss>>,
    /// In the order of sending.
    open: RefCell<BTreeMap<u64, Open>>,
    /// Each new agent must be told of these.
    halted: RefCell<BTreeSet<Lane>>,
    sent: Cell<u64>,
    losses_in_a_row: Cell<u32>,
}

struct Open {
    work: Work,
    updates: mpsc::UnboundedSender<Progress>,
    /// When an agent was first given it.
    since: Option<Instant>,
}

impl Link for ReconnectingLink {
    fn send(&self, work: Work) -> ProgressReceiver {
        let (state, (sender, updates)) = (&self.0, mpsc::unbounded_channel());
        if let Some(why) = state.ended.borrow().clone() {
            let _ = sender.send(Progress::Lost(why));
            return updates;
        }
        let number = state.sent.replace(state.sent.get() + 1);
        let mut open = Open { work, updates: sender, since: None };
        if let Some(link) = &*state.current.borrow() {
            state.forward(number, &mut open, link);
        }
        state.open.borrow_mut().insert(number, open);
        updates
    }

    fn halt(&self, lane: Lane) {
        self.0.halted.borrow_mut().insert(lane);
        self.0.current.borrow().iter().for_each(|link| link.halt(lane));
    }

    fn kill(&self, lane: Lane) {
        self.0.halted.borrow_mut().insert(lane);
        self.0.current.borrow().iter().for_each(|link| link.kill(lane));
    }

    fn decide(&self, lane: Lane, step: StepNumber, runs: bool) {
        // Without a link it is dropped, as the next agent asks again.
        self.0.current.borrow().iter().for_each(|link| link.decide(lane, step, runs));
    }

    fn is_alive(&self) -> bool {
        self.0.ended.borrow().is_none()
    }
}

impl State {
    fn forward(self: &Rc<Self>, number: u64, open: &mut Open, link: &Rc<dyn Link>) {
        let mut work = open.work.clone();
        if let (Some(receipt), Some(since)) = (&mut work.request.receipt, open.since) {
            let waited = since.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
            receipt.age_ms = Some(receipt.age_ms.unwrap_or(0).saturating_add(waited));
        }
        if link.is_alive() {
            open.since.get_or_insert_with(Instant::now);
        }
        let (state, link, updates) = (Rc::clone(self), Rc::clone(link), open.updates.clone());
        let mut answers = link.send(work);
        spawn_local(async move {
            while let Some(progress) = answers.recv().await {
                match progress {
                    Progress::Done(outcome) => return state.answer(number, outcome),
                    Progress::Lost(why) => return state.recover(&link, why).await,
                    other => _ = updates.send(other),
                }
            }
        });
    }

    fn answer(&self, number: u64, outcome: Outcome) {
        let Some(Open { work, updates, .. }) = self.open.borrow_mut().remove(&number) else { return };
        self.losses_in_a_row.set(0);
        match &outcome {
            Outcome::Finished(Reply { failure: None, .. }) if work.request.holder.is_some() => {
                self.locks.borrow_mut().push(work);
            }
            _ if outcome.halts(&work.request) => _ = self.halted.borrow_mut().insert(work.request.lane),
            _ => {}
        }
        let _ = updates.send(Progress::Done(outcome));
    }

    /// Every open request learns of the loss, and the first of them deals with it.
    async fn recover(self: &Rc<Self>, lost: &Rc<dyn Link>, mut why: Loss) {
        if self.current.borrow_mut().take_if(|current| Rc::ptr_eq(current, lost)).is_none() {
            return;
        }
        // Lets the answers that came before the loss through.
        tokio::task::yield_now().await;
        if matches!(why, Loss::Evicted) {
            match connect_and_lock(&*self.transport, &self.route, &self.locks).await {
                Ok(link) => return self.go_on_with(link),
                Err(error) => why = Loss::Broken(error.to_string()),
            }
        }
        self.losses_in_a_row.update(|losses| losses + 1);
        if matches!(why, Loss::ProtocolViolation(_))
            || self.timeout.is_zero()
            || self.losses_in_a_row.get() >= MOST_LOSSES_IN_A_ROW
        {
            return self.give_up(&why);
        }
        if let Some(first) = self.open.borrow().values().next() {
            let _ = first.updates.send(Progress::Reconnecting(why.to_string()));
        }
        let mut last = "it did not answer".to_owned();
        match timeout(self.timeout, self.connect_again(&mut last)).await {
            Ok(Some(link)) => {
                for open in self.open.borrow().values() {
                    let _ = open.updates.send(Progress::Reconnected);
                    self.halted.borrow_mut().extend(open.work.only_now.then_some(open.work.request.lane));
                }
                self.go_on_with(link);
            }
            _ => self.give_up(&Loss::Broken(format!("{why}, and it could not be made again: {last}"))),
        }
    }

    fn go_on_with(self: &Rc<Self>, link: Rc<dyn Link>) {
        if self.ended.borrow().is_none() {
            self.halted.borrow().iter().for_each(|lane| link.halt(*lane));
            for (number, open) in &mut *self.open.borrow_mut() {
                self.forward(*number, open, &link);
            }
            self.current.replace(Some(link));
        }
    }

    async fn connect_again(&self, last_error: &mut String) -> Option<Rc<dyn Link>> {
        let mut pause = FIRST_PAUSE;
        while self.ended.borrow().is_none() {
            match connect_and_lock(&*self.transport, &self.route, &self.locks).await {
                Ok(link) => return Some(link),
                Err(error) => {
                    *last_error = error.to_string();
                    if matches!(error, ConnectError::WrongPassword(_)) {
                        break;
                    }
                }
            }
            sleep(pause).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
        None
    }

    fn give_up(&self, why: &Loss) {
        self.ended.borrow_mut().get_or_insert_with(|| why.clone());
        self.current.take();
        for open in self.open.take().into_values() {
            let _ = open.updates.send(Progress::Lost(why.clone()));
        }
    }
}
