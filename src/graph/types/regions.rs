//! Statements and blocks, and the values that they give.

use std::rc::Rc;

use super::checker::Checker;
use super::shape::{Form, Origin};
use super::{Kind, Place, Reach, Shape};
use crate::expr::{Slot, Term};
use crate::graph::{Block, Node, NodeKind, Play};

impl Checker<'_> {
    pub fn block(&mut self, block: &Block) -> Shape {
        let outer = self.frame.reach;
        let (mut last, mut stops) = (Shape::skipped(), false);
        for node in &block.nodes {
            let value = self.node(node);
            if node.gives_a_value() {
                stops |= value.is_never();
                last = value;
            }
            if stops {
                self.frame.reach = Reach::Never;
            }
        }
        let value = block.value.as_ref().map_or(last, |term| self.term(term));
        self.frame.reach = outer;
        if stops { Shape::never() } else { value }
    }

    /// What the node itself gives, inside all of its modifiers.
    pub fn bare(&mut self, node: &Node) -> Shape {
        match &node.kind {
            NodeKind::Step(step) => self.step(step, &node.span),
            NodeKind::Call(call) => self.call(call, &node.span),
            NodeKind::Let(term) | NodeKind::Set(_, term) => self.term(term),
            NodeKind::Constant(id) => {
                let constant = Rc::clone(&self.constants[*id]);
                self.take_on(&constant);
                constant.value.clone()
            }
            NodeKind::If { arms, otherwise } => self.arms(arms, otherwise.as_ref()),
            NodeKind::For { names, counter, items, body } => {
                self.frame.slots[*counter] = Shape::counter();
                let slots: Vec<Slot> = names.iter().map(|(_, slot)| *slot).collect();
                Shape::list(self.each_pass(&slots, items, |checker| checker.block(body)))
            }
            NodeKind::Do { body, error, rescue, always } => {
                let reach = if rescue.is_some() { Reach::Likely } else { Reach::Sure };
                let (mut value, failures) =
                    self.failing(|checker| checker.under(reach, |checker| checker.block(body)));
                if let Some(rescue) = rescue {
                    self.frame.slots[*error] = Shape::error(Shape::failure(&failures));
                    value = value.or(&self.branch(None, |checker| checker.block(rescue)));
                }
                if let Some(always) = always {
                    self.block(always);
                }
                value
            }
            NodeKind::Play(play) => self.play(play),
            NodeKind::Barrier => Kind::None.into(),
            NodeKind::Flush => {
                self.may_fail(&Shape::UNKNOWN);
                Kind::None.into()
            }
        }
    }

    /// Also gives the results of the steps inside that could fail.
    pub fn failing(&mut self, check: impl FnOnce(&mut Self) -> Shape) -> (Shape, Vec<Shape>) {
        let outer = std::mem::take(&mut self.frame.summary.failures);
        let value = check(self);
        let inner = std::mem::replace(&mut self.frame.summary.failures, outer);
        for result in &inner {
            self.may_fail(result);
        }
        (value, inner)
    }

    fn arms(&mut self, arms: &[(Term, Block)], otherwise: Option<&Block>) -> Shape {
        // Whether no arm so far was taken.
        let mut goes_on = Some(true);
        let mut value = Shape::never();
        for (condition, block) in arms {
            let mut holds = None;
            value = value.or(&self.branch(goes_on, |checker| {
                holds = checker.condition(condition);
                checker.branch(holds, |checker| checker.block(block))
            }));
            goes_on = match (goes_on, holds) {
                (Some(false), _) | (_, Some(true)) => Some(false),
                (_, Some(false)) => goes_on,
                (_, None) => None,
            };
        }
        value.or(&self
            .branch(goes_on, |checker| otherwise.map_or_else(Shape::skipped, |block| checker.block(block))))
    }

    /// The value of any one pass of a loop or a comprehension.
    pub fn each_pass(
        &mut self,
        slots: &[Slot],
        items: &Term,
        body: impl FnOnce(&mut Self) -> Shape,
    ) -> Shape {
        let source = self.term(items);
        let iterable = |form: &Form| matches!(form.kind(), Kind::List | Kind::Map);
        let source = if source.is_all(|form| !iterable(form)) {
            let message = format!("`for` needs a list or a map, not {}", source.describe());
            self.report("type", message, &items.span);
            Shape::UNKNOWN
        } else {
            source.keep(iterable)
        };
        let passes = if slots.len() == 1 { source.iterated() } else { source.pairs() };
        let has_a_pass = source.is_all(|form| matches!(form, Form::List(_, Some(_))));
        let reach = if has_a_pass { Reach::Sure } else { Reach::Likely };
        self.passes(slots, &passes, items, reach, body)
    }

    /// Binds a loop's names to an item, or to its parts, and checks the body.
    pub fn passes(
        &mut self,
        slots: &[Slot],
        item: &Shape,
        source: &Term,
        reach: Reach,
        body: impl FnOnce(&mut Self) -> Shape,
    ) -> Shape {
        let part = |index: usize| {
            item.each(|form| match form {
                Form::List(_, Some(parts)) if parts.len() == slots.len() => parts[index].clone(),
                Form::List(part, None) => part.clone(),
                _ if self.in_template() => Shape::UNKNOWN,
                _ => Shape::never(),
            })
        };
        let mut shapes: Vec<Shape> =
            if slots.len() == 1 { vec![item.clone()] } else { (0..slots.len()).map(part).collect() };
        if !item.is_never() && shapes.iter().any(Shape::is_never) {
            let message =
                format!("with two names, `for` needs a map or pairs, but an item is {}", item.describe());
            self.under(reach, |checker| checker.report("type", message, &source.span));
            shapes.fill(Shape::UNKNOWN);
        }
        for (slot, shape) in slots.iter().zip(shapes) {
            // A constant has no frame, but its comprehensions have slots.
            self.frame.slots.resize(self.frame.slots.len().max(slot + 1), Shape::UNKNOWN);
            self.frame.slots[*slot] = shape;
        }
        self.branch(Some(!item.is_never()), |checker| checker.under(reach, body))
    }

    fn play(&mut self, play: &Play) -> Shape {
        self.play_settings(play);
        let label = Place::of(&play.label.span);
        // `end()` in a play ends only the play.
        let reach = self.reach();
        let outer = (self.frame.play.replace(label), std::mem::take(&mut self.frame.summary.may_end));
        let value = self.under(reach, |checker| {
            if let Some(key) = &play.order_by {
                checker.term(key);
            }
            checker.surrounding_modifiers(&play.settings);
            let value = checker.block(&play.body);
            let value = if checker.frame.summary.may_end { value.or_none() } else { value };
            for handler in &play.handlers {
                checker.branch(None, |checker| checker.node(&handler.node));
            }
            value
        });
        (self.frame.play, self.frame.summary.may_end) = outer;
        Shape::map(Kind::String.into(), value, Origin::Play(label))
    }
}
