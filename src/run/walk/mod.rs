//! Walks the graph for one host, or for the controller.

mod ansible;
mod attempt;
mod changes;
mod context;
mod evaluation;
mod frame;
mod guard;
mod jobs;
mod judging;
mod layers;
mod regions;
mod require;
mod retry;
mod step_path;
mod verdict;
mod waiting;

use std::rc::Rc;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use tokio::sync::OwnedSemaphorePermit;

pub use self::ansible::AnsibleContext;
pub use self::attempt::Attempt;
pub use self::changes::Changes;
pub use self::context::{Context, Deadline};
pub use self::frame::{Promise, SlotValue};
pub use self::jobs::JobState;
pub use self::require::Requirement;
pub use self::step_path::{StepPath, UNRECORDED};
use super::event::Status;
use super::halt::{Cause, FailureSite, Flow, Halt};
use super::play::Participant;
use super::shared::Run;
use super::step::Pipeline;
use super::world::View;
use crate::diag::{Diagnostic, Span};
use crate::expr::{Builtin, Ref};
use crate::graph::{Block, Node, NodeKind};
use crate::syntax::Keyword;
use crate::value::{Secret, StepResult, Unknown, Value};

pub struct Walker {
    pub run: Rc<Run>,
    pub view: View,
    /// Its place in a play. The controller has none.
    pub participant: Option<Rc<Participant>>,
    pub pipeline: Pipeline,
    /// The `async` steps that it started and has not yet awaited.
    jobs: Vec<Rc<JobState>>,
    /// Its share of `--forks`.
    fork: Option<OwnedSemaphorePermit>,
}

impl Walker {
    pub fn new(run: &Rc<Run>, host: &Arc<str>, participant: Option<Rc<Participant>>) -> Self {
        let view = run.world.view(host);
        Self {
            run: Rc::clone(run),
            view,
            participant,
            pipeline: Pipeline::default(),
            jobs: vec![],
            fork: None,
        }
    }

    pub fn host(&self) -> &Arc<str> {
        &self.view.host
    }

    /// Steps that it sent ahead may still be running when it returns.
    pub fn block<'a>(
        &'a mut self,
        block: &'static Block,
        outer: &'a Context,
    ) -> LocalBoxFuture<'a, Flow<SlotValue>> {
        async move {
            let cx = Context { changes: outer.changes.inner(vec![]), ..outer.clone() };
            let mut last = None;
            for node in &block.nodes {
                let slot_value = self.node(node, &cx).await?;
                if !matches!(
                    node.kind,
                    NodeKind::Let(_)
                        | NodeKind::Constant(_)
                        | NodeKind::Set(..)
                        | NodeKind::Barrier
                        | NodeKind::Flush
                ) {
                    last = Some(slot_value);
                }
            }
            match block.value.as_ref().filter(|_| cx.selection.yields(block)) {
                Some(term) => {
                    let cx = self.prepare_reads(&term.reads(), &cx).await?;
                    match self.value(term, &cx).await {
                        Err(halt) if cx.is_unpredictable(&halt) => Ok(SlotValue::ready(Unknown)),
                        value => Ok(SlotValue::ready(value?).doubted(cx.doubtful)),
                    }
                }
                None => Ok(self.pipeline.then(last.as_ref().is_some_and(|last| last.doubtful), move || {
                    let last = last
                        .map_or_else(|| StepResult::default().into(), |last| last.get().unwrap_or_default());
                    match (last, cx.changes.any()) {
                        (value, true) => StepResult::of(&value).map_or(value.clone(), |result| {
                            StepResult { changed: true, ..result.clone() }.into()
                        }),
                        (value, false) => value,
                    }
                })),
            }
        }
        .boxed_local()
    }

    pub async fn node(&mut self, node: &'static Node, cx: &Context) -> Flow<SlotValue> {
        let slot_value = if !cx.selection.runs(node) {
            SlotValue::ready(StepResult::skipped())
        } else if self.run.journal.is_validating() {
            Box::pin(self.traced(node, cx)).await?
        } else {
            self.selected(node, cx).await?
        };
        cx.frame.bind(node.binds, slot_value.clone());
        // `rescue` must not see a name that was bound only because the walker ran ahead of a failure.
        if let (Some(slot), Some(_)) = (node.binds, slot_value.get()) {
            let frame = cx.frame.clone();
            self.pipeline.undo_on_failure(move || frame.clear(slot..slot + 1));
        }
        Ok(slot_value)
    }

    /// Notes what the node's value is made from.
    async fn traced(&mut self, node: &'static Node, cx: &Context) -> Flow<SlotValue> {
        let scope = cx.scope.inner();
        let mut slot_value = self.selected(node, &Context { scope: Rc::clone(&scope), ..cx.clone() }).await?;
        // Under `once`, another host may have made it.
        if let Some(origins) = slot_value.origins.replace(Rc::clone(&scope.origins)) {
            scope.reads(&origins);
        }
        let adds_a_fact =
            matches!(&node.kind, NodeKind::Step(step) if crate::schema::adds_a_fact(step.module));
        if adds_a_fact || node.assigns() {
            self.run.journal.note_assignment(&scope.origins);
        }
        Ok(slot_value)
    }

    async fn selected(&mut self, node: &'static Node, cx: &Context) -> Flow<SlotValue> {
        self.check_interrupt(cx).await?;
        if self.participant.is_none() && self.run.is_stopping(cx) {
            return self.conclude(Err(Halt::Interrupted)).await;
        }
        let is_shared = matches!(node.kind, NodeKind::Set(..))
            || node.reads().contains(&Ref::Builtin(Builtin::Inventory));
        // `once` waits for `lockstep` itself, after it has registered the host as a contender.
        if node.modifiers.ansible.is_none()
            && is_shared
            && (node.modifiers.when.is_some() || !node.modifiers.has(Keyword::Once))
        {
            self.sync_lockstep(node, cx).await?;
        }
        if node.modifiers.when.is_some()
            && !self.pipeline.is_empty()
            && let Some(slot_value) = Box::pin(self.send_conditional(node, cx)).await?
        {
            return Ok(slot_value);
        }
        let mut cx = self.prepare_reads(node.reads(), cx).await?;
        cx.secret |= node.modifiers.has(Keyword::Secret);
        match self.conditional(node, &cx).await {
            Err(halt) if cx.is_unpredictable(&halt) => Ok(self.report_skipped(node, &cx, Status::Unknown)),
            slot_value => Ok(slot_value?.doubted(cx.doubtful)),
        }
    }

    /// What the node itself does, inside all of its modifiers.
    fn bare<'a>(&'a mut self, node: &'static Node, cx: &'a Context) -> LocalBoxFuture<'a, Flow<SlotValue>> {
        let nothing = |()| SlotValue::ready(());
        match &node.kind {
            NodeKind::Step(step) => self.module(node, step, cx).boxed_local(),
            NodeKind::Call(call) => self.call(node, call, cx).boxed_local(),
            NodeKind::If { arms, otherwise } => self.branch(node, arms, otherwise.as_ref(), cx).boxed_local(),
            NodeKind::For { names, counter, items, body } => {
                self.repeat(node, (names, *counter), items, body, cx).boxed_local()
            }
            NodeKind::Do { body, error, rescue, always } => {
                self.guard(body, *error, rescue.as_ref(), always.as_ref(), cx).boxed_local()
            }
            NodeKind::Play(play) => self.play(node, play, cx).boxed_local(),
            NodeKind::Barrier => self.barrier(node, cx).map(move |flow| flow.map(nothing)).boxed_local(),
            NodeKind::Flush => self.flush(node.id, cx).map(move |flow| flow.map(nothing)).boxed_local(),
            NodeKind::Let(term) => {
                async move { Ok(SlotValue::ready(masked(node, self.value(term, cx).await?))) }.boxed_local()
            }
            NodeKind::Constant(constant) => async move {
                // It may look at a file that a step before it writes.
                self.settle().await?;
                self.compute(&node.span, cx, |names| names.read(Ref::Constant(*constant)))
                    .await
                    .map(SlotValue::ready)
            }
            .boxed_local(),
            NodeKind::Set(name, term) => async move {
                self.settle().await?;
                let value = masked(node, self.value(term, cx).await?);
                self.run.world.assign(self.host(), name, if cx.doubtful { Unknown.into() } else { value });
                if self.participant.is_none() {
                    self.run.world.publish();
                }
                Ok(SlotValue::ready(()))
            }
            .boxed_local(),
        }
    }

    /// The shown path of the next thing with this label. It does not depend on how far the walker ran ahead of a failure.
    pub fn show_next(&mut self, label: &str, cx: &Context) -> String {
        if !self.pipeline.is_empty() {
            let (step_path, label) = (Rc::clone(&cx.step_path), label.to_owned());
            self.pipeline.undo_on_failure(move || step_path.take_back_label(&label));
        }
        cx.step_path.show(label)
    }

    /// The same for its identity.
    pub fn identify_next(&mut self, name: &str, cx: &Context) -> Option<String> {
        if !self.pipeline.is_empty() {
            let (step_path, name) = (Rc::clone(&cx.step_path), name.to_owned());
            self.pipeline.undo_on_failure(move || step_path.take_back_name(&name));
        }
        cx.step_path.identify(name)
    }

    fn enter(&mut self, label: &str, name: &str, cx: &Context) -> Rc<StepPath> {
        StepPath::at(self.show_next(label, cx), self.identify_next(name, cx))
    }

    pub fn failure_site(&self, span: &'static Span, cx: &Context) -> FailureSite {
        FailureSite { host: Arc::clone(self.host()), span, callers: cx.callers.clone(), secret: cx.secret }
    }

    /// Fails here, unless a step that was sent ahead fails first.
    pub async fn fail<T>(
        &mut self,
        cause: Cause,
        error: Diagnostic,
        span: &'static Span,
        cx: &Context,
    ) -> Flow<T> {
        self.settle().await?;
        let step = if cx.secret { "" } else { span.text().lines().next().unwrap_or_default() };
        Err(self.failure_site(span, cx).failure(cause, error, step).into())
    }

    pub async fn check_interrupt(&mut self, cx: &Context) -> Flow<()> {
        if cx.cleanup || !self.run.interrupt.requested() {
            return Ok(());
        }
        self.settle().await?;
        Err(Halt::Interrupted)
    }

    /// Waits for what the walk sent ahead, so that the outcome is final.
    pub async fn conclude<T>(&mut self, flow: Flow<T>) -> Flow<T> {
        self.settle().await.and(flow)
    }
}

/// `secret` on a `let` or `set` makes a secret of its value.
fn masked(node: &Node, value: Value) -> Value {
    if node.modifiers.has(Keyword::Secret) { Secret::admit(value) } else { value }
}
