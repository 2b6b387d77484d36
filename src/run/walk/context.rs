use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
use tokio::time::Instant;

use super::AnsibleContext;
use super::frame::Frame;
use super::step_path::StepPath;
use super::{Changes, Requirement};
use crate::graph::{Node, NodeId, NodeKind, Routine, Selection};
use crate::journal::Serial;
use crate::run::halt::{Caller, Cause, Halt};
use crate::run::play::{Position, Throttle};
use crate::run::resume::{JournalScope, Uses};
use crate::run::route::RunAs;
use crate::syntax::Keyword;
use crate::value::Duration;

/// What a node inherits from the regions and calls around it.
#[derive(Clone)]
#[expect(clippy::struct_excessive_bools, reason = "each is set by a different kind of region")]
pub struct Context {
    pub frame: Frame,
    pub selection: Rc<Selection>,
    pub step_path: Rc<StepPath>,
    pub callers: Option<Rc<Caller>>,
    pub changes: Rc<Changes>,
    pub scope: Rc<JournalScope>,
    pub uses: Rc<Uses>,

    /// The calls, passes and attempts that lead here, in an order that all hosts share.
    pub path: Rc<Position>,
    /// The same with loop items for pass numbers, so that hosts agree on it even if their lists differ.
    pub site: u64,

    /// Under `use ansible`.
    pub ansible: Option<Rc<AnsibleContext>>,
    /// From `on`.
    pub target: Option<Arc<str>>,
    pub run_as: RunAs,
    pub env: Rc<IndexMap<String, String>>,
    pub env_is_secret: bool,
    pub deadline: Option<Deadline>,
    pub throttle: Option<Rc<Throttle>>,
    /// The innermost `require` that guards this, or that this is part of.
    pub requirement: Option<Rc<Requirement>>,

    /// The caller reads the value of this task or flow.
    pub value_is_read: bool,
    pub secret: bool,
    /// Inside `always`, which neither an interrupt nor `max_fail` stops.
    pub cleanup: bool,
    /// Others may be waiting for this host, so `lockstep` must not make it wait for them.
    pub awaited: bool,
    /// It is dealing with a failure that keeps a throttle closed, so closed throttles let it in.
    pub holds_closed_guard: bool,
    /// A failure here may be rescued, retried or ignored, or comes after the one that counts.
    pub handled: bool,
    /// It is written to run more than once: under `retries`, or in a `rescue` or `always`.
    pub recurs: bool,
    /// Under `retries` within its play.
    pub retried: bool,
    /// Inside `rescue` or `always`, which `rollplay stop` lets finish.
    pub in_recovery: bool,
    pub in_requirement: bool,
    pub in_handler: bool,
    pub in_once: bool,
    pub in_job: bool,
    /// The entry by which the host ended this turn of a rollout or a throttle in an earlier attempt.
    pub turn_taken: Option<Serial>,
    /// In a dry run: getting here depended on a doubtful value.
    pub doubtful: bool,
}

/// The end of a `timeout`.
#[derive(Clone, Copy)]
pub struct Deadline {
    pub at: Instant,
    pub allowed: Duration,
}

impl Deadline {
    /// The sooner of the outer deadline and `allowed` from now.
    pub fn within(outer: Option<Self>, allowed: Option<Duration>) -> Option<Self> {
        let own = allowed
            .and_then(|allowed| Some(Self { at: Instant::now().checked_add(allowed.std())?, allowed }));
        own.into_iter().chain(outer).min_by_key(|deadline| deadline.at)
    }

    pub fn passed(self) -> bool {
        Instant::now() >= self.at
    }

    pub fn error_message(self) -> String {
        format!("timed out after {}", self.allowed)
    }
}

impl Context {
    pub fn root(main: &Routine, selection: Rc<Selection>, step_path: Rc<StepPath>, uses: Rc<Uses>) -> Self {
        Self {
            frame: Frame::new(main),
            selection,
            step_path,
            uses,
            callers: None,
            changes: Rc::default(),
            scope: Rc::default(),
            path: Rc::default(),
            site: 0,
            ansible: None,
            target: None,
            run_as: RunAs::Unset,
            env: Rc::default(),
            env_is_secret: false,
            deadline: None,
            throttle: None,
            value_is_read: false,
            requirement: None,
            secret: false,
            cleanup: false,
            awaited: false,
            holds_closed_guard: false,
            handled: false,
            recurs: false,
            retried: false,
            in_recovery: false,
            in_requirement: false,
            in_handler: false,
            in_once: false,
            in_job: false,
            turn_taken: None,
            doubtful: false,
        }
    }

    /// The context of pass or attempt number `round` of a node; `identity` tells it from the others.
    #[must_use]
    pub fn round(&self, node: NodeId, round: usize, identity: impl Hash) -> Self {
        let mut path = self.position(node);
        path.push(round.try_into().unwrap_or(u32::MAX));
        Self { path: path.into(), site: self.site_of((node, identity)), ..self.clone() }
    }

    /// This context, but standing where `other` does in the host's walk.
    #[must_use]
    pub fn placed_at(&self, other: &Self) -> Self {
        Self { path: Rc::clone(&other.path), site: other.site, ..self.clone() }
    }

    pub fn ignores_errors(&self, node: &Node) -> bool {
        match (&self.ansible, &node.kind) {
            (Some(ansible), NodeKind::Step(_)) if node.modifiers.ansible.is_some() => ansible.ignores_errors,
            _ => node.modifiers.has(Keyword::IgnoreErrors),
        }
    }

    pub fn position(&self, node: NodeId) -> Position {
        self.path.iter().copied().chain([node]).collect()
    }

    pub fn site_of(&self, part: impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.site, part).hash(&mut hasher);
        hasher.finish()
    }

    /// For the `rescue`, `always` or next attempt that follows this outcome.
    #[must_use]
    pub fn after<T>(&self, outcome: &Result<T, Halt>) -> Self {
        let closes = matches!(outcome, Err(Halt::Failed(failure)) if !failure.closed_guards.is_empty());
        Self {
            awaited: self.awaited || closes,
            holds_closed_guard: self.holds_closed_guard || closes,
            ..self.clone()
        }
    }

    /// For a `rescue` or an `always`. No `require` holds it back.
    #[must_use]
    pub fn recovering<T>(&self, outcome: &Result<T, Halt>) -> Self {
        let requirement = self.requirement.clone().filter(|_| self.in_requirement);
        Self { handled: true, in_recovery: true, recurs: true, requirement, ..self.after(outcome) }
    }

    /// Whether a dry run should call this unknown, as a real run might not have come to it.
    pub fn is_unpredictable(&self, halt: &Halt) -> bool {
        self.doubtful && matches!(halt, Halt::Failed(failure) if failure.cause == Cause::Evaluation)
    }
}
