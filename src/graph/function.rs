//! Evaluates a `fn`. Its statements need no host, so the scheduler never sees them.

use std::collections::BTreeSet;

use super::{Block, Node, NodeKind, Program, Routine, RoutineKind, Step};
use crate::diag::{Diagnostic, Span};
use crate::expr::{
    Bindings, Call, Dependencies, Evaluated, Function, Items, Locals, Ref, Slot, Term, evaluate,
    loop_counter, passes, shown, truth,
};
use crate::syntax::Keyword;
use crate::value::{self, Blocked, Omit, Secret, StepResult, Unknown, Value};

/// The code of a failure that a `fn`'s `fail` or `assert` asks for.
pub const FUNCTION_FAILED: &str = "fn-failed";

/// `order` has each routine after those that it calls.
pub(super) fn note_dependencies(program: &Program, order: &[usize]) {
    let routines = order.iter().map(|id| &program.routines[*id]);
    for function in routines.filter(|routine| routine.kind == RoutineKind::Function) {
        let reads = function.terms().flat_map(Term::known_reads).filter(|name| !matches!(name, Ref::Slot(_)));
        let _ = function.dependencies.set(Dependencies {
            reads: reads.collect::<BTreeSet<_>>().into_iter().collect(),
            purity: function.terms().map(Term::purity).max().unwrap_or_default(),
        });
    }
}

impl Function for Routine {
    fn apply(&self, call: &Call, term: &Term, caller: &dyn Bindings) -> Evaluated {
        let maps = call.spreads.iter().map(|map| evaluate(map, caller)).collect::<Evaluated<Vec<_>>>()?;
        let Some(spread) = self.spread_arguments(call, &maps)? else { return Ok(Unknown.into()) };
        let mut locals = Locals::frame(caller, term)?;
        for (slot, (parameter, from_map)) in self.parameters.iter().zip(spread).enumerate() {
            let given = match &call.arguments[slot] {
                Some(argument) => Some((evaluate(argument, caller)?, &argument.span)),
                None => from_map,
            };
            let (value, span) = match (given, &parameter.default) {
                (Some((value, span)), default) if default.is_none() || !Omit::is(&value) => (value, span),
                (_, Some(default)) => (evaluate(default, &locals)?, &default.span),
                (_, None) => (Omit.into(), &term.span),
            };
            locals.bind(slot, parameter.convert(&value, span)?);
        }
        let value = block(&self.body, &mut locals).and_then(|value| self.convert_result(&value));
        value.map_err(|blocked| match blocked {
            Blocked::Error(error) => error.note(&term.span, format!("in `{}`, called", call.name)).into(),
            other => other,
        })
    }
}

impl Routine {
    /// Evaluates a mock or an invariant, given a value for each parameter.
    pub fn evaluate(&self, arguments: impl IntoIterator<Item = Value>, outer: &dyn Bindings) -> Evaluated {
        let mut locals = Locals::frame(outer, &Term::literal((), &self.span))?;
        arguments.into_iter().enumerate().for_each(|(slot, value)| locals.bind(slot, value));
        block(&self.body, &mut locals)
    }
}

fn block(block: &Block, locals: &mut Locals) -> Evaluated {
    let mut last = None;
    for node in &block.nodes {
        let value = match &node.modifiers.when {
            Some(condition) => choose([(condition, node)], None, locals, statement)?,
            None => statement(node, locals)?,
        };
        if let Some(slot) = node.binds {
            locals.bind(slot, value.clone());
        }
        if node.gives_a_value() {
            last = Some(value);
        }
    }
    match &block.value {
        Some(term) => evaluate(term, locals),
        None => Ok(last.unwrap_or_else(|| StepResult::default().into())),
    }
}

fn statement(node: &Node, locals: &mut Locals) -> Evaluated {
    match &node.kind {
        NodeKind::Let(term) if node.modifiers.has(Keyword::Secret) => {
            evaluate(term, locals).map(Secret::admit)
        }
        NodeKind::Let(term) => evaluate(term, locals),
        NodeKind::If { arms, otherwise } => {
            choose(arms.iter().map(|(condition, body)| (condition, body)), otherwise.as_ref(), locals, block)
        }
        NodeKind::For { names, counter, items, body } => repeat(names, *counter, items, body, locals),
        NodeKind::Set(name, term) => {
            let host = node.modifiers.on.as_ref().map(|host| evaluate(host, locals)).transpose()?;
            let assigned = locals.assign(host.as_ref(), name, evaluate(term, locals)?);
            assigned.map(|()| Value::UNDEFINED).map_err(|why| crate::expr::invalid(why, &node.span))
        }
        NodeKind::Step(step) if step.module.name == "assert" => assert(step, locals),
        NodeKind::Step(step) => Err(failed(step, "failed as the playbook asked", &node.span, locals)),
        // Lowering has refused the others.
        _ => Ok(Value::UNDEFINED),
    }
}

/// Runs the first arm whose condition holds. The value is secret or unknown if a condition on the way is.
fn choose<'a, T: 'a>(
    arms: impl IntoIterator<Item = (&'a Term, &'a T)>,
    otherwise: Option<&'a T>,
    locals: &mut Locals,
    run: fn(&T, &mut Locals) -> Evaluated,
) -> Evaluated {
    let (mut taken, mut is_secret) = (otherwise, false);
    for (condition, arm) in arms {
        let decider = evaluate(condition, locals)?;
        let Some(holds) = truth(&decider, &condition.span)? else { return Ok(Unknown.into()) };
        is_secret |= Secret::of(&decider).is_some();
        if holds {
            taken = Some(arm);
            break;
        }
    }
    let value = taken.map_or_else(|| Ok(StepResult::skipped().into()), |arm| run(arm, locals))?;
    Ok(if is_secret { Secret::wrap(value) } else { value })
}

fn repeat(
    names: &[(String, Slot)],
    counter: Slot,
    source: &Term,
    body: &Block,
    locals: &mut Locals,
) -> Evaluated {
    let items = evaluate(source, locals)?;
    if Unknown::is(&items) {
        return Ok(items);
    }
    let passes = passes(&items, names.len(), &source.span)?;
    let (length, mut values) = (passes.len(), Items::default());
    for (index, pass) in passes.into_iter().enumerate() {
        locals.begin_pass(names.iter().map(|(_, slot)| *slot).zip(pass), &source.span)?;
        locals.bind(counter, loop_counter(index, length));
        values.push(block(body, locals)?)?;
    }
    Ok(values.all.into())
}

fn assert(step: &Step, locals: &Locals) -> Evaluated {
    for condition in step.assertions() {
        let value = evaluate(condition, locals)?;
        for item in value::items(&value).unwrap_or_else(|| vec![value.clone()]) {
            match truth(&item, &condition.span)? {
                Some(true) => {}
                Some(false) => {
                    let quoted = format!("`{}` is false", condition.span.text());
                    return Err(failed(step, &quoted, &condition.span, locals));
                }
                None => return Ok(Unknown.into()),
            }
        }
    }
    Ok(StepResult::default().into())
}

/// With the step's `msg`, if it has one.
fn failed(step: &Step, otherwise: &str, span: &Span, locals: &Locals) -> Blocked {
    let message = step.term("msg").map_or_else(|| Ok(otherwise.to_owned()), |term| shown(term, locals));
    message
        .map_or_else(|blocked| blocked, |message| Diagnostic::error(FUNCTION_FAILED, message).at(span).into())
}
