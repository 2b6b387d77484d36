//! The minijinja environment: filters, tests, functions and template files.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use minijinja::{AutoEscape, Environment, UndefinedBehavior};

use super::Folder;
use crate::diag::Diagnostic;
use crate::value::{Blocked, Lazy, LazyMap, Value, observe};

/// The caller's names, and where its relative paths start.
#[derive(Clone)]
pub struct Scope {
    pub names: Arc<dyn LazyMap>,
    pub folder: Folder,
}

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.add_filter("raw", |value: Value| value);
    environment
});

pub fn filter_names() -> Vec<&'static str> {
    "default d length int lower upper list map join string selectattr select first last trim sort min max raw"
        .split(' ')
        .collect()
}

pub fn test_names() -> Vec<&'static str> {
    "defined undefined none string number mapping equalto in".split(' ').collect()
}

pub fn function_names() -> Vec<&'static str> {
    vec!["range", "dict"]
}

pub fn is_impure(function_or_filter: &str) -> bool {
    matches!(function_or_filter, "lookup" | "query" | "now" | "random")
}

pub fn apply_filter(name: &str, args: &[Value]) -> Result<Value, String> {
    ENVIRONMENT.empty_state().apply_filter(name, args).map_err(|error| error.to_string())
}

pub fn perform_test(name: &str, args: &[Value]) -> Result<bool, String> {
    ENVIRONMENT.empty_state().perform_test(name, args).map_err(|error| error.to_string())
}

pub fn call_method(receiver: &Value, name: &str, args: &[Value]) -> Result<Value, String> {
    receiver.call_method(&mut ENVIRONMENT.empty_state(), name, args).map_err(|error| error.to_string())
}

pub fn call_function(name: &str, args: &[Value], _scope: &Scope) -> Result<Value, Blocked> {
    let mut state = ENVIRONMENT.empty_state();
    state.lookup(name).unwrap_or_default().call(&mut state, args).map_err(failure)
}

pub fn render_file(path: &str, scope: &Scope) -> Result<Value, Blocked> {
    render_inline(&String::from_utf8(scope.folder.read(path).map_err(failure)?).map_err(failure)?, scope)
}

pub fn render_inline(text: &str, scope: &Scope) -> Result<Value, Blocked> {
    let names = Value::from_object(Lazy(Arc::clone(&scope.names)));
    let (output, observed) = observe(|| ENVIRONMENT.render_str(text, names));
    observed.conclude(output.map(Value::from).map_err(failure))
}

pub fn mentioned_names(template_text: &str) -> Option<BTreeSet<String>> {
    Some(ENVIRONMENT.template_from_str(template_text).ok()?.undeclared_variables(false).into_iter().collect())
}

/// A moment that prints as ISO 8601.
pub fn timestamp(moment: jiff::Zoned) -> Value {
    jiff::Timestamp::from(moment).to_string().into()
}

fn failure(error: impl std::fmt::Display) -> Blocked {
    Diagnostic::error("template", error.to_string()).into()
}
