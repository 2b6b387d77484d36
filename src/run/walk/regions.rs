//! `if`, `for` and calls.

use std::rc::Rc;

use super::frame::Frame;
use super::{Context, SlotValue, Walker};
use crate::expr::{Call, Slot, Stored, Term, display, loop_counter, passes};
use crate::graph::{Block, Node, Routine};
use crate::run::event::Status;
use crate::run::halt::{Caller, Flow};
use crate::value::{self, Lazy, Omit, StepResult, Unknown, Value};

impl Walker {
    pub(super) async fn branch(
        &mut self,
        node: &'static Node,
        arms: &'static [(Term, Block)],
        otherwise: Option<&'static Block>,
        cx: &Context,
    ) -> Flow<SlotValue> {
        for (condition, block) in arms {
            match self.condition(condition, cx).await? {
                Some(true) => return self.block(block, cx).await,
                Some(false) => {}
                None => return Ok(self.report_skipped(node, cx, Status::Unknown)),
            }
        }
        match otherwise {
            Some(block) => self.block(block, cx).await,
            None => Ok(SlotValue::ready(StepResult::skipped())),
        }
    }

    pub(super) async fn repeat(
        &mut self,
        node: &'static Node,
        (names, counter): (&'static [(String, Slot)], Slot),
        source: &'static Term,
        body: &'static Block,
        cx: &Context,
    ) -> Flow<SlotValue> {
        let items = self.value(source, cx).await?;
        if Unknown::is(&items) {
            return Ok(self.report_skipped(node, cx, Status::Unknown));
        }
        let passes = self.compute(&source.span, cx, |_| passes(&items, names.len(), &source.span)).await?;
        let mut values = Vec::with_capacity(passes.len());
        for (index, pass) in passes.iter().enumerate() {
            let inner = self.next_pass(node, (&names[0].0, pass.first(), index), cx).await?;
            cx.frame.bind(Some(counter), SlotValue::ready(loop_counter(index, passes.len())));
            for ((_, slot), value) in names.iter().zip(pass) {
                cx.frame.bind(Some(*slot), SlotValue::ready(value).doubted(cx.doubtful));
            }
            values.push(self.block(body, &inner).await?);
        }
        let doubtful = values.iter().any(|slot_value| slot_value.doubtful);
        Ok(self.pipeline.then(doubtful, move || {
            values.iter().map(|slot_value| slot_value.get().unwrap_or_default()).collect()
        }))
    }

    /// The context of the pass for this item, which goes by `name`.
    pub(super) async fn next_pass(
        &mut self,
        node: &Node,
        (name, item, index): (&str, Option<&Value>, usize),
        cx: &Context,
    ) -> Flow<Context> {
        // A loop with no step in it never waits, and would keep signals from being seen.
        tokio::task::consume_budget().await;
        self.check_interrupt(cx).await?;
        let shown = item
            .filter(|item| !cx.secret && Lazy::of(item).is_none())
            .and_then(|item| display(item, false).ok());
        let label = format!("{name}={}", shown.unwrap_or_else(|| format!("[{index}]")));
        let hash = item
            .and_then(Stored::of)
            .map_or_else(|| format!("[{index}]"), |item| self.run.journal.hash(&item));
        let step_path =
            self.enter(&value::mask_credentials(&value::mask(&label)), &format!("{name}={hash}"), cx);
        let segment = step_path.identity().rsplit('/').next().map(str::to_owned);
        Ok(Context { step_path, ..cx.round(node.id, index, segment) })
    }

    pub(super) async fn call(
        &mut self,
        node: &'static Node,
        call: &'static Call,
        cx: &Context,
    ) -> Flow<SlotValue> {
        let routine = &self.run.world.program.routines[call.routine];
        let maps = self.values(&call.spreads, cx).await?;
        let Some(spread) = self.compute(&node.span, cx, |_| routine.spread_arguments(call, &maps)).await?
        else {
            return Ok(self.report_skipped(node, cx, Status::Unknown));
        };
        let inner = Context {
            frame: Frame::new(routine),
            selection: cx.selection.inside(node),
            step_path: self.enter(&call.name, &format!("{}()", call.name), cx),
            uses: cx.uses.inside(node, call.routine),
            callers: Some(Rc::new(Caller { name: &call.name, span: &node.span, outer: cx.callers.clone() })),
            value_is_read: node.value_is_read(cx.value_is_read),
            ..cx.round(node.id, 0, ())
        };
        for (slot, (parameter, from_map)) in routine.parameters.iter().zip(spread).enumerate() {
            let given = match &call.arguments[slot] {
                Some(term) => Some((self.value(term, cx).await?, &term.span)),
                None => from_map,
            };
            let (value, span) = match (given, &parameter.default) {
                (Some((value, span)), default) if default.is_none() || !Omit::is(&value) => (value, span),
                (_, Some(default)) => (self.value(default, &inner).await?, &default.span),
                (_, None) => (Omit.into(), &node.span),
            };
            let value = self.compute(span, cx, |_| parameter.convert(&value, span)).await?;
            inner.frame.bind(Some(slot), SlotValue::ready(value));
        }
        let slot_value = self.block(&routine.body, &inner).await?;
        self.returned(routine, slot_value, &inner).await
    }

    /// The body's value, as the routine's `->` holds it.
    async fn returned(
        &mut self,
        routine: &'static Routine,
        slot_value: SlotValue,
        cx: &Context,
    ) -> Flow<SlotValue> {
        let Some(result) = routine.result.as_ref().filter(|_| cx.selection.gives_value()) else {
            return Ok(slot_value);
        };
        self.settle_until(&slot_value).await?;
        let (value, cx) = (
            slot_value.get().unwrap_or_default(),
            Context { doubtful: cx.doubtful || slot_value.doubtful, ..cx.clone() },
        );
        match self.compute(&result.span, &cx, |_| routine.convert_result(&value)).await {
            Err(halt) if cx.is_unpredictable(&halt) => Ok(SlotValue::ready(Unknown)),
            value => Ok(SlotValue::ready(value?).doubted(slot_value.doubtful)),
        }
    }
}
