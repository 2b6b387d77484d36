//! The real transport: a master for each host, and an agent for each host and user.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{LocalBoxFuture, join_all};
use tokio::sync::{Mutex, OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::agent_binary::AgentBinary;
use super::agent_link::AgentLink;
use super::attempts::Attempts;
use super::bootstrap::{LOADER, start_agent};
use super::channel::Channel;
use super::master::{Handshakes, Master};
use super::password::Refusals;
use super::watchdog::Watchdog;
use super::{
    Become, BecomeMethod, ConnectError, Link, Loss, Machine, Password, Route, SshTarget, Transport,
    link_limit,
};

/// How long agents get to end their processes.
const GRACE: Duration = Duration::from_secs(3);

/// How long masters then get to exit. They hold nothing by then, and one may have missed its signal.
const MASTERS_GRACE: Duration = Duration::from_millis(250);

/// How often a link that has no place looks for an idle one.
const PERMIT_POLL: Duration = Duration::from_millis(50);

pub struct Connections {
    links: Attempts<Route, AgentLink>,
    most_links: usize,
    permits: Arc<Semaphore>,
    machines: Rc<Machines>,
}

struct Machines {
    agent: Arc<AgentBinary>,
    /// By host. One that is for a single route has that too.
    masters: Attempts<(String, SshTarget, Option<Route>), Master>,
    watchdog: OnceCell<Result<Watchdog, String>>,
    handshakes: Handshakes,
    refusals: Refusals,
    /// By user, held while the first local agent starts.
    first_local: RefCell<HashMap<Option<Become>, Arc<Mutex<()>>>>,
    wrong_passwords: RefCell<HashMap<Credentials, ConnectError>>,
}

/// A host, whose password it is unless that is the user who logs in, and the password.
type Credentials = (String, Option<String>, Option<Password>);

impl Connections {
    pub fn new() -> Self {
        let most_links = link_limit::most_links();
        let machines = Machines {
            agent: AgentBinary::embedded(),
            masters: Attempts::new(),
            watchdog: OnceCell::new(),
            handshakes: Handshakes::new(),
            refusals: Refusals::default(),
            first_local: RefCell::default(),
            wrong_passwords: RefCell::default(),
        };
        let permits = Arc::new(Semaphore::new(most_links));
        Self { links: Attempts::new(), most_links, permits, machines: Rc::new(machines) }
    }

    /// With more hosts at work, they would close each other's connections between steps.
    pub fn most_hosts_at_work(&self) -> usize {
        self.most_links / 2
    }

    /// `None` if the route has a link already.
    async fn permit_for(&self, route: &Route) -> Result<Option<OwnedSemaphorePermit>, ConnectError> {
        while !self.links.has(route, AgentLink::is_alive) {
            if let Ok(permit) = Arc::clone(&self.permits).try_acquire_owned() {
                return Ok(Some(permit));
            }
            let Some(link_limit::IdleHost { host, links }) =
                link_limit::longest_idle(&self.links, self.most_links)?
            else {
                tokio::time::sleep(PERMIT_POLL).await;
                continue;
            };
            self.links.forget(|route| route.host == host);
            self.machines.masters.forget(|(name, ..)| *name == host);
            for link in &links {
                link.refuse_more(Loss::Evicted);
            }
            join_all(links.iter().map(|link| link.close(GRACE))).await;
        }
        Ok(None)
    }
}

impl Transport for Connections {
    fn connect<'a>(&'a self, route: &'a Route) -> LocalBoxFuture<'a, Result<Rc<dyn Link>, ConnectError>> {
        Box::pin(async move {
            let permit = self.permit_for(route).await?;
            let make = Box::pin(Rc::clone(&self.machines).link(route.clone(), permit));
            Ok(self.links.get(route.clone(), AgentLink::is_alive, make).await? as Rc<dyn Link>)
        })
    }

    fn close<'a>(&'a self, discard: Option<&'a str>) -> LocalBoxFuture<'a, ()> {
        Box::pin(async move {
            let links = self.links.close().await;
            let masters = self.machines.masters.close().await;
            if let Some(run) = discard {
                for link in &links {
                    link.discard_receipts(run);
                }
            }
            join_all(links.iter().map(|link| link.close(GRACE))).await;
            if let Some(Ok(watchdog)) = self.machines.watchdog.get() {
                watchdog.shut_down().await;
            }
            let _ = timeout(MASTERS_GRACE, join_all(masters.iter().map(|master| master.ended()))).await;
        })
    }
}

impl Machines {
    async fn link(
        self: Rc<Self>,
        route: Route,
        permit: Option<OwnedSemaphorePermit>,
    ) -> Result<Rc<AgentLink>, ConnectError> {
        let run_as = route.run_as.as_ref();
        let owner = run_as.filter(|it| it.method == BecomeMethod::Su).map(|it| it.user.clone());
        let credentials = (route.host.clone(), owner, run_as.and_then(|it| it.password.clone()));
        if let Some(refusal) = self.wrong_passwords.borrow().get(&credentials) {
            return Err(refusal.clone());
        }
        let (channel, _guard) = match &route.machine {
            Machine::Controller => {
                let turn = self.lock_first_local(route.run_as.clone()).await;
                (Channel::local(Channel::shell(LOADER)), turn)
            }
            Machine::Ssh(target) => {
                let master = |only_for: Option<Route>| {
                    let make = Rc::clone(&self).master(target.clone(), only_for.is_none());
                    self.masters.get((route.host.clone(), target.clone(), only_for), Master::is_alive, make)
                };
                let shared = master(None).await?;
                match Channel::remote(Rc::clone(&shared), LOADER).await {
                    // sshd's `MaxSessions` may allow no more on that connection.
                    Err(_) if shared.is_alive() || shared.is_shared() => {
                        (Channel::remote(master(Some(route.clone())).await?, LOADER).await, None)
                    }
                    channel => (channel, None),
                }
            }
        };
        let mut channel = channel.map_err(ConnectError::Unreachable)?;
        start_agent(&mut channel, &self.agent, route.run_as.as_ref()).await.inspect_err(|error| {
            if matches!(error, ConnectError::WrongPassword(_)) {
                self.wrong_passwords.borrow_mut().insert(credentials, error.clone());
            }
        })?;
        Ok(Rc::new(AgentLink::over(channel).with_permit(permit)))
    }

    /// Local hosts share a cache. The first fills it while the others wait, and then they start together.
    async fn lock_first_local(&self, run_as: Option<Become>) -> Option<OwnedMutexGuard<()>> {
        let is_first = !self.first_local.borrow().contains_key(&run_as);
        let gate = Arc::clone(self.first_local.borrow_mut().entry(run_as).or_default());
        let turn = gate.lock_owned().await;
        is_first.then_some(turn)
    }

    async fn master(self: Rc<Self>, target: SshTarget, may_share: bool) -> Result<Rc<Master>, ConnectError> {
        let start = || Watchdog::start().map_err(|error| format!("cannot prepare ssh's sockets: {error}"));
        let watchdog = self.watchdog.get_or_init(start).as_ref();
        let watchdog = watchdog.map_err(|error| ConnectError::Unreachable(error.clone()))?;
        let master = Master::connect(&target, watchdog, &self.handshakes, may_share);
        let master = self.refusals.unless_refused(&target, master).await;
        master.map(Rc::new).map_err(ConnectError::Unreachable)
    }
}
