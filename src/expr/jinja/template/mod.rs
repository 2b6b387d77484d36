//! Jinja templates, with Ansible's settings.
//!
//! None of minijinja's modes for undefined values is both strict and chainable, and its comparisons
//! never fail. So a template is parsed and then *lowered*: written out again with each read, operator
//! and filter as a call of a helper in [`runtime`], which does what the playbook evaluator does.
//! minijinja runs the statements: loops, macros, blocks and includes.

mod budget;
mod cache;
mod context;
mod lower_expression;
mod lower_statement;
mod operator;
mod outline;
mod outline_term;
mod parse;
mod repeaters;
mod runtime;
mod spacing;
#[cfg(test)]
mod tests;
mod uncharged;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::error::Error as _;
use std::sync::Arc;

use minijinja::machinery::ast::Stmt;
use minijinja::{Error, ErrorKind};

pub use self::budget::off_the_clock;
use self::cache::{Lowered, Origin};
use self::context::{Context, Failure};
use self::lower_statement::Form;
pub use self::outline::{Binding, Outline, Part, outline};
pub use self::parse::range;
use self::runtime::ENVIRONMENT;
pub use self::spacing::Spacing;
use super::{TemplateScope, data, failure};
use crate::diag::{Diagnostic, Privacy};
use crate::expr::evaluate::MISSING;
use crate::value::{Blocked, Value, observe, vault};

const CODE: &str = "template";

/// Renderings under way at once, through lookups or variables that use other variables.
const MAX_NESTING: usize = 100;

/// Enough for the deepest template that the limits allow, unoptimised. Untouched pages cost nothing.
const STACK_BYTES: usize = 32 << 20;

thread_local! {
    static NESTING: Cell<usize> = const { Cell::new(0) };
}

/// A string, made secret or unknown by what the template read.
pub fn render_file(path: &str, spacing: &Spacing, scope: &TemplateScope) -> Result<Value, Blocked> {
    let rendered = guarded(|| {
        let (origin, text) = cache::read(&scope.directory, path, spacing.clone())?;
        if spacing.is_plain(&text) {
            let converted = spacing.newline.map(|end| spacing::with_line_feeds(&text).replace('\n', end));
            return Ok(converted.unwrap_or(text).into());
        }
        let template = cache::lower(origin, &text)?;
        let (mut output, printed) = render(Arc::clone(&template), scope)?;
        let is_text = match printed.as_slice() {
            [] => !output.is_empty(),
            [value] => !is_all(value, &output),
            _ => true,
        };
        // As in Ansible, no line end follows nothing, or a lone number, list or the like.
        if is_text {
            template.restore_ending(&mut output);
        }
        Ok(output.into())
    });
    rendered.map_err(|blocked| match blocked {
        // A `default` after the call must not hide a mistake inside the file.
        Blocked::Error(mut error) if error.code == MISSING => {
            error.code = CODE;
            error.into()
        }
        other => other,
    })
}

/// Inventory text. If all it gives is one expression's value, that keeps its type.
pub fn render_inline(text: &str, scope: &TemplateScope) -> Result<Value, Blocked> {
    if Spacing::default().is_plain(text) {
        return Ok(text.into());
    }
    guarded(|| {
        let template = cache::lower(Origin::Inline, text)?;
        let (mut output, mut printed) = render(Arc::clone(&template), scope)?;
        // `{{ list.append(x) }}` and the like print nothing.
        if printed.len() > 1 {
            printed.retain(|value| !value.is_none());
        }
        match printed.as_slice() {
            [value] if template.form == Form::Lone && (value.as_str().is_none() || !text.ends_with('\n')) => {
                return data::settle(value).map_err(failure);
            }
            [value] if template.form == Form::Lone => output = value.to_string(),
            [value] if is_all(value, output.strip_suffix('\n').unwrap_or(&output)) => {
                return data::settle(value).map_err(failure);
            }
            [] if output.is_empty() => return Ok(output.into()),
            _ => {}
        }
        template.restore_ending(&mut output);
        Ok(output.into())
    })
}

/// Whether the output is just this value, which is no string.
fn is_all(value: &Value, output: &str) -> bool {
    value.as_str().is_none() && runtime::printed(value).is_ok_and(|text| text == output)
}

/// The caller's names that a template may read. `None` if it is invalid or encrypted, or can reach others, as by an include.
pub fn mentioned_names(template_text: &str) -> Option<BTreeSet<String>> {
    if vault::is_encrypted(template_text.as_bytes()) {
        return None;
    }
    with_stack(|| {
        let template =
            cache::lower(Origin::Inline, template_text).ok().filter(|template| !template.reads_any_name)?;
        let names = ENVIRONMENT.get_template(&template.key()).ok()?.undeclared_variables(false);
        Some(names.into_iter().filter(|name| name != runtime::NAMESPACE).collect())
    })
}

/// A template's statements, and the offset in its text from which their places count.
pub fn parse_template(text: &str) -> Result<(Stmt<'_>, usize), Diagnostic> {
    let mut spacing = Spacing::default();
    spacing.keeps_last_newline = true;
    with_stack(|| parse::parse("template", text, Privacy::Code, &spacing))
        .map(|(text, tree)| (tree, text.start))
}

fn with_stack<T>(compute: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES, 2 * STACK_BYTES, compute)
}

fn guarded(compute: impl FnOnce() -> Result<Value, Blocked>) -> Result<Value, Blocked> {
    let nesting = NESTING.get();
    if nesting >= MAX_NESTING {
        return Err(failure(format!(
            "templates are nested more than {MAX_NESTING} deep; does one use itself?"
        )));
    }
    if nesting == 0 {
        budget::renew();
    }
    NESTING.set(nesting + 1);
    let (output, observed) = observe(|| with_stack(compute));
    NESTING.set(nesting);
    observed.conclude(output)
}

/// The output, and the values that were printed.
fn render(template: Arc<Lowered>, scope: &TemplateScope) -> Result<(String, Vec<Value>), Blocked> {
    let compiled = ENVIRONMENT.get_template(&template.key());
    let context = Arc::new(Context::new(scope.clone(), template));
    let output = compiled.and_then(|compiled| compiled.render(Value::from_dyn_object(Arc::clone(&context))));
    let printed = std::mem::take(&mut *context.printed());
    Ok((output.map_err(|error| explain(&error))?, printed))
}

fn explain(error: &Error) -> Blocked {
    if let Some(inner) = error.source().and_then(|source| source.downcast_ref()) {
        return explain(inner);
    }
    let mut diagnostic = match error.source().and_then(|source| source.downcast_ref()) {
        Some(Failure(Blocked::Error(diagnostic))) => diagnostic.clone(),
        Some(Failure(need)) => return need.clone(),
        None => Diagnostic::error(CODE, message(error)),
    };
    if diagnostic.span.is_none() {
        let offset = error.range().map_or(0, |range| range.start);
        diagnostic.span = error.name().and_then(cache::get).map(|template| template.span_at(offset));
    }
    diagnostic.into()
}

fn message(error: &Error) -> String {
    match error.kind() {
        ErrorKind::OutOfFuel => format!("the template ran past the limit of {} steps", runtime::FUEL),
        kind => error.detail().map_or_else(|| kind.to_string(), str::to_owned),
    }
}
