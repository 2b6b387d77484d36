//! Hosts that act out `command("NAME WORD…")`, keeping the agent's rules for lanes.
//!
//! A word is a number of seconds, `fail`, `flaky` (fails twice, then succeeds) or `lose` (the link breaks).
//! Written `host=word`, it holds for that host alone. A host whose name starts with `down` is unreachable.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use rollplay_agent::protocol::{Lane, Outcome, Reply, Request};
use tokio::sync::{Mutex, mpsc};
use tokio::time::{Instant, sleep};

use crate::transport::{self, ConnectError, Link, Progress, Route, Ticket, Transport};

#[derive(Clone)]
pub struct Work {
    pub host: String,
    pub name: String,
    pub start: u64,
    pub end: u64,
}

#[derive(Clone)]
pub struct Fleet(Rc<State>);

struct State {
    epoch: Instant,
    latency: Duration,
    work: RefCell<Vec<Work>>,
    turns: RefCell<HashMap<Lane, Rc<Mutex<()>>>>,
    stopped: RefCell<HashSet<Lane>>,
}

impl Fleet {
    pub fn new(latency: u64) -> Self {
        let (work, turns, stopped) = Default::default();
        Self(Rc::new(State {
            epoch: Instant::now(),
            latency: Duration::from_secs(latency),
            work,
            turns,
            stopped,
        }))
    }

    pub fn now(&self) -> u64 {
        self.0.epoch.elapsed().as_secs()
    }

    pub fn work(&self) -> Vec<Work> {
        self.0.work.take()
    }

    async fn act(&self, host: &str, request: &Request) -> Progress {
        if self.0.stopped.borrow().contains(&request.lane) {
            return Progress::Done(Outcome::NotRun);
        }
        let line: Vec<&str> =
            request.args["cmd"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
        let own = format!("{host}=");
        let words: Vec<&str> = line[1..].iter().map(|word| word.strip_prefix(&own).unwrap_or(word)).collect();
        let seconds = words.iter().rev().find_map(|word| word.parse().ok()).unwrap_or(0);
        let allowed = request.timeout_ms.map_or(u64::MAX, |millis| millis.div_ceil(1000) - 1);
        let earlier =
            self.0.work.borrow().iter().filter(|work| work.host == host && work.name == line[0]).count();
        let (start, length) = (self.now(), seconds.min(allowed));
        self.0.work.borrow_mut().push(Work {
            host: host.into(),
            name: line[0].into(),
            start,
            end: start + length,
        });
        sleep(Duration::from_secs(length)).await;

        let failed = words.contains(&"fail") || words.contains(&"flaky") && earlier < 2 || seconds > allowed;
        if words.contains(&"lose") || failed && !request.tolerate_failure {
            self.0.stopped.borrow_mut().insert(request.lane);
        }
        if words.contains(&"lose") {
            return Progress::Lost("the cable was cut".into());
        }
        let attempt = (earlier + 1).to_string();
        let fields = serde_json::json!({"rc": u8::from(failed), "stdout": host, "stderr": attempt});
        Progress::Done(Outcome::Finished(Reply {
            changed: !request.readonly,
            failure: failed.then(|| format!("{} failed", line[0])),
            fields: fields.as_object().unwrap().clone(),
            ..Reply::default()
        }))
    }
}

impl Transport for Fleet {
    fn connect<'a>(&'a self, route: &'a Route) -> LocalBoxFuture<'a, Result<Rc<dyn Link>, ConnectError>> {
        let link: Rc<dyn Link> = Rc::new(Host { name: route.host.clone(), fleet: self.clone() });
        let down = route.host.starts_with("down");
        std::future::ready(if down { Err(ConnectError::Unreachable("no route".into())) } else { Ok(link) })
            .boxed_local()
    }

    fn close(&self) -> LocalBoxFuture<'_, ()> {
        std::future::ready(()).boxed_local()
    }
}

struct Host {
    name: String,
    fleet: Fleet,
}

impl Link for Host {
    fn send(&self, work: transport::Work) -> Ticket {
        let (answer, ticket) = mpsc::unbounded_channel();
        let (host, fleet) = (self.name.clone(), self.fleet.clone());
        let turn = Rc::clone(fleet.0.turns.borrow_mut().entry(work.request.lane).or_default());
        let arrival = Instant::now() + fleet.0.latency;
        tokio::task::spawn_local(async move {
            let turn = turn.lock().await;
            tokio::time::sleep_until(arrival).await;
            let progress = fleet.act(&host, &work.request).await;
            drop(turn);
            sleep(fleet.0.latency).await;
            let _ = answer.send(progress);
        });
        ticket
    }

    fn halt(&self, lane: Lane) {
        self.fleet.0.stopped.borrow_mut().insert(lane);
    }

    fn kill(&self, lane: Lane) {
        self.halt(lane);
    }
}
