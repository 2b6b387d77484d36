//! Closes a step: tells of it, notifies handlers and fills in its result.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use rollplay_agent::condition::Keep;
use tokio::time::Instant;

use crate::diag::Diagnostic;
use crate::graph::{Node, NodeKind};
use crate::journal::{Notice, Verdict};
use crate::run::event::{self, Event, Status};
use crate::run::halt::{Cause, Failure, FailureSite, Flow, Halt};
use crate::run::play::{Participant, Throttle};
use crate::run::resume::JournalScope;
use crate::run::shared::{Run, millis};
use crate::run::walk::{Attempt, Changes, Context, Promise, SlotValue, Walker};
use crate::syntax::Keyword;
use crate::transport::Work;
use crate::value::{self, Secret, StepResult, Unknown, Value};

const UNKNOWN_REASON: &str = "depends on a change that was not made";

/// What is needed to close a step, however far its walker has gone on.
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub struct Completion {
    pub step: Rc<event::Step>,
    pub promise: Promise,
    /// The journal's entries of all its attempts.
    pub scope: Rc<JournalScope>,
    identity: OnceCell<String>,
    tries: Cell<usize>,
    /// After its failure, a resume does all of it again.
    restarts: bool,
    /// Its status may differ from what its host answered.
    has_conditions: bool,
    failure_site: FailureSite,
    changes: Rc<Changes>,
    participant: Option<Rc<Participant>>,
    throttle: Option<Rc<Throttle>>,
    pub ignores_errors: bool,
    /// A region that fails or succeeds is shown only if it has a label; its steps have told the rest.
    silent: bool,
}

impl Walker {
    pub async fn completion(&mut self, node: &'static Node, cx: &Context) -> Flow<Completion> {
        let label = match &node.modifiers.label {
            Some(label) if hides_values(node, cx) => label.span.text().trim_matches('"').to_owned(),
            Some(label) => self.text(label, cx).await?,
            None => self.default_label(node, cx),
        };
        Ok(self.labelled(&label, node, cx))
    }

    fn labelled(&mut self, label: &str, node: &'static Node, cx: &Context) -> Completion {
        let label = value::mask_credentials(label);
        let module = if let NodeKind::Step(step) = &node.kind { Some(step.module.name) } else { None };
        let step = event::Step {
            number: self.run.next_number(),
            id: self.show_next(&label, cx),
            host: self.host().to_string(),
            on: cx.target.as_ref().filter(|target| *target != self.host()).map(ToString::to_string),
            label,
            module,
            location: node.span.clone(),
        };
        Completion {
            step: step.into(),
            promise: Promise::default(),
            scope: cx.scope.inner(),
            identity: OnceCell::new(),
            tries: Cell::new(0),
            restarts: module.is_some() || node.modifiers.retry.is_some(),
            has_conditions: node.modifiers.changed_when.is_some() || node.modifiers.failed_when.is_some(),
            failure_site: self.failure_site(&node.span, cx),
            changes: Rc::clone(&cx.changes),
            participant: self.participant.clone(),
            throttle: cx.throttle.clone(),
            ignores_errors: cx.ignores_errors(node),
            silent: module.is_none() && node.modifiers.label.is_none(),
        }
    }

    /// Reports a node that does not run, in its turn among the steps that were sent ahead.
    pub fn report_skipped(&mut self, node: &'static Node, cx: &Context, status: Status) -> SlotValue {
        let label = node.modifiers.label.as_ref().filter(|_| !hides_values(node, cx));
        let label = label.and_then(|label| self.label_without_waiting(label, cx));
        let label = label.unwrap_or_else(|| self.default_label(node, cx));
        let step = self.labelled(&label, node, cx).step;
        if let Some(name) = self.conditional_name(node) {
            self.identify_next(&name, cx);
        }
        let (value, message): (Value, _) = match status {
            Status::Unknown => (Unknown.into(), Some(UNKNOWN_REASON.to_owned())),
            _ => (StepResult::skipped().into(), None),
        };
        if status == Status::Unknown {
            self.record_unpredictable(node, cx);
        }
        let (run, result) = (Rc::clone(&self.run), value::to_json(&value));
        self.pipeline.then(false, move || {
            run.emit(Event::StepFinished { step, status, duration_ms: 0, message, result, diffs: vec![] });
            Value::UNDEFINED
        });
        SlotValue::ready(value)
    }

    /// Shows a labelled region once its steps have succeeded.
    pub async fn announce(
        &mut self,
        node: &'static Node,
        cx: &Context,
        started: Instant,
        slot_value: SlotValue,
    ) -> Flow<SlotValue> {
        let (completion, run) = (self.completion(node, cx).await?, Rc::clone(&self.run));
        Ok(self.pipeline.then(slot_value.doubtful, move || {
            let attempt = Attempt {
                value: slot_value.get().unwrap_or_default(),
                changed: completion.changes.any(),
                ..Attempt::default()
            };
            completion.tell(&run, &attempt, started);
            attempt.value
        }))
    }
}

/// Inside a call that is marked `secret`, a label could show the call's arguments.
fn hides_values(node: &Node, cx: &Context) -> bool {
    cx.secret && cx.callers.is_some() && !node.modifiers.has(Keyword::Secret)
}

impl Completion {
    pub fn failure(&self, cause: Cause, error: Diagnostic) -> Failure {
        self.failure_site.failure(cause, error, &self.step.label)
    }

    pub fn step_failed(&self, message: impl Into<String>) -> Attempt {
        Attempt::failed(self.failure(Cause::Step, Diagnostic::error("step-failed", message)))
    }

    /// The identity of its next attempt. `identify` is asked for that of the first.
    pub fn next_try(&self, identify: impl FnOnce() -> Option<String>) -> String {
        let first = self.identity.get_or_init(|| identify().unwrap_or_else(|| self.step.id.clone()));
        match self.tries.replace(self.tries.get() + 1) {
            0 => first.clone(),
            earlier => format!("{first}#try{}", earlier + 1),
        }
    }

    pub fn notify(&self) {
        let handlers = self.changes.mark();
        self.participant.iter().for_each(|participant| participant.notify(&handlers, self.throttle.as_ref()));
    }

    /// What a change would notify.
    pub fn notices(&self) -> Vec<Notice> {
        let notices = |participant: &Rc<Participant>| {
            participant.notices(&self.changes.handlers(), self.throttle.is_some())
        };
        self.participant.as_ref().map(notices).unwrap_or_default()
    }

    /// Has the agent keep the step's result if it has a name, by which a later `when` could read it.
    pub fn keeping(&self, mut work: Work, node: &Node, changed: Option<bool>) -> Work {
        work.request.keep = node.binds.map(|_| Keep { step: self.step.number, changed });
        work
    }

    pub fn is_secret(&self) -> bool {
        self.failure_site.secret
    }

    pub fn close(&self, run: &Run, mut attempt: Attempt, started: Instant) -> Flow<SlotValue> {
        attempt.restate();
        if self.is_secret() {
            attempt.value = match StepResult::of(&attempt.value) {
                Some(result) => result.map_fields(|field| Secret::wrap(field.clone())).into(),
                None => Secret::wrap(attempt.value),
            };
            attempt.restate();
            (attempt.message, attempt.diffs) = (None, vec![]);
        }
        self.tell(run, &attempt, started);
        let _ = self.promise.set(attempt.value.clone());
        // As in Ansible, a step that failed notifies nobody, whatever it changed on the way.
        if attempt.changed && attempt.failure.is_none() {
            self.notify();
        }
        match attempt.failure {
            Some(failure) if self.ignores(&failure) => run.uncount_failure(&failure),
            Some(mut failure) => {
                // A step whose connection was lost may have been done, which its receipt will tell.
                if self.restarts && !failure.is_loss() {
                    failure.redo.extend(self.scope.serials());
                    run.journal.failed(self.step.module.map(|_| self.scope.serials()).unwrap_or_default());
                }
                return Err(Halt::Failed(failure));
            }
            None => {}
        }
        Ok(SlotValue::ready(attempt.value).doubted(attempt.doubtful))
    }

    /// Closes a step that has started, even if judging it failed or was interrupted.
    pub fn close_or_abandon(&self, run: &Run, attempt: Flow<Attempt>, started: Instant) -> Flow<SlotValue> {
        match attempt {
            Ok(attempt) => self.close(run, attempt, started),
            Err(Halt::Failed(failure)) => self.close(run, Attempt::failed(*failure), started),
            Err(halt) => {
                let attempt =
                    Attempt { message: Some("interrupted".into()), ..Attempt::of(StepResult::skipped()) };
                self.close(run, attempt, started).and(Err(halt))
            }
        }
    }

    fn ignores(&self, failure: &Failure) -> bool {
        self.ignores_errors && matches!(failure.cause, Cause::Step | Cause::Play(_))
    }

    fn tell(&self, run: &Run, attempt: &Attempt, started: Instant) {
        let status = match &attempt.failure {
            Some(failure) if self.ignores(failure) => Status::Ignored,
            Some(failure) if failure.cause == Cause::Unreachable => Status::Unreachable,
            Some(_) => Status::Failed,
            None if Unknown::is(&attempt.value) => Status::Unknown,
            None if attempt.replayed => Status::Replayed,
            None if attempt.changed => Status::Changed,
            None if StepResult::of(&attempt.value).is_some_and(|result| result.skipped) => Status::Skipped,
            None => Status::Ok,
        };
        let verdict = match status {
            Status::Ok if self.has_conditions => Some(Verdict::Ok),
            Status::Changed if self.has_conditions => Some(Verdict::Changed),
            Status::Ignored if !attempt.replayed => Some(Verdict::Ignored),
            _ => None,
        };
        if let Some(verdict) = verdict.filter(|_| self.step.module.is_some()) {
            run.journal.judged(self.scope.serials(), verdict);
        }
        if self.silent && status != Status::Ignored {
            return;
        }
        let message = match (&attempt.failure, &attempt.message, status) {
            (Some(failure), ..) if attempt.replayed => {
                Some(format!("{}{}", event::EARLIER, failure.error.message))
            }
            (Some(failure), ..) => Some(failure.error.message.clone()),
            (None, Some(why), Status::Unknown) => Some(format!("{UNKNOWN_REASON}: {why}")),
            (None, None, Status::Unknown) => Some(UNKNOWN_REASON.to_owned()),
            (None, message, _) => message.clone(),
        };
        // `debug` shows what the playbook asks it to.
        let mask: fn(&str) -> String =
            if self.step.module == Some("debug") { value::mask } else { value::mask_all };
        let mut diffs = attempt.diffs.clone();
        for text in diffs.iter_mut().flat_map(|diff| [&mut diff.subject, &mut diff.before, &mut diff.after]) {
            *text = mask(text);
        }
        run.emit(Event::StepFinished {
            step: Rc::clone(&self.step),
            status,
            duration_ms: millis(started.elapsed()),
            message: message.as_deref().map(mask),
            // What a block yields may be lazy, and is not the report's business.
            result: StepResult::of(&attempt.value)
                .filter(|_| attempt.failure.is_some() || run.shows_results())
                .map(|_| value::masked_json(&attempt.value, mask))
                .unwrap_or_default(),
            diffs,
        });
    }
}
