//! `loop`, `loop_control` and `break_when`.

use super::result;
use crate::expr::{Term, invalid, loop_counter, passes};
use crate::graph::{Node, NodeKind};
use crate::run::event::Status;
use crate::run::halt::{Cause, Failure, Flow, Halt};
use crate::run::walk::{Context, SlotValue, Walker};
use crate::syntax::Keyword;
use crate::value::{self, Declared, Duration, StepResult, Unknown, Value};

struct Control {
    item: String,
    index: Option<String>,
    pause: Option<Duration>,
    is_extended: bool,
    hides_item: bool,
}

impl Default for Control {
    fn default() -> Self {
        Self { item: "item".into(), index: None, pause: None, is_extended: false, hides_item: false }
    }
}

impl Control {
    fn read(options: &Value) -> Result<Self, String> {
        let mut control = Self::default();
        for (key, value) in value::entries(options).ok_or("`loop_control` takes a map")? {
            match key.as_str().unwrap_or_default() {
                "loop_var" => control.item = value.to_string(),
                "index_var" => control.index = Some(value.to_string()),
                "pause" => control.pause = Duration::of(&Declared::Duration.accept(&value, None)?),
                "extended" => control.is_extended = Declared::Bool.accept(&value, None)?.is_true(),
                "hide_item" => control.hides_item = value.is_true(),
                _ => return Err(format!("`loop_control` has no `{key}`")),
            }
        }
        Ok(control)
    }

    /// The variables of one pass, which its result has too.
    fn variables<'a>(&'a self, items: &[Value], index: usize) -> Vec<(&'a str, Value)> {
        let mut all =
            vec![(&*self.item, items[index].clone()), ("ansible_loop_var", self.item.as_str().into())];
        if let Some(name) = &self.index {
            all.extend([(name.as_str(), index.into()), ("ansible_index_var", name.as_str().into())]);
        }
        if self.is_extended {
            let counters = value::entries(&loop_counter(index, items.len())).unwrap_or_default();
            let neighbours = [("previtem", index.wrapping_sub(1)), ("nextitem", index + 1)];
            let neighbours =
                neighbours.into_iter().filter_map(|(name, at)| Some((name.into(), items.get(at)?.clone())));
            let whole = [("allitems".into(), items.iter().cloned().collect())];
            all.push((
                "ansible_loop",
                Value::from_pairs(counters.into_iter().chain(neighbours).chain(whole)),
            ));
        }
        all
    }
}

impl Walker {
    /// Inside `once`.
    pub async fn repeated(&mut self, node: &'static Node, cx: &Context) -> Flow<SlotValue> {
        let Some(source) = node.modifiers.all_of(Keyword::Loop).next() else {
            return self.pass(node, cx).await;
        };
        self.settle().await?;
        let items = match self.items(source, cx).await {
            Ok(Some(items)) => items,
            Ok(None) => return Ok(self.report_skipped(node, cx, Status::Unknown)),
            // The list need not exist if the task is skipped anyway.
            Err(Halt::Failed(_)) if matches!(self.is_wanted(cx).await, Ok(Some(false))) => {
                return Ok(self.skip(node, cx));
            }
            Err(halt) => return Err(halt),
        };
        let control = self
            .optional_setting(node.modifiers.all_of(Keyword::LoopControl).next(), cx, Control::read)
            .await?;
        let control = control.unwrap_or_default();
        let is_leaf = matches!(node.kind, NodeKind::Step(_) | NodeKind::Set(..));
        let (mut results, mut first_failure) = (Vec::new(), None::<Box<Failure>>);
        for (index, item) in items.iter().enumerate() {
            if let Some(pause) = control.pause.filter(|_| index > 0 && !self.run.journal.is_resuming()) {
                self.sleep(pause, &node.span, cx).await?;
            }
            let variables = control.variables(&items, index);
            let naming = Context { secret: cx.secret || control.hides_item, ..cx.clone() };
            let inner = self.next_pass(node, (&control.item, Some(item), index), &naming).await?;
            let inner = Context { secret: cx.secret, ..inner }.with_magic(variables.clone());
            let flow = self.pass(node, &inner).await;
            let flow = self.conclude(flow).await;
            let value = result::of(&flow).map(|value| result::with_fields(&value, variables));
            match (flow, &mut first_failure) {
                (Ok(_), _) => {}
                // The other items still get their turn.
                (Err(Halt::Failed(failure)), first) if is_leaf && failure.cause != Cause::Unreachable => {
                    match first {
                        Some(first) => first.redo.extend(failure.redo),
                        None => *first = Some(failure),
                    }
                }
                (Err(halt), _) => return Err(halt),
            }
            let value = value.unwrap_or_default();
            self.register(node, self.host(), &value, &inner);
            results.push(result::shaped(node, &value, &inner));
            if let Some(condition) = node.modifiers.all_of(Keyword::BreakWhen).next()
                && self.condition(condition, &inner).await? == Some(true)
            {
                break;
            }
        }
        let whole = combined_result(results);
        match first_failure {
            Some(failure) => Err(Failure { result: whole, ..*failure }.into()),
            None => Ok(SlotValue::ready(whole)),
        }
    }

    /// `None` if a dry run cannot tell.
    async fn items(&mut self, source: &'static Term, cx: &Context) -> Flow<Option<Vec<Value>>> {
        let list = self.value(source, cx).await?;
        if Unknown::is(&list) {
            return Ok(None);
        }
        let read = || match value::Secret::opened(&list) {
            plain if value::is_list(plain) => passes(&list, 1, &source.span),
            other => {
                Err(invalid(format!("`loop` takes a list, not {}", value::describe(other)), &source.span))
            }
        };
        let passes = self.compute(&source.span, cx, |_| read()).await?;
        Ok(Some(passes.into_iter().flatten().collect()))
    }
}

fn combined_result(results: Vec<Value>) -> StepResult {
    let flags: Vec<_> =
        results.iter().map(|result| StepResult::of(result).cloned().unwrap_or_default()).collect();
    let failed = flags.iter().any(|result| result.failed);
    let skipped = flags.iter().all(|result| result.skipped);
    let msg = if failed {
        "One or more items failed"
    } else if skipped {
        "All items skipped"
    } else {
        "All items completed"
    };
    // A loop says whether it was skipped even where it was not.
    let fields = [("results", results.into()), ("msg", msg.into()), ("skipped", Value::from(skipped))];
    let fields = fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    let changed = flags.iter().any(|result| result.changed);
    StepResult { changed, failed, skipped, fields, is_sparse: true, ..StepResult::default() }
}
