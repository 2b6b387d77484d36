//! The shapes that statements and blocks give.

use std::rc::Rc;

use super::checker::Checker;
use super::shape::{Form, Origin};
use super::{Kind, Place, Reach, Shape};
use crate::expr::{Call, Slot, Term};
use crate::graph::dataflow::{Analysis, Condition, Precondition};
use crate::graph::{Node, NodeKind, Play, Step};
use crate::syntax::Keyword;

/// Whether a run may leave the node out, whatever its `when` says.
fn is_optional(node: &Node) -> bool {
    node.modifiers.has(Keyword::Once) || node.modifiers.tags.iter().any(|tag| tag == "never")
}

impl<'a> Analysis<'a> for Checker<'_> {
    type Value = Shape;

    fn term(&mut self, term: &Term) -> Shape {
        Checker::term(self, term)
    }

    fn condition(&mut self, term: &'a Term) -> Condition<'a, Shape> {
        Condition { term, value: Kind::Bool.into(), truth: Checker::condition(self, term) }
    }

    fn step(&mut self, node: &Node, step: &Step) -> Shape {
        Checker::step(self, step, &node.span)
    }

    fn call(&mut self, node: &Node, call: &Call) -> Shape {
        Checker::call(self, call, &node.span)
    }

    fn constant(&mut self, _: &Node, id: usize) -> Shape {
        let constant = Rc::clone(&self.constants[id]);
        self.take_on(&constant);
        constant.value.clone()
    }

    fn sync_point(&mut self, node: &Node) -> Shape {
        if matches!(node.kind, NodeKind::Flush) {
            self.may_fail(&Shape::UNKNOWN);
        }
        Kind::None.into()
    }

    fn bind(&mut self, slot: Slot, value: Shape) {
        self.frame.slots[slot] = value;
    }

    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.under(Reach::Sure, inside)
    }

    fn assume(&mut self, precondition: Precondition<Shape>) {
        self.frame.reach = self.frame.reach.max(match precondition {
            Precondition::Condition(Condition { truth: Some(truth), .. }, holds) if *truth != holds => {
                Reach::Never
            }
            Precondition::Condition(Condition { truth: Some(_), .. }, _) | Precondition::Always(_) => {
                Reach::Sure
            }
            _ => Reach::Maybe,
        });
    }

    fn nothing() -> Shape {
        Shape::skipped()
    }

    fn either(values: Vec<Shape>, _: &[Shape], skipping: Option<&Node>) -> Shape {
        Shape::union(values.into_iter().chain(skipping.map(|_| Shape::skipped())))
    }

    fn goes_on(&mut self, node: &Node, value: &Shape) -> bool {
        let stops = node.gives_a_value() && value.is_never();
        if stops {
            self.frame.reach = Reach::Never;
        }
        !stops
    }

    fn modified(&mut self, node: &Node, inside: impl FnOnce(&mut Self) -> Shape) -> Shape {
        let reach = if is_optional(node) { Reach::Maybe } else { Reach::Sure };
        self.under(reach, |checker| checker.judged(node, inside))
    }

    fn finish(&mut self, node: &Node, mut value: Shape, runs: Option<bool>) -> Shape {
        let modifiers = &node.modifiers;
        if modifiers.has(Keyword::Async) {
            value = Form::Job(value).into();
        }
        let may_be_left_out = runs != Some(true) || is_optional(node);
        if may_be_left_out && (modifiers.when.is_some() || value.is_never()) || !modifiers.tags.is_empty() {
            value = value.or(&Shape::skipped());
        }
        self.record(&node.span, &value);
        value
    }

    fn passes(
        &mut self,
        _: &Node,
        (slots, counter): (&[Slot], Slot),
        items: &Term,
        body: impl FnOnce(&mut Self) -> Shape,
    ) -> Shape {
        self.frame.slots[counter] = Shape::counter();
        Shape::list(self.each_pass(slots, items, body))
    }

    fn attempt(
        &mut self,
        _: &Node,
        is_rescued: bool,
        body: impl FnOnce(&mut Self) -> Shape,
    ) -> (Shape, Shape) {
        let reach = if is_rescued { Reach::Likely } else { Reach::Sure };
        let (value, failures) = self.failing(|checker| checker.under(reach, body));
        (value, if is_rescued { Shape::error(Shape::failure(&failures)) } else { Shape::UNKNOWN })
    }

    fn play(&mut self, play: &Play, inside: impl FnOnce(&mut Self) -> Shape) -> Shape {
        self.play_settings(play);
        let label = Place::of(&play.label.span);
        // `end()` in a play ends only the play.
        let reach = self.reach();
        let outer = (self.frame.play.replace(label), std::mem::take(&mut self.frame.summary.may_end));
        let value = self.under(reach, |checker| {
            for key in play.keys() {
                checker.term(key);
            }
            checker.surrounding_modifiers(&play.settings);
            let value = inside(checker);
            if checker.frame.summary.may_end { value.or_none() } else { value }
        });
        (self.frame.play, self.frame.summary.may_end) = outer;
        Shape::map(Kind::String.into(), value, Origin::Play(label))
    }
}

impl Checker<'_> {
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
}
