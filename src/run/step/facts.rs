//! Gathers a host's facts the first time that something reads them.

use std::rc::Rc;
use std::sync::Arc;

use rollplay_agent::protocol::{Outcome, Request};

use crate::diag::{Diagnostic, Span};
use crate::run::halt::{Cause, Flow};
use crate::run::route::{Destination, RunAs};
use crate::run::walk::{Context, Walker};
use crate::transport::{Progress, Work};
use crate::value;

impl Walker {
    pub async fn gather_facts(&mut self, host: &Arc<str>, span: &'static Span, cx: &Context) -> Flow<()> {
        self.settle().await?;
        let turn = Rc::clone(self.run.gathering.borrow_mut().entry(Arc::clone(host)).or_default());
        let _turn = turn.lock().await;
        if self.run.world.facts(host).is_some() {
            return Ok(());
        }
        // The host's own steps will most likely use the agent of the current user next.
        let destination = if host == self.host() {
            self.destination(&Context { target: None, ..cx.clone() })
        } else {
            Destination { host: Arc::clone(host), controller: false, run_as: RunAs::Login }
        };
        let line = match self.open_line(&destination, span, cx).await? {
            Ok(line) => line,
            Err((cause, error)) => return self.fail(cause, error, span, cx).await,
        };
        let request =
            Request { lane: line.lane, module: "setup".into(), readonly: true, ..Request::default() };
        let (cause, why) = match line.link.send(Work { request, ..Work::default() }).recv().await {
            Some(Progress::Done(Outcome::Finished(reply))) => {
                let Some(why) = reply.failure else {
                    self.run.world.store_facts(host, value::from_json(&reply.fields.into()));
                    return Ok(());
                };
                (Cause::Step, why)
            }
            Some(Progress::Lost(why)) => (line.when_lost, why),
            _ => (Cause::Step, "the agent gave no answer".into()),
        };
        self.fail(
            cause,
            Diagnostic::error("facts", format!("cannot gather the facts of {host}: {why}")),
            span,
            cx,
        )
        .await
    }
}
