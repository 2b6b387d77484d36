//! A request that the agent has not answered yet.

use std::cell::RefCell;
use std::rc::Rc;

use rollplay_agent::protocol::{Lane, Outcome, Request, RequestId, Stream, ToAgent, Transferred};
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, spawn_local};

use super::download::Download;
use super::outbox::Outbox;
use super::output_limit::OutputLimit;
use super::{Content, Loss, Progress, ProgressReceiver, Work};

pub struct Pending {
    id: RequestId,
    pub lane: Lane,
    tolerate_failure: bool,
    may_ask: bool,
    /// `None` once it has had its `Done` or `Lost`.
    updates: Option<mpsc::UnboundedSender<Progress>>,
    output_limit: OutputLimit,
    contents: Vec<Content>,
    upload: Option<JoinHandle<()>>,
    pub download: Option<Download>,
    /// What went wrong on the controller, which the agent sees only the effect of.
    fault: Rc<RefCell<Option<String>>>,
}

impl Pending {
    pub fn send(id: RequestId, work: Work, outbox: &Outbox) -> (Self, ProgressReceiver) {
        let Work { request, contents, download, .. } = work;
        let (lane, tolerate_failure, may_ask) =
            (request.lane, request.tolerate_failure, request.condition.is_some());
        let (output_limit, download) =
            (OutputLimit::of(&request), download.and_then(|path| Download::to(path, &request)));
        let fault = outbox.post(&ToAgent::Run(id, Box::new(request))).err().map(|error| {
            // A request for no module fails in this one's place, so the lane stops at the right step.
            let stand_in = Request { lane, tolerate_failure, ..Request::default() };
            let _ = outbox.post(&ToAgent::Run(id, Box::new(stand_in)));
            format!("the step is too large to send: {error}")
        });
        let (sender, updates) = mpsc::unbounded_channel();
        let pending = Self {
            id,
            lane,
            tolerate_failure,
            may_ask,
            updates: Some(sender),
            output_limit,
            contents,
            upload: None,
            download,
            fault: Rc::new(RefCell::new(fault)),
        };
        (pending, updates)
    }

    pub fn output(&mut self, stream: Stream, bytes: Vec<u8>) {
        if let (Some(updates), Some(bytes)) = (&self.updates, self.output_limit.admit(bytes)) {
            let _ = updates.send(Progress::Output(stream, bytes));
        }
    }

    pub fn transferred(&mut self, transferred: Transferred) {
        if let Some(updates) = self.updates.as_ref().filter(|_| self.output_limit.admit_progress()) {
            let _ = updates.send(Progress::Transferred(transferred));
        }
    }

    /// The error says how the agent broke the protocol.
    pub fn ask(&mut self) -> Result<(), &'static str> {
        let updates = self.updates.as_ref().filter(|_| std::mem::take(&mut self.may_ask));
        let _ = updates.ok_or("it asked about a condition that is not open")?.send(Progress::Undecided);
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
            self.output_limit.trim(reply);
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
        if let Some(updates) = self.updates.take() {
            let _ = updates.send(last);
        }
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if self.updates.is_some() {
            self.conclude(Progress::Lost(Loss::Closed));
        }
    }
}
