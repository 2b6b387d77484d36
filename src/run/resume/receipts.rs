//! Asks hosts what became of the steps whose answers never reached the journal.

use std::rc::Rc;

use rollplay_agent::protocol::{Outcome, Receipt, Request};

use super::replay::age_of;
use crate::diag::Diagnostic;
use crate::journal::{Answer, Logged, Record, Target};
use crate::run::halt::{Flow, Halt};
use crate::run::route::{Destination, RunAs};
use crate::run::walk::{Context, Walker};
use crate::run::world::CONTROLLER;
use crate::transport::{Work, outcome_of};

impl Walker {
    /// Settles the open steps of the journal's host `host`, the first time that it is called for that host.
    pub async fn query_receipts(&mut self, host: &str, cx: &Context) -> Flow<()> {
        let run = Rc::clone(&self.run);
        let Some(open) = run.journal.findings().and_then(|findings| findings.open.get(host).cloned()) else {
            return Ok(());
        };
        // The host's `async` steps wait here, so that none takes an open step for one that never ran.
        let mut open = open.lock().await;
        let steps = std::mem::take(&mut *open);
        let place = |logged: &Logged| logged.step()?.receipt.as_ref().map(Destination::of);
        for steps in steps.chunk_by(|one, next| place(one) == place(next)) {
            let outcomes = match steps.first().and_then(place) {
                Some(destination) => self.ask(&destination, steps, cx).await?,
                None => steps.iter().map(|_| Ok(Outcome::NotRun)).collect(),
            };
            for (logged, outcome) in steps.iter().zip(outcomes) {
                let serial = logged.entry.serial;
                let record = match outcome {
                    Ok(Outcome::Finished(reply)) => Record::Answered { serial, answer: Answer::from(reply) },
                    Ok(Outcome::Unknown) if logged.is_change() => continue,
                    Err(why) if logged.is_change() => {
                        run.journal.findings().map(|mut findings| findings.not_queried.insert(serial, why));
                        continue;
                    }
                    _ => Record::Withdrawn { serial },
                };
                // If this cannot be written, neither can the start of the attempt, which is then refused.
                let _ = run.journal.amend(record);
            }
        }
        Ok(())
    }

    async fn ask(
        &mut self,
        destination: &Destination,
        steps: &[Logged],
        cx: &Context,
    ) -> Flow<Vec<Result<Outcome, Diagnostic>>> {
        let failed = |error: Diagnostic| Ok(steps.iter().map(|_| Err(error.clone())).collect());
        let unreachable = |why: &str| {
            Diagnostic::error(
                "unreachable",
                format!("{} cannot be asked for its receipts: {why}", destination.host),
            )
        };
        if self.run.world.inventory(|inventory| inventory.host(&destination.host)).is_none() {
            return failed(unreachable("it is not in the inventory"));
        }
        let agent_lane = match self.open_lane(destination, &self.run.world.program.main.span, cx).await {
            Ok(Ok(agent_lane)) => agent_lane,
            Ok(Err((_, error))) => return failed(error),
            Err(Halt::Failed(failure)) => return failed(failure.error),
            Err(halt) => return Err(halt),
        };
        // In a halted lane nothing runs, and a receipt is only read.
        agent_lane.link.halt(agent_lane.lane);
        let send = |logged: &Logged| {
            let name = logged.step().and_then(|step| step.receipt.as_ref()).map(|target| target.name.clone());
            let receipt = Receipt {
                age_ms: Some(age_of(logged)),
                repeatable: logged.step().is_some_and(|step| step.repeatable),
                ..self.run.journal.signature.receipt(name.unwrap_or_default())
            };
            let request = Request { lane: agent_lane.lane, receipt: Some(receipt), ..Request::default() };
            agent_lane.link.send(Work { request, ..Work::default() })
        };
        let (receivers, mut outcomes): (Vec<_>, _) = (steps.iter().map(send).collect(), Vec::new());
        for (updates, logged) in receivers.into_iter().zip(steps) {
            let outcome = self.await_receipt(outcome_of(updates), logged, cx).await?;
            outcomes.push(outcome.map_err(|why| unreachable(&why)));
        }
        Ok(outcomes)
    }

    /// A step that is still running answers only when it ends, and the operator should know what the wait is for.
    async fn await_receipt<T>(
        &mut self,
        answer: impl Future<Output = T>,
        logged: &Logged,
        cx: &Context,
    ) -> Flow<T> {
        let run = Rc::clone(&self.run);
        let tell = async {
            tokio::time::sleep(std::time::Duration::from_secs(2)).await;
            let label = logged.step().map(|step| step.label.as_str()).unwrap_or_default();
            run.warn(&logged.entry.host, format!("`{label}` is still running there; waiting for it to end"));
            std::future::pending().await
        };
        let answer = async {
            tokio::select! { biased; answer = answer => answer, never = tell => never }
        };
        self.wait(
            answer,
            &run.world.program.main.span,
            &Context { deadline: None, cleanup: false, ..cx.clone() },
        )
        .await
    }
}

impl Destination {
    fn of(target: &Target) -> Self {
        let controller = target.host.is_empty();
        let run_as = match target.user.as_deref() {
            None => RunAs::Unset,
            Some("") => RunAs::Login,
            Some(user) => RunAs::User(user.into()),
        };
        let host = if controller { CONTROLLER } else { &target.host }.into();
        Self { host, controller, run_as, variables: target.variables.clone() }
    }

    /// Without the receipt's name.
    pub fn target(&self) -> Target {
        let user = match &self.run_as {
            RunAs::Unset => None,
            RunAs::Login => Some(String::new()),
            RunAs::User(user) => Some(user.to_string()),
        };
        let host = if self.controller { "" } else { &self.host };
        let mut variables = self.variables.clone();
        variables.retain(|name, _| !crate::inventory::is_password(name));
        Target { name: String::new(), host: host.into(), user, variables }
    }
}
