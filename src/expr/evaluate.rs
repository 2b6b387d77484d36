//! Gives a term its value.

use std::rc::Rc;
use std::sync::Arc;

use minijinja::value::Kwargs;

use super::jinja::{self, TemplateScope, data, failure};
use super::locals::{Budget, Function};
use super::member::{member, unexplained};
use super::{Arguments, Builtin, CallerScope, Ref, Term, TermKind, iteration, operators};
use crate::diag::{Diagnostic, Span};
use crate::syntax::Comparison;
pub(super) use crate::value::MISSING;
use crate::value::{self, Blocked, LazyMap, Omit, Secret, Unknown, Value, observe, open};

pub type Evaluated<T = Value> = Result<T, Blocked>;

pub trait Bindings {
    /// Undefined if the name's `let` was not reached.
    fn read(&self, name: Ref) -> Evaluated;

    fn scope(&self, caller_scope: &Arc<CallerScope>) -> TemplateScope;

    /// The `fn` with this number among the program's routines.
    fn function(&self, routine: usize) -> Option<&dyn Function>;

    /// A mock's `set`, for its own host or for the one that is named.
    fn assign(&self, _host: Option<&Value>, _name: &str, _: Value) -> Result<(), String> {
        Ok(())
    }

    /// That of the `fn` or comprehension which is being evaluated.
    fn budget(&self) -> Option<Rc<Budget>> {
        None
    }
}

pub fn invalid(message: impl Into<String>, span: &Span) -> Blocked {
    Diagnostic::error("evaluation", message).at(span).into()
}

/// The value is never undefined. It may be, or hold, a secret or an unknown.
pub fn evaluate(term: &Term, names: &dyn Bindings) -> Evaluated {
    let value = compute(term, names).map_err(|blocked| match blocked {
        Blocked::Error(error) if error.span.is_none() => error.at(&term.span).into(),
        other => other,
    })?;
    if value.is_undefined() {
        let why = if matches!(term.kind, TermKind::Read(_)) { ": its `let` was not reached" } else { "" };
        let error = Diagnostic::error(MISSING, format!("`{}` has no value{why}", term.span.text()));
        return Err(error.at(&term.span).help("guard it with `| default(…)` or `is defined`").into());
    }
    Ok(value)
}

/// Where no name has a value.
pub struct NoNames;

impl LazyMap for NoNames {
    fn keys(&self) -> Vec<String> {
        vec![]
    }

    fn get(&self, _: &str) -> Evaluated<Option<Value>> {
        Ok(None)
    }
}

impl Bindings for NoNames {
    fn read(&self, name: Ref) -> Evaluated {
        Ok(if name == Ref::Builtin(Builtin::Omit) { Omit.into() } else { Value::UNDEFINED })
    }

    fn scope(&self, caller_scope: &Arc<CallerScope>) -> TemplateScope {
        TemplateScope { names: Arc::new(Self), directory: caller_scope.directory.clone() }
    }

    fn function(&self, _: usize) -> Option<&dyn Function> {
        None
    }
}

/// The value of a term that needs nothing of a run.
pub fn constant_value(term: &Term) -> Result<Value, String> {
    let mut calls = false;
    term.walk(&mut |part| calls |= matches!(part.kind, TermKind::Call(_)));
    match (term.reads().is_empty() && !term.is_impure() && !calls).then(|| evaluate(term, &NoNames)) {
        Some(Ok(value)) => Ok(value),
        Some(Err(Blocked::Error(error))) => Err(error.to_string()),
        _ => Err("it must be written out, with no name, lookup or chance in it".into()),
    }
}

/// `None` if a dry run cannot tell.
pub fn truth(value: &Value, span: &Span) -> Evaluated<Option<bool>> {
    match Secret::opened(value) {
        plain if Unknown::is(plain) => Ok(None),
        plain if plain.kind() == minijinja::value::ValueKind::Bool => Ok(Some(plain.is_true())),
        plain => Err(not_a_condition(value::describe(plain), span).into()),
    }
}

pub fn not_a_condition(found: &str, span: &Span) -> Diagnostic {
    let help = if span.text().contains("{{") {
        "write the condition without quotes and `{{ }}`"
    } else {
        "compare it, as in `x != \"\"` or `x | length > 0`, or convert it with `| bool`"
    };
    Diagnostic::error("condition", format!("a condition must be a boolean, but this is {found}"))
        .at(span)
        .help(help)
}

/// A value as it appears inside a string.
pub fn interpolated(value: &Value) -> Result<String, String> {
    if Omit::is(value) {
        return Err("`omit` leaves out a whole argument, and cannot be part of a string".into());
    }
    Ok(value.to_string())
}

fn compute(term: &Term, names: &dyn Bindings) -> Evaluated {
    let value = |term| evaluate(term, names);
    let values =
        |terms: &[Term]| terms.iter().map(|term| evaluate(term, names)).collect::<Evaluated<Vec<_>>>();
    match &term.kind {
        TermKind::Literal(literal) => Ok(literal.clone()),
        TermKind::Read(name) => names.read(*name),
        TermKind::Text(pieces) => {
            derive(&values(pieces)?, |pieces| data::concatenate(pieces.iter().map(data::text), ""))
        }
        TermKind::List(items) => {
            data::gather(values(items)?.into_iter().filter(|item| !Omit::is(item)).map(Ok)).map_err(failure)
        }
        TermKind::Map(entries) => map(entries, names),
        TermKind::Comprehension(whole) => iteration::comprehension(whole, term, names),
        TermKind::Call(call) => names
            .function(call.routine)
            .map_or(Ok(Value::UNDEFINED), |function| function.apply(call, term, names)),
        TermKind::Member(subject, key) => member(&value(subject)?, &value(key)?, &subject.span, &term.span),
        TermKind::Slice(parts) => derive(&values(&**parts)?, operators::slice),
        TermKind::Function(name, arguments, caller_scope) => {
            let scope = names.scope(caller_scope);
            call(arguments, names, |arguments| jinja::call_function(name, arguments, &scope))
        }
        TermKind::Method(name, arguments) => call(arguments, names, |arguments| match arguments {
            [receiver, rest @ ..] => jinja::call_method(receiver, name, rest).map_err(failure),
            [] => Ok(Value::UNDEFINED),
        }),
        TermKind::Filter(name, arguments) => filter(name, arguments, names),
        TermKind::Test(name, arguments) => match (name.as_str(), arguments.positional.first()) {
            ("defined" | "undefined", Some(subject)) => Ok(match guarded(subject, names)? {
                Some(found) if Unknown::is(&found) => found,
                found => Value::from(found.is_some() == (name == "defined")),
            }),
            _ => call(arguments, names, |arguments| {
                jinja::perform_test(name, arguments).map(Value::from).map_err(failure)
            }),
        },
        TermKind::Convert(conversion, operand) => conversion.apply(operand, names),
        TermKind::Not(operand) => derive(&[value(operand)?], |operand| Ok((!operand[0].is_true()).into())),
        TermKind::Negate(operand) => derive(&[value(operand)?], |operand| operators::negate(&operand[0])),
        TermKind::And(left, right) => short_circuit(value(left)?, false, || value(right)),
        TermKind::Or(left, right) => short_circuit(value(left)?, true, || value(right)),
        TermKind::Arithmetic(left, operator, right) => derive(&[value(left)?, value(right)?], |pair| {
            data::bounded(operators::arithmetic(&pair[0], *operator, &pair[1])?)
        }),
        TermKind::Compare(first, chain) => compare(&value(first)?, chain, names),
        TermKind::Conditional { condition, then, otherwise } => {
            let decider = value(condition)?;
            match truth(&decider, &condition.span)? {
                Some(taken) => Ok(secret_if(&decider, value(if taken { then } else { otherwise })?)),
                None => Ok(Unknown.into()),
            }
        }
    }
}

/// Computes from opened operands; the result is secret or unknown if one of them was.
pub(super) fn derive(
    operands: &[Value],
    operation: impl FnOnce(&[Value]) -> Result<Value, String>,
) -> Evaluated {
    let (output, observed) = observe(|| operation(&operands.iter().map(open).collect::<Vec<_>>()));
    observed.conclude(output.map_err(failure))
}

fn call(
    arguments: &Arguments,
    names: &dyn Bindings,
    callee: impl FnOnce(&[Value]) -> Evaluated,
) -> Evaluated {
    let positional =
        arguments.positional.iter().map(|term| evaluate(term, names)).collect::<Evaluated<Vec<_>>>()?;
    call_with(&positional, arguments, names, callee)
}

/// For positional arguments that have been evaluated.
fn call_with(
    positional: &[Value],
    arguments: &Arguments,
    names: &dyn Bindings,
    callee: impl FnOnce(&[Value]) -> Evaluated,
) -> Evaluated {
    let named = arguments.named.iter().map(|(name, term)| Ok((name.as_str(), evaluate(term, names)?)));
    let named = named.collect::<Evaluated<Vec<_>>>()?;
    let (opened, operands) = observe(|| {
        let mut opened: Vec<Value> = positional.iter().map(open).collect();
        if !named.is_empty() {
            opened.push(named.iter().map(|(name, value)| (*name, open(value))).collect::<Kwargs>().into());
        }
        opened
    });
    // A lookup must not run on a stand-in for its argument.
    if operands.unknown {
        return Ok(Unknown.into());
    }
    let (output, mut observed) = observe(|| callee(&opened));
    observed.secret |= operands.secret;
    observed.conclude(output)
}

fn filter(name: &str, arguments: &Arguments, names: &dyn Bindings) -> Evaluated {
    let apply = |arguments: &[Value]| jinja::apply_filter(name, arguments).map_err(failure);
    if let [Term { kind: TermKind::Filter(inner, mapped), .. }, rest @ ..] = arguments.positional.as_slice()
        && jinja::short_name(inner) == "map"
        && rest
            .first()
            .and_then(Term::as_literal)
            .is_some_and(|first| jinja::takes_missing_items(name, first))
    {
        let items = call(mapped, names, |arguments| jinja::map_keeping_missing(arguments).map_err(failure));
        let positional = std::iter::once(items).chain(rest.iter().map(|term| evaluate(term, names)));
        return call_with(&positional.collect::<Evaluated<Vec<_>>>()?, arguments, names, apply);
    }
    let ("default" | "d", [subject, rest @ ..]) = (name, arguments.positional.as_slice()) else {
        return call(arguments, names, apply);
    };
    let argument = |index: usize, keyword: &str| {
        let named = || arguments.named.iter().find(|(name, _)| name == keyword).map(|(_, term)| term);
        rest.get(index).or_else(named).map(|term| evaluate(term, names)).transpose()
    };
    let fallback = || Ok(argument(0, "default_value")?.unwrap_or_else(|| "".into()));
    let Some(found) = guarded(subject, names)? else { return fallback() };
    let Some(flag) = argument(1, "boolean")? else { return Ok(found) };
    let drops_false = Secret::opened(&flag).is_true();
    Ok(secret_if(&flag, if drops_false { short_circuit(found, true, fallback)? } else { found }))
}

fn guarded(subject: &Term, names: &dyn Bindings) -> Evaluated<Option<Value>> {
    match unexplained(|| evaluate(subject, names)) {
        Err(Blocked::Error(error)) if error.code == MISSING => Ok(None),
        other => other.map(Some),
    }
}

/// `and` and `or`: the left side if its truth is `decisive`, or else the right.
fn short_circuit(left: Value, decisive: bool, right: impl FnOnce() -> Evaluated) -> Evaluated {
    if Unknown::is(&left) || Secret::opened(&left).is_true() == decisive {
        return Ok(left);
    }
    Ok(secret_if(&left, right()?))
}

fn secret_if(decider: &Value, value: Value) -> Value {
    if Secret::of(decider).is_some() { Secret::wrap(value) } else { value }
}

fn compare(left: &Value, chain: &[(Comparison, Term)], names: &dyn Bindings) -> Evaluated {
    let [(comparison, right), rest @ ..] = chain else { return Ok(true.into()) };
    let right = evaluate(right, names)?;
    let holds = derive(&[left.clone(), right.clone()], |pair| {
        operators::holds(&pair[0], *comparison, &pair[1]).map(Value::from)
    })?;
    short_circuit(holds, false, || compare(&right, rest, names))
}

fn map(entries: &[(Term, Term)], names: &dyn Bindings) -> Evaluated {
    let entries = entries.iter().map(|(key, item)| Ok((evaluate(key, names)?, evaluate(item, names)?)));
    map_of(entries.collect::<Evaluated<_>>()?)
}

pub(super) fn map_of(entries: Vec<(Value, Value)>) -> Evaluated {
    let (keys, items): (Vec<_>, Vec<_>) = entries.into_iter().filter(|(_, item)| !Omit::is(item)).unzip();
    // Items stay wrapped one by one, so that one secret does not hide its neighbours.
    derive(&keys, |keys| data::bounded(Value::from_pairs(keys.iter().cloned().zip(items))))
}
