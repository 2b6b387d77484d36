//! A request that the agent has not answered yet.

use std::cell::RefCell;
use std::rc::Rc;

use rollplay_agent::protocol::{Lane, Outcome, Request, RequestId, Stream, ToAgent, Transferred};
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, spawn_local};

use super::allowance::Allowance;
use super::download::Download;
use super::outbox::Outbox;
use super::{Content, Loss, Progress, Ticket, Work};

pub struct Pending {
    id: RequestId,
    pub lane: Lane,
    tolerate_failure: bool,
    may_ask: bool,
    /// `None` once it has had its `Done` or `Lost`.
    ticket: Option<mpsc::UnboundedSender<Progress>>,
    allowance: Allowance,
    contents: Vec<Content>,
    upload: Option<JoinHandle<()>>,
    pub download: Option<Download>,
    /// What went wrong on the controller, which the agent sees only the effect of.
    fault: Rc<RefCell<Option<String>>>,
}

impl Pending {
    pub fn send(id: RequestId, work: Work, outbox: &Outbox) -> (Self, Ticket) {
        let Work { request, contents, download, .. } = work;
        let (lane, tolerate_failure, may_ask) =
            (request.lane, request.tolerate_failure, request.condition.is_some());
        let (allowance, download) =
            (Allowance::of(&request), download.and_then(|path| Download::to(path, &request)));
        let fault = outbox.post(&ToAgent::Run(id, Box::new(request))).err().map(|error| {
            // A request for no module fails in this one's place, so the lane stops at the right step.
            let stand_in = Request { lane, tolerate_failure, ..Request::default() };
            let _ = outbox.post(&ToAgent::Run(id, Box::new(stand_in)));
            format!("the step is too large to send: {error}")
        });
        let (sender, ticket) = mpsc::unbounded_channel();
        let pending = Self {
            id,
            lane,
            tolerate_failure,
            may_ask,
            ticket: Some(sender),
            allowance,
            contents,
            upload: None,
            download,
            fault: Rc::new(RefCell::new(fault)),
        };
        (pending, ticket)
    }

    pub fn output(&mut self, stream: Stream, bytes: Vec<u8>) {
        if let (Some(ticket), Some(bytes)) = (&self.ticket, self.allowance.admit(bytes)) {
            let _ = ticket.send(Progress::Output(stream, bytes));
        }
    }

    pub fn transferred(&mut self, transferred: Transferred) {
        if let Some(ticket) = self.ticket.as_ref().filter(|_| self.allowance.admit_news()) {
            let _ = ticket.send(Progress::Transferred(transferred));
        }
    }

    /// The error says how the agent broke the protocol.
    pub fn ask(&mut self) -> Result<(), &'static str> {
        let ticket = self.ticket.as_ref().filter(|_| std::mem::take(&mut self.may_ask));
        let _ = ticket.ok_or("it asked about a condition that is not open")?.send(Progress::Undecided);
        Ok(())
    }

    /// The error says how the agent broke the protocol.
    pub fn serve(&mut self, indices: &[usize], outbox: &Outbox) -> Result<(), &'static str> {
        let offered =
            |index: &usize| self.contents.get(*index).filter(|it| !matches!(it, Content::None)).cloned();
        let contents: Option<Vec<_>> = indices.iter().take(self.contents.len()).map(offered).collect();
        let contents = contents.filter(|contents| contents.len() == indices.len());
        let contents = contents.ok_or("it asked for a file that was not offered")?;
        if self.upload.as_ref().is_some_and(|upload| !upload.is_finished()) {
            return Err("it asked for two files at once");
        }
        let (upload, fault) = (outbox.clone().upload(self.id, contents), Rc::clone(&self.fault));
        self.upload = Some(spawn_local(async move {
            if let Err(error) = upload.await {
                fault.replace(Some(error));
            }
        }));
        Ok(())
    }

    /// Ends the request, for a reason that lies on the controller.
    pub fn abandon(&self, reason: String, outbox: &Outbox) {
        self.fault.replace(Some(reason));
        let _ = outbox.post(&ToAgent::Kill(self.lane));
    }

    pub async fn finish(mut self, mut outcome: Outcome, outbox: &Outbox) {
        if let Outcome::Finished(reply) = &mut outcome {
            self.allowance.trim(reply);
            let promised = reply.changed;
            if reply.failure.is_some() {
                reply.failure = self.fault.take().or(reply.failure.take());
            } else if let Some(download) = self.download.take().filter(|file| file.has_begun() || promised)
                && let Err(error) = download.keep().await
            {
                (reply.changed, reply.failure) = (false, Some(error));
                if !self.tolerate_failure {
                    let _ = outbox.post(&ToAgent::Halt(self.lane));
                }
            }
        }
        self.conclude(Progress::Done(outcome));
    }

    pub fn lose(mut self, reason: Loss) {
        self.conclude(Progress::Lost(reason));
    }

    fn conclude(&mut self, last: Progress) {
        self.download = None;
        if let Some(upload) = self.upload.take() {
            upload.abort();
        }
        if let Some(ticket) = self.ticket.take() {
            let _ = ticket.send(last);
        }
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if self.ticket.is_some() {
            self.conclude(Progress::Lost(Loss::Closed));
        }
    }
}
