//! All that the scheduler knows of hosts. The simulator puts its own behind these traits.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::LocalBoxFuture;
use rollplay_agent::condition::StepNumber;
use rollplay_agent::protocol::{Lane, Outcome, Request, Stream, Transferred};
use tokio::sync::mpsc;

use super::{Origin, Route};

/// Used on one thread, inside a tokio `LocalSet`.
pub trait Transport {
    /// The route's link, made on first use and again after it was lost. Callers at once share one attempt.
    fn connect<'a>(&'a self, route: &'a Route) -> LocalBoxFuture<'a, Result<Rc<dyn Link>, ConnectError>>;

    /// Ends every agent, with whatever it is running, and every connection. The agents first discard
    /// the receipts of the run that is named.
    fn close<'a>(&'a self, discard: Option<&'a str>) -> LocalBoxFuture<'a, ()>;
}

pub trait Link {
    /// Queues the work and returns at once, so that steps can be sent ahead.
    fn send(&self, work: Work) -> ProgressReceiver;

    fn halt(&self, lane: Lane);

    fn kill(&self, lane: Lane);

    /// Answers [`Progress::Undecided`].
    fn decide(&self, lane: Lane, step: StepNumber, runs: bool);

    /// Whether what is sent now may reach the host.
    fn is_alive(&self) -> bool;
}

/// A request with the controller's side of its transfers.
#[derive(Debug, Clone, Default)]
pub struct Work {
    pub request: Request,
    /// Where the content of each of the request's uploads is, by the same index.
    pub contents: Vec<Content>,
    /// Where a fetched file goes. It appears there only when it is whole.
    pub download: Option<PathBuf>,
    /// After a lost connection it is not sent again. The host only says what became of it.
    pub only_now: bool,
    /// Only simulated hosts are told.
    pub origin: Option<Arc<Origin>>,
}

#[derive(Debug, Clone)]
pub enum Content {
    /// A directory, or a file that went inside the request.
    None,
    Bytes(Arc<[u8]>),
    File(PathBuf),
}

/// Yields any news, then exactly one `Done` or `Lost`.
pub type ProgressReceiver = mpsc::UnboundedReceiver<Progress>;

/// For a caller who has no use for the news. The error says why the link was lost.
pub async fn outcome_of(mut updates: ProgressReceiver) -> Result<Outcome, String> {
    loop {
        match updates.recv().await {
            Some(Progress::Done(outcome)) => return Ok(outcome),
            Some(Progress::Lost(loss)) => return Err(loss.to_string()),
            Some(_) => {}
            None => return Err(Loss::Closed.to_string()),
        }
    }
}

#[derive(Debug)]
pub enum Progress {
    Output(Stream, Vec<u8>),
    Transferred(Transferred),
    /// The agent cannot settle the request's condition.
    Undecided,
    /// The link broke, for this reason, and is being made again.
    Reconnecting(String),
    /// It has been made again.
    Reconnected,
    Done(Outcome),
    /// The link broke, and the outcome is not known.
    Lost(Loss),
}

/// Why a link ended.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Loss {
    /// By the controller, for good.
    #[error("the connection was closed")]
    Closed,
    /// No fault: the link was idle, and made room for another.
    #[error("the idle connection was closed")]
    Evicted,
    /// A new connection would not fix it.
    #[error("the agent broke the protocol: {0}")]
    ProtocolViolation(String),
    #[error("{0}")]
    Broken(String),
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum ConnectError {
    /// No agent runs on the host.
    #[error("{0}")]
    Unreachable(String),
    /// The host answers, but sudo refuses.
    #[error("{0}")]
    Become(String),
    /// Not tried again in this run: a few failures lock the account on many hosts.
    #[error("{0}")]
    WrongPassword(String),
}
