//! The changes that a dry run left out, and what they cast doubt on.

use std::collections::{BTreeSet, HashMap};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::arguments::Arguments;
use crate::graph::{Node, NodeKind};
use crate::run::halt::Cause;
use crate::run::walk::{Attempt, Context, Walker};
use crate::run::world::CONTROLLER;
use crate::schema::{self, Effect, Module, Transfer, Type};
use crate::syntax::Keyword;
use crate::value::StepResult;

#[derive(Default)]
pub struct PredictedChanges(HashMap<Arc<str>, OnHost>);

#[derive(Default)]
struct OnHost {
    paths: BTreeSet<PathBuf>,
    /// A command, a package or the like, which might have changed anything.
    anything: bool,
}

impl OnHost {
    /// Whether the path, or one above or below it, would have changed.
    fn touches(&self, path: &Path) -> bool {
        // Paths order by their components, so those below one follow it directly.
        let next = self.paths.range::<Path, _>((Bound::Included(path), Bound::Unbounded)).next();
        next.is_some_and(|next| next.starts_with(path))
            || path.ancestors().any(|above| self.paths.contains(above))
    }
}

impl PredictedChanges {
    pub fn any(&self) -> bool {
        !self.0.is_empty()
    }

    /// Marks the attempt by what came before it, and records it if it predicts a change.
    pub(super) fn track_prediction(
        &mut self,
        host: &Arc<str>,
        module: &Module,
        arguments: &Arguments,
        reads: bool,
        attempt: &mut Attempt,
    ) {
        let named = module
            .params
            .iter()
            .filter(|field| matches!(field.kind, Type::Path))
            .filter_map(|field| arguments.text(field.name));
        let paths: Vec<&Path> = named.map(Path::new).collect();
        let sees_only_paths =
            matches!(module.effect, Effect::ChangesPaths | Effect::Read | Effect::Holds) && !paths.is_empty();
        let reached = attempt.failure.as_ref().is_none_or(|failure| failure.cause != Cause::Unreachable);
        if let Some(before) = self.0.get(host).filter(|_| reached) {
            attempt.doubtful =
                before.anything || !sees_only_paths || paths.iter().any(|path| before.touches(path));
            if reads && sees_only_paths && paths.iter().any(|path| before.paths.contains(*path)) {
                *attempt = Attempt::unknown();
            }
        }
        // An Ansible module that cannot predict skips itself.
        let is_skipped = module.is_ansible && StepResult::of(&attempt.value).is_some_and(|it| it.skipped);
        if !reads && (attempt.changed || is_skipped || attempt.doubtful && attempt.failure.is_some()) {
            // `fetch` leaves its host alone, and writes on the controller.
            let fetches = module.transfer == Transfer::Download;
            let changed =
                self.0.entry(if fetches { CONTROLLER.into() } else { Arc::clone(host) }).or_default();
            match (module.effect, fetches) {
                (Effect::ChangesPaths, false) => changed.paths.extend(paths.first().map(PathBuf::from)),
                _ => changed.anything = true,
            }
        }
    }
}

impl Walker {
    /// Records that a dry run could not tell whether, or how, this node would run.
    pub(super) fn record_unpredictable(&self, node: &Node, cx: &Context) {
        let harmless = match &node.kind {
            NodeKind::Step(step) => {
                step.only_reads()
                    || schema::runs_on_controller(step.module)
                    || node.modifiers.has(Keyword::Readonly)
            }
            kind => matches!(kind, NodeKind::Let(_) | NodeKind::Constant(_) | NodeKind::Set(..)),
        };
        if !harmless {
            self.run
                .predicted_changes
                .borrow_mut()
                .0
                .entry(self.destination(cx).host)
                .or_default()
                .anything = true;
        }
    }
}
