//! Runs a transport on a thread of its own, so that heartbeats never wait for the scheduler: for an expression,
//! for the journal's disk, or for whoever reads the output.

use std::io;
use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use rollplay_agent::condition::StepNumber;
use rollplay_agent::protocol::Lane;
use tokio::sync::{mpsc, oneshot};
use tokio::task::{LocalSet, spawn_local};

use super::{ConnectError, Link, Loss, Progress, ProgressReceiver, Route, Transport, Work};

const STACK_BYTES: usize = 8 << 20;

pub struct Threaded(mpsc::UnboundedSender<Call>);

enum Call {
    Connect(Box<Route>, oneshot::Sender<Result<Remote, ConnectError>>),
    Close(Option<String>, oneshot::Sender<()>),
}

/// A link on the other thread.
struct Remote(mpsc::UnboundedSender<LinkCommand>);

enum LinkCommand {
    Send(Box<Work>, mpsc::UnboundedSender<Progress>),
    Halt(Lane),
    Kill(Lane),
    Decide(Lane, StepNumber, bool),
}

impl Threaded {
    /// `make` runs on the new thread, and also gives something to hand back.
    pub async fn start<T: Send + 'static>(
        make: impl FnOnce() -> (Rc<dyn Transport>, T) + Send + 'static,
    ) -> io::Result<(Self, T)> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let ((calls, mut incoming), (made, handed_back)) = (mpsc::unbounded_channel(), oneshot::channel());
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            LocalSet::new().block_on(&runtime, async {
                let (transport, extra) = make();
                let _ = made.send(extra);
                while let Some(call) = incoming.recv().await {
                    spawn_local(answer(Rc::clone(&transport), call));
                }
            });
        })?;
        Ok((Self(calls), handed_back.await.map_err(io::Error::other)?))
    }
}

async fn answer(transport: Rc<dyn Transport>, call: Call) {
    match call {
        Call::Connect(route, mut reply) => {
            let connected = tokio::select! {
                biased;
                connected = transport.connect(&route) => connected,
                () = reply.closed() => return,
            };
            let (commands, incoming) = mpsc::unbounded_channel();
            let _ = reply.send(connected.clone().map(|_| Remote(commands)));
            if let Ok(link) = connected {
                serve_link(&*link, incoming).await;
            }
        }
        Call::Close(discard, reply) => {
            transport.close(discard.as_deref()).await;
            let _ = reply.send(());
        }
    }
}

async fn serve_link(link: &dyn Link, mut commands: mpsc::UnboundedReceiver<LinkCommand>) {
    while let Some(command) = commands.recv().await {
        match command {
            LinkCommand::Send(work, updates) => {
                let mut answers = link.send(*work);
                spawn_local(async move {
                    while let Some(progress) = answers.recv().await {
                        let _ = updates.send(progress);
                    }
                });
            }
            LinkCommand::Halt(lane) => link.halt(lane),
            LinkCommand::Kill(lane) => link.kill(lane),
            LinkCommand::Decide(lane, step, runs) => link.decide(lane, step, runs),
        }
    }
}

impl Transport for Threaded {
    fn connect<'a>(&'a self, route: &'a Route) -> LocalBoxFuture<'a, Result<Rc<dyn Link>, ConnectError>> {
        Box::pin(async move {
            let (reply, connected) = oneshot::channel();
            let _ = self.0.send(Call::Connect(route.clone().into(), reply));
            let remote =
                connected.await.map_err(|_| ConnectError::Unreachable(Loss::Closed.to_string()))??;
            Ok(Rc::new(remote) as Rc<dyn Link>)
        })
    }

    fn close<'a>(&'a self, discard: Option<&'a str>) -> LocalBoxFuture<'a, ()> {
        Box::pin(async move {
            let (reply, closed) = oneshot::channel();
            let _ = self.0.send(Call::Close(discard.map(Into::into), reply));
            let _ = closed.await;
        })
    }
}

impl Link for Remote {
    fn send(&self, work: Work) -> ProgressReceiver {
        let (sender, updates) = mpsc::unbounded_channel();
        let _ = self.0.send(LinkCommand::Send(work.into(), sender));
        updates
    }

    fn halt(&self, lane: Lane) {
        let _ = self.0.send(LinkCommand::Halt(lane));
    }

    fn kill(&self, lane: Lane) {
        let _ = self.0.send(LinkCommand::Kill(lane));
    }

    fn decide(&self, lane: Lane, step: StepNumber, runs: bool) {
        let _ = self.0.send(LinkCommand::Decide(lane, step, runs));
    }

    fn is_alive(&self) -> bool {
        !self.0.is_closed()
    }
}
