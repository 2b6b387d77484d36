//! The one forward walk of the graph: in what order a routine's parts run, and how values pass between them.
//!
//! Types, the lint trace and placement each say what they know of a value and of a place. A new statement or
//! modifier is taught here.

use super::{Block, Node, NodeKind, Play, Step};
use crate::expr::{Call, Slot, Term};

/// A condition, with what is known of it.
pub struct Condition<'a, V> {
    pub term: &'a Term,
    pub value: V,
    /// `None` if only the run can tell.
    pub truth: Option<bool>,
}

/// What must be so for a place to be reached.
pub enum Precondition<'p, 'a, V> {
    Condition(&'p Condition<'a, V>, bool),
    /// The body of this `do` has failed.
    Rescue(&'a Node),
    Always(&'a Node),
    /// This handler was notified.
    Handler(&'a Node),
}

pub trait Analysis<'a>: Sized {
    type Value: Clone + Default;

    /// Whether to visit what a condition surely turns off.
    const VISITS_DEAD_CODE: bool = true;

    fn term(&mut self, term: &'a Term) -> Self::Value;
    fn condition(&mut self, term: &'a Term) -> Condition<'a, Self::Value>;
    fn step(&mut self, node: &'a Node, step: &'a Step) -> Self::Value;
    fn call(&mut self, node: &'a Node, call: &'a Call) -> Self::Value;
    fn constant(&mut self, node: &'a Node, id: usize) -> Self::Value;
    /// `barrier` or `flush`.
    fn sync_point(&mut self, node: &'a Node) -> Self::Value;
    fn bind(&mut self, slot: Slot, value: Self::Value);

    /// What is assumed inside ends with it.
    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T;
    fn assume(&mut self, precondition: Precondition<'_, 'a, Self::Value>);

    /// The value of a block without a step.
    fn nothing() -> Self::Value {
        Self::Value::default()
    }

    /// One of these, as the `deciders` choose. With `skipping`, that node may also give a skipped result.
    fn either(values: Vec<Self::Value>, deciders: &[Self::Value], skipping: Option<&'a Node>) -> Self::Value;

    /// Notes that the block goes on after the node. Gives false if it surely does not.
    fn goes_on(&mut self, node: &'a Node, value: &Self::Value) -> bool;

    /// Applies the modifiers other than `when` and `require` around `inside`, which gives the node's bare value.
    fn modified(&mut self, node: &'a Node, inside: impl FnOnce(&mut Self) -> Self::Value) -> Self::Value;

    /// The node's last value, given whether its `when` lets it run.
    fn finish(&mut self, node: &'a Node, value: Self::Value, runs: Option<bool>) -> Self::Value;

    /// Binds the names to any one item, and gives the list of the body's values.
    fn passes(
        &mut self,
        node: &'a Node,
        names: (&[Slot], Slot),
        items: &'a Term,
        body: impl FnOnce(&mut Self) -> Self::Value,
    ) -> Self::Value;

    /// Gives the value of the body of a `do`, and the `error` that its `rescue` would see.
    fn attempt(
        &mut self,
        node: &'a Node,
        is_rescued: bool,
        body: impl FnOnce(&mut Self) -> Self::Value,
    ) -> (Self::Value, Self::Value);

    /// Gives the map of each host's value. `inside` visits the body, whose value it gives, and the handlers.
    fn play(&mut self, play: &'a Play, inside: impl FnOnce(&mut Self) -> Self::Value) -> Self::Value;
}

pub fn block<'a, A: Analysis<'a>>(analysis: &mut A, block: &'a Block) -> A::Value {
    analysis.scoped(|analysis| {
        let (mut last, mut stopped_at) = (A::nothing(), None);
        for inner in &block.nodes {
            let value = node(analysis, inner);
            if !analysis.goes_on(inner, &value) {
                stopped_at.get_or_insert(value);
            } else if inner.gives_a_value() {
                last = value;
            }
        }
        let value = block.value.as_ref().map_or(last, |term| analysis.term(term));
        stopped_at.unwrap_or(value)
    })
}

fn node<'a, A: Analysis<'a>>(analysis: &mut A, whole: &'a Node) -> A::Value {
    let condition = whole.modifiers.when.as_ref().map(|term| analysis.condition(term));
    let runs = condition.as_ref().map_or(Some(true), |condition| condition.truth);
    let value = if runs == Some(false) && !A::VISITS_DEAD_CODE {
        A::Value::default()
    } else {
        analysis.scoped(|analysis| {
            if let Some(condition) = &condition {
                analysis.assume(Precondition::Condition(condition, true));
            }
            for required in &whole.modifiers.requires {
                node(analysis, required);
            }
            analysis.modified(whole, |analysis| bare(analysis, whole))
        })
    };
    let value = analysis.finish(whole, value, runs);
    if let Some(slot) = whole.binds {
        analysis.bind(slot, value.clone());
    }
    value
}

fn bare<'a, A: Analysis<'a>>(analysis: &mut A, whole: &'a Node) -> A::Value {
    match &whole.kind {
        NodeKind::Step(step) => analysis.step(whole, step),
        NodeKind::Call(call) => analysis.call(whole, call),
        NodeKind::Let(term) | NodeKind::Set(_, term) => analysis.term(term),
        NodeKind::Constant(id) => analysis.constant(whole, *id),
        NodeKind::Barrier | NodeKind::Flush => analysis.sync_point(whole),
        NodeKind::If { arms, otherwise } => {
            analysis.scoped(|analysis| choice(analysis, whole, arms, otherwise.as_ref()))
        }
        NodeKind::For { names, counter, items, body } => {
            let slots: Vec<Slot> = names.iter().map(|(_, slot)| *slot).collect();
            analysis.passes(whole, (&slots, *counter), items, |analysis| block(analysis, body))
        }
        NodeKind::Do { body, error, rescue, always } => {
            let (mut value, failure) =
                analysis.attempt(whole, rescue.is_some(), |analysis| block(analysis, body));
            if let Some(rescue) = rescue {
                analysis.bind(*error, failure);
                value =
                    A::either(vec![value, given(analysis, Precondition::Rescue(whole), rescue)], &[], None);
            }
            if let Some(always) = always {
                given(analysis, Precondition::Always(whole), always);
            }
            value
        }
        NodeKind::Play(play) => analysis.play(play, |analysis| {
            let value = block(analysis, &play.body);
            for handler in &play.handlers {
                analysis.scoped(|analysis| {
                    analysis.assume(Precondition::Handler(&handler.node));
                    node(analysis, &handler.node)
                });
            }
            value
        }),
    }
}

fn given<'a, A: Analysis<'a>>(
    analysis: &mut A,
    precondition: Precondition<'_, 'a, A::Value>,
    body: &'a Block,
) -> A::Value {
    analysis.scoped(|analysis| {
        analysis.assume(precondition);
        block(analysis, body)
    })
}

fn choice<'a, A: Analysis<'a>>(
    analysis: &mut A,
    whole: &'a Node,
    arms: &'a [(Term, Block)],
    otherwise: Option<&'a Block>,
) -> A::Value {
    let (mut values, mut deciders, mut is_decided) = (vec![], vec![], false);
    for (term, body) in arms {
        if is_decided && !A::VISITS_DEAD_CODE {
            break;
        }
        let condition = analysis.condition(term);
        let may_run = !is_decided && condition.truth != Some(false);
        if may_run || A::VISITS_DEAD_CODE {
            let value = given(analysis, Precondition::Condition(&condition, true), body);
            values.extend(may_run.then_some(value));
        }
        analysis.assume(Precondition::Condition(&condition, false));
        is_decided |= condition.truth == Some(true);
        deciders.push(condition.value);
    }
    if let Some(body) = otherwise.filter(|_| !is_decided || A::VISITS_DEAD_CODE) {
        let value = block(analysis, body);
        values.extend((!is_decided).then_some(value));
    }
    A::either(values, &deciders, (!is_decided && otherwise.is_none()).then_some(whole))
}
