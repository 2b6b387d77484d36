//! `require`: the calls that run directly before each attempt of a step or a region, and are never replayed.

use std::cell::Cell;
use std::rc::Rc;

use super::{Attempt, Context, Walker};
use crate::diag::Diagnostic;
use crate::graph::Node;
use crate::journal::{Key, Kind};
use crate::run::halt::{Cause, Flow, Halt};
use crate::run::resume::JournalScope;
use crate::run::step::Completion;

/// One node's `require`, while the work that it guards is under way.
pub struct Requirement {
    node: &'static Node,
    /// That of the attempt, which holds the requirements further out.
    context: Context,
    /// It has not run since the connection was last made.
    is_due: Cell<bool>,
}

impl Requirement {
    /// After a lost connection, this and all around it run again.
    pub fn expire(&self) {
        self.outwards().for_each(|requirement| requirement.is_due.set(true));
    }

    fn outwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |inner| inner.context.requirement.as_deref())
    }
}

impl Walker {
    /// One attempt at a node that has a `require`. `cx` is that of the attempt, and `around` the node's scope.
    pub(super) async fn guarded(
        &mut self,
        node: &'static Node,
        completion: &Completion,
        (cx, around): (&Context, &JournalScope),
        work: &mut impl AsyncFnMut(&mut Self, &Context) -> Flow<Attempt>,
    ) -> Flow<Attempt> {
        let (journal, key) = (Rc::clone(&self.run.journal), self.key(cx.step_path.mark("require")));
        if let Some(Kind::Required { failure: Some(why) }) =
            journal.peek(&key).map(|logged| logged.entry.kind)
        {
            let mut failure = completion.failure(Cause::Step, Diagnostic::error("step-failed", why));
            failure.redo.extend(journal.visit(&key, &cx.scope).map(|logged| logged.entry.serial));
            return Ok(Attempt { replayed: true, judged: true, ..Attempt::failed(failure) });
        }
        let passed = journal.visit(&key, around).map(|logged| logged.entry.serial);
        if self.only_replays() || journal.replays_wholly(&key) {
            let attempt = work(self, cx).await;
            journal.note_guarded(key, passed, &cx.scope, attempt.is_ok());
            return attempt;
        }
        let requirement = Rc::new(Requirement { node, context: cx.clone(), is_due: Cell::new(true) });
        let guarded = Context { requirement: Some(Rc::clone(&requirement)), ..cx.clone() };
        let outcome = self.meet(&requirement).await;
        if let Some(mut failed) = Self::unmet(outcome)? {
            self.note_unmet(key, passed.is_some(), &mut failed, (cx, around));
            return Ok(failed);
        }
        if passed.is_none() {
            journal.enter(key, Kind::Required { failure: None }, around);
        }
        work(self, &guarded).await
    }

    /// Runs what a lost connection has made due, outermost first. Gives the attempt as failed if one fails.
    pub async fn renew_requirements(&mut self, cx: &Context) -> Flow<Option<Attempt>> {
        let innermost = cx.requirement.clone().filter(|_| !cx.in_requirement);
        let all: Vec<_> =
            std::iter::successors(innermost, |inner| inner.context.requirement.clone()).collect();
        while let Some(due) = all.iter().rfind(|requirement| requirement.is_due.get()) {
            if let Some(failed) = Self::unmet(Box::pin(self.meet(due)).await)? {
                return Ok(Some(failed));
            }
        }
        Ok(None)
    }

    /// Runs its calls, and again if the connection was lost meanwhile.
    async fn meet(&mut self, requirement: &Rc<Requirement>) -> Flow<()> {
        let outer = &requirement.context;
        while requirement.is_due.replace(false) {
            // Node 0 comes before any that the attempt itself holds.
            let cx = Context {
                target: None,
                step_path: outer.step_path.enter_unrecorded("require"),
                changes: Rc::default(),
                requirement: Some(Rc::clone(requirement)),
                in_requirement: true,
                ..outer.round(0, 0, ())
            };
            for required in &requirement.node.modifiers.requires {
                let flow = Box::pin(self.node(required, &cx)).await;
                self.conclude(flow).await.inspect_err(|_| requirement.is_due.set(true))?;
            }
        }
        Ok(())
    }

    fn unmet(outcome: Flow<()>) -> Flow<Option<Attempt>> {
        match outcome {
            Ok(()) => Ok(None),
            // The step has not run, so there is no result for `failed_when` to overrule.
            Err(Halt::Failed(failure)) => Ok(Some(Attempt { judged: true, ..Attempt::failed(*failure) })),
            Err(halt) => Err(halt),
        }
    }

    /// A replay needs the failure to come to the same `rescue`, unless the work `has_begun` and must be replayed.
    fn note_unmet(
        &self,
        key: Key,
        has_begun: bool,
        failed: &mut Attempt,
        (cx, around): (&Context, &JournalScope),
    ) {
        let journal = &self.run.journal;
        // A block around it that starts again takes the begun work with it.
        journal.guarded_entries(&key).into_iter().for_each(|serial| around.add(serial, false));
        if let Some(failure) =
            failed.failure.as_mut().filter(|it| !has_begun && it.cause != Cause::Unreachable)
        {
            let kind = Kind::Required { failure: Some(failure.error.message.clone()) };
            failure.redo.push(journal.enter(key, kind, &cx.scope));
        }
    }
}
