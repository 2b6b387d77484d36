//! The helpers that lowered templates call. Most take the number of a site, for their errors.

use std::sync::LazyLock;

use minijinja::value::{Rest, ValueOrKwargs};
use minijinja::{Environment, Error, ErrorKind, State};

use super::cache::{self, Origin};
use super::context::{Context, Failure};
use super::lower_statement::Form;
use super::operator::{ARITHMETIC, COMPARISONS};
use super::uncharged::uncharged;
use super::{budget, repeaters};
use crate::diag::{Source, Span, did_you_mean};
use crate::expr::jinja::data::{self, Outcome};
use crate::expr::jinja::{self, failure, methods};
use crate::expr::{member, operators};
use crate::value::{self, Blocked, Value, open};

/// Roughly, instructions; 64 bytes of text count as one.
pub const FUEL: u64 = 20_000_000;

/// A template may well have a variable called `namespace`.
pub const NAMESPACE: &str = "__namespace";

type Helped = Result<Value, Error>;
type Arguments = Rest<ValueOrKwargs>;

/// Takes the subject and then its arguments, none of them missing.
type Operation = fn(&[Value]) -> Outcome;

const OPERATIONS: [(&str, Operation); 10] = [
    ("__map_keeping_missing", jinja::map_keeping_missing),
    ("__slice", operators::slice),
    ("__not", |operands| Ok((!operands[0].is_true()).into())),
    ("__negate", |operands| operators::negate(&operands[0])),
    ("__arithmetic", arithmetic),
    ("__compare", compare),
    ("__bounded", |operands| data::bounded(operands[0].clone())),
    ("__settle", |operands| data::settle(&operands[0])),
    ("__thaw", |operands| jinja::mutable::to_mutable(&operands[0])),
    ("__iterable", |operands| data::iterate(&operands[0]).map(Value::from)),
];

pub static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::empty();
    environment.set_debug(false);
    environment.set_fuel(Some(FUEL));
    environment.set_loader(|key| Ok(cache::get(key).map(|template| template.code.clone())));
    environment.set_formatter(|out, _, value| {
        let text = printed(&need(value.clone())?).map_err(|why| Failure(failure(why)))?;
        budget::print(&text).map_err(|why| Failure(failure(why)))?;
        Ok(out.write_str(&text)?)
    });
    environment.set_unknown_method_callback(|_, receiver, name, arguments| {
        // On this kind of error minijinja goes on to look for a macro of that name.
        methods::find_method(receiver, name).map_err(|why| Error::new(ErrorKind::UnknownMethod, why))?;
        Ok(jinja::call_method(receiver, name, arguments).map_err(|why| Failure(failure(why)))?)
    });
    environment.add_function(NAMESPACE, minijinja::functions::namespace);
    environment.add_function("joiner", repeaters::joiner);
    environment.add_function("cycler", repeaters::cycler);
    for (name, operation) in OPERATIONS {
        environment.add_filter(name, move |state: &State, subject: Value, site: usize, rest: Arguments| {
            operate(state, site, &operands(subject, rest), |operands| operation(operands).map_err(failure))
        });
    }
    environment.add_filter("__need", need);
    environment.add_filter("__present", |items: Vec<Value>| {
        items.into_iter().filter(|item| Failure::of(item).is_none()).collect::<Value>()
    });
    environment.add_filter("__keep", keep);
    environment.add_filter("__read", read);
    environment.add_filter("__member", read_member);
    environment.add_filter("__filter", filter);
    environment.add_filter("__test", test);
    environment.add_filter("__method", method);
    environment.add_filter("__function", function);
    environment.add_filter("__locate", locate);
    environment
});

/// As in Ansible, `none` prints as nothing.
pub fn printed(value: &Value) -> Outcome<String> {
    if value.is_none() { Ok(String::new()) } else { data::text(value) }
}

fn span(state: &State, site: usize) -> Span {
    cache::get(state.name()).map_or_else(|| Source::new("", "").span(0..0), |template| template.site(site))
}

fn operands(subject: Value, rest: Arguments) -> Vec<Value> {
    std::iter::once(subject).chain(rest.into_values()).collect()
}

fn first_missing(operands: &[Value]) -> Option<Value> {
    let keywords =
        operands.last().filter(|last| last.is_kwargs()).and_then(value::entries).unwrap_or_default();
    operands
        .iter()
        .chain(keywords.iter().map(|(_, value)| value))
        .find(|value| Failure::of(value).is_some())
        .cloned()
}

fn operate(
    state: &State,
    site: usize,
    operands: &[Value],
    operation: impl FnOnce(&[Value]) -> Result<Value, Blocked>,
) -> Helped {
    if let Some(missing) = first_missing(operands) {
        return Ok(missing);
    }
    let result = budget::check_time().map_err(failure).and_then(|()| operation(operands));
    conclude(state, site, result)
}

fn conclude(state: &State, site: usize, result: Result<Value, Blocked>) -> Helped {
    let failure = match result {
        Ok(value) if value.is_undefined() => {
            let span = span(state, site);
            return Ok(Failure::missing(format!("`{}` has no value", span.text()), &span, None));
        }
        Ok(value) => return Ok(value),
        Err(Blocked::Error(error)) if error.span.is_none() => Failure(error.at(&span(state, site)).into()),
        Err(blocked) => Failure(blocked),
    };
    if failure.is_missing() { Ok(failure.into()) } else { Err(failure.into()) }
}

fn need(value: Value) -> Helped {
    Failure::of(&value).cloned().map_or(Ok(value), |failure| Err(failure.into()))
}

fn keep(state: &State, value: Value, is_printed: bool) -> Helped {
    let value = need(value)?;
    let context = Context::of(state)?;
    let mut printed = context.printed();
    // Of a file it only matters whether it printed nothing, one value or more.
    if context.root.form != Form::File || printed.len() < 2 {
        printed.push(value.clone());
    }
    Ok(if is_printed { value } else { "".into() })
}

fn read(state: &State, value: Value, site: usize, name: &str) -> Helped {
    if value.is_undefined() {
        let guess = did_you_mean(name, Context::of(state)?.scope.names.keys());
        let help =
            guess.or_else(|| Some("define it, or guard it with `| default(…)` or `is defined`".into()));
        return Ok(Failure::missing(format!("`{name}` is undefined"), &span(state, site), help));
    }
    conclude(
        state,
        site,
        Failure::of(&value).cloned().map_or(Ok(uncharged(value)), |Failure(blocked)| Err(blocked)),
    )
}

fn read_member(state: &State, subject: Value, site: usize, key: Value) -> Helped {
    operate(state, site, &[subject, key], |pair| {
        let found =
            member::member(&pair[0], &pair[1], &span(state, site.saturating_sub(1)), &span(state, site))?;
        // What anything else holds was opened with it.
        Ok(uncharged(if value::Lazy::of(&pair[0]).is_some() { open(&found) } else { found }))
    })
}

fn operator<T: Copy>(all: &[T], index: &Value) -> Outcome<T> {
    index.as_usize().and_then(|index| all.get(index).copied()).ok_or("there is no such operator".into())
}

fn arithmetic(operands: &[Value]) -> Outcome {
    let [left, index, right] = operands else { return Err("an operator takes two operands".into()) };
    data::bounded(operators::arithmetic(left, operator(&ARITHMETIC, index)?, right)?)
}

/// Operands alternate with operators.
fn compare(chain: &[Value]) -> Outcome {
    for link in chain.windows(3).step_by(2) {
        if !operators::holds(&link[0], operator(&COMPARISONS, &link[1])?, &link[2])? {
            return Ok(false.into());
        }
    }
    Ok(true.into())
}

fn undefined_if_missing(subject: Value) -> Value {
    if Failure::of(&subject).is_some() { Value::UNDEFINED } else { subject }
}

fn filter(state: &State, subject: Value, site: usize, name: &str, rest: Arguments) -> Helped {
    let apply = |operands: &[Value]| match jinja::filters::FILTERS
        .get(name)
        .map_or_else(|| ansible_scope(state), |_| None)
    {
        Some(scope) => jinja::lookups::call_plugin("filter", name, operands, &scope),
        None => jinja::apply_filter(name, operands).map_err(failure),
    };
    // These may not need an operand that is missing, or pass it on as their result.
    match jinja::short_name(name) {
        "default" | "d" => conclude(state, site, apply(&operands(undefined_if_missing(subject), rest))),
        "ternary" if Failure::of(&subject).is_none() => {
            conclude(state, site, apply(&operands(subject, rest)))
        }
        "mandatory" if rest.is_empty() => need(subject),
        "mandatory" => operate(state, site, &operands(undefined_if_missing(subject), rest), apply),
        _ => operate(state, site, &operands(subject, rest), apply),
    }
}

/// Ansible's `version` test is loose unless it is told otherwise.
fn loosely(operands: &[Value]) -> Vec<Value> {
    let mut operands = operands.to_vec();
    let given =
        operands.pop_if(|last| last.is_kwargs()).as_ref().and_then(value::entries).unwrap_or_default();
    let default = (operands.len() < 5).then(|| ("version_type".to_owned(), "loose".into()));
    let named = default.into_iter().chain(given.into_iter().map(|(name, value)| (name.to_string(), value)));
    operands.push(named.collect::<minijinja::value::Kwargs>().into());
    operands
}

fn test(state: &State, subject: Value, site: usize, name: &str, rest: Arguments) -> Helped {
    let subject =
        if matches!(name, "defined" | "undefined") { undefined_if_missing(subject) } else { subject };
    operate(state, site, &operands(subject, rest), |operands| {
        let is_known = jinja::predicates::TESTS.get(name).is_some();
        let compares_versions = jinja::short_name(name).starts_with("version");
        let passes = match (!is_known || compares_versions).then(|| ansible_scope(state)).flatten() {
            Some(scope) if !is_known => return jinja::lookups::call_plugin("test", name, operands, &scope),
            Some(_) => jinja::perform_test(name, &loosely(operands)),
            None => jinja::perform_test(name, operands),
        };
        passes.map(Value::from).map_err(failure)
    })
}

fn ansible_scope(state: &State) -> Option<jinja::TemplateScope> {
    Context::of(state).ok().map(|context| context.scope.clone()).filter(jinja::TemplateScope::is_ansible)
}

fn method(state: &mut State, receiver: &Value, _site: usize, name: &str, rest: Arguments) -> Helped {
    let arguments = rest.into_values();
    // A macro may take a missing argument, and so may `get`, as a default that it does not need.
    let needs_all = name != "get" && methods::find_method(receiver, name).is_ok();
    match first_missing(if needs_all {
        &arguments
    } else {
        arguments.get(..usize::from(name == "get")).unwrap_or_default()
    }) {
        _ if Failure::of(receiver).is_some() => Ok(receiver.clone()),
        Some(missing) => Ok(missing),
        None => receiver.call_method(state, name, &arguments),
    }
}

fn function(state: &State, _: Value, site: usize, name: &str, rest: Arguments) -> Helped {
    let context = Context::of(state)?;
    operate(state, site, &rest.into_values(), |arguments| {
        jinja::call_function(name, arguments, &context.scope)
    })
}

/// Gives the key of the first of `names` that is beside this template, the outermost one, or the caller.
fn locate(state: &State, names: &Value, site: usize, is_optional: bool) -> Helped {
    let context = Context::of(state)?;
    let here = cache::get(state.name());
    let beside = here.iter().chain([&context.root]).filter_map(|template| match &template.origin {
        Origin::File { directory, .. } => Some(directory),
        Origin::Inline => None,
    });
    let directories: Vec<_> = beside.chain([&context.scope.directory]).collect();
    let names: Vec<_> = data::one_or_many(names).iter().map(Value::to_string).collect();
    let mut places =
        names.iter().flat_map(|name| directories.iter().map(move |directory| (*directory, name)));
    // Loading what is nowhere makes the error.
    let first = places.clone().next().filter(|_| !is_optional);
    match places.find(|(directory, name)| directory.exists(name)).or(first) {
        Some((directory, name)) => conclude(
            state,
            site,
            cache::load(directory, name, context.root.spacing().clone())
                .map(|template| template.key().into())
                .map_err(Blocked::from),
        ),
        None => Ok("".into()),
    }
}
