//! `if`, `for` and calls.

use std::rc::Rc;

use super::frame::Frame;
use super::trail::Trail;
use super::{Context, Held, Walker};
use crate::diag::Span;
use crate::expr::{Evaluated, Slot, Term, display, invalid, materialise};
use crate::graph::{Block, Call, Node};
use crate::run::event::Status;
use crate::run::halt::{Caller, Flow};
use crate::value::{self, Lazy, Omit, Secret, StepResult, Unknown, Value};

impl Walker {
    pub(super) async fn branch(
        &mut self,
        node: &'static Node,
        arms: &'static [(Term, Block)],
        otherwise: Option<&'static Block>,
        cx: &Context,
    ) -> Flow<Held> {
        for (condition, block) in arms {
            match self.condition(condition, cx).await? {
                Some(true) => return self.block(block, cx).await,
                Some(false) => {}
                None => return Ok(self.pass_over(node, cx, Status::Unknown)),
            }
        }
        match otherwise {
            Some(block) => self.block(block, cx).await,
            None => Ok(Held::ready(StepResult::skipped())),
        }
    }

    pub(super) async fn repeat(
        &mut self,
        node: &'static Node,
        (names, counter): (&'static [(String, Slot)], Slot),
        source: &'static Term,
        body: &'static Block,
        cx: &Context,
    ) -> Flow<Held> {
        let items = self.value(source, cx).await?;
        if Unknown::is(&items) {
            return Ok(self.pass_over(node, cx, Status::Unknown));
        }
        let passes = self.compute(&source.span, cx, |_| passes(&items, names.len(), &source.span)).await?;
        let mut values = Vec::with_capacity(passes.len());
        for (index, pass) in passes.iter().enumerate() {
            // A loop with no step in it never waits, and would keep signals from being seen.
            tokio::task::consume_budget().await;
            self.heed_interrupt(cx).await?;
            cx.frame.bind(Some(counter), Held::ready(loop_counter(index, passes.len())));
            for ((_, slot), value) in names.iter().zip(pass) {
                cx.frame.bind(Some(*slot), Held::ready(value).doubted(cx.doubtful));
            }
            let item = pass
                .first()
                .filter(|item| !cx.secret && Lazy::of(item).is_none())
                .and_then(|item| display(item, false).ok());
            let name = format!("{}={}", names[0].0, item.unwrap_or_else(|| format!("[{index}]")));
            let trail = Trail::at(self.name_next(&value::mask(&name), cx));
            let segment = trail.path().rsplit('/').next().map(str::to_owned);
            values.push(self.block(body, &Context { trail, ..cx.round(node.id, index, segment) }).await?);
        }
        let doubtful = values.iter().any(|held| held.doubtful);
        Ok(self
            .pipeline
            .then(doubtful, move || values.iter().map(|held| held.get().unwrap_or_default()).collect()))
    }

    pub(super) async fn call(
        &mut self,
        node: &'static Node,
        call: &'static Call,
        cx: &Context,
    ) -> Flow<Held> {
        let routine = &self.run.world.program.routines[call.routine];
        let inner = Context {
            frame: Frame::new(routine),
            selection: cx.selection.inside(node),
            trail: Trail::at(self.name_next(&call.name, cx)),
            callers: Some(Rc::new(Caller { name: &call.name, span: &node.span, outer: cx.callers.clone() })),
            ..cx.round(node.id, 0, ())
        };
        for (slot, (parameter, argument)) in routine.parameters.iter().zip(&call.arguments).enumerate() {
            let given = match argument {
                Some(term) => Some((self.value(term, cx).await?, &term.span)),
                None => None,
            };
            let (value, span) = match (given, &parameter.default) {
                (Some((value, span)), default) if default.is_none() || !Omit::is(&value) => (value, span),
                (_, Some(default)) => (self.value(default, &inner).await?, &default.span),
                (_, None) => (Omit.into(), &node.span),
            };
            let value =
                self.compute(span, cx, |_| parameter.fit(&value).map_err(|why| invalid(why, span))).await?;
            inner.frame.bind(Some(slot), Held::ready(value));
        }
        self.block(&routine.body, &inner).await
    }
}

/// The values of the loop's names, for each pass.
fn passes(source: &Value, names: usize, span: &Span) -> Evaluated<Vec<Vec<Value>>> {
    if let Some(secret) = Secret::of(source) {
        let passes = passes(secret.reveal(), names, span)?;
        return Ok(passes.into_iter().map(|pass| pass.into_iter().map(Secret::wrap).collect()).collect());
    }
    if let Some(lazy) = Lazy::of(source) {
        let entry = |key: String| {
            Ok(vec![
                key.as_str().into(),
                if names > 1 { lazy.0.get(&key)?.unwrap_or_default() } else { Value::UNDEFINED },
            ])
        };
        return lazy.0.keys().into_iter().map(entry).collect();
    }
    if let Some(entries) = value::entries(source) {
        return Ok(entries.into_iter().map(|(key, item)| vec![key, item]).collect());
    }
    let items = value::items(source);
    let items = items.ok_or_else(|| {
        invalid(format!("`for` needs a list or a map, not {}", value::describe(source)), span)
    })?;
    let unpack = |item: Value| match value::items(&materialise(&item)?) {
        Some(pair) if pair.len() == names => Ok(pair),
        _ => Err(invalid(
            format!("with two names, `for` needs a map or pairs, but an item is {}", value::describe(&item)),
            span,
        )),
    };
    items.into_iter().map(|item| if names == 1 { Ok(vec![item]) } else { unpack(item) }).collect()
}

fn loop_counter(index: usize, length: usize) -> Value {
    let counts = [
        ("index", index + 1),
        ("index0", index),
        ("revindex", length - index),
        ("revindex0", length - index - 1),
        ("length", length),
    ];
    let ends = [("first", Value::from(index == 0)), ("last", Value::from(index + 1 == length))];
    Value::from_pairs(counts.map(|(name, count)| (name, Value::from(count))).into_iter().chain(ends))
}
