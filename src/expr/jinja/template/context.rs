//! What one rendering knows, and how a failed read travels through minijinja.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use minijinja::value::{Object, ObjectRepr};
use minijinja::{Error, ErrorKind, State};

use super::cache::Lowered;
use crate::diag::{Diagnostic, Span};
use crate::expr::evaluate::MISSING;
use crate::expr::jinja::TemplateScope;
use crate::expr::jinja::mutable::to_mutable;
use crate::value::{Blocked, Value, open};

const OWN_NAME: &str = "__context";

pub struct Context {
    pub scope: TemplateScope,
    /// The template that was asked for, not one that it includes.
    pub root: Arc<Lowered>,
    printed: Mutex<Vec<Value>>,
    /// Opening a value walks all of it, which is too slow for each pass of a loop.
    opened: Mutex<HashMap<String, Option<Value>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Context {
    pub fn new(scope: TemplateScope, root: Arc<Lowered>) -> Self {
        Self { scope, root, printed: Mutex::default(), opened: Mutex::default() }
    }

    pub fn of(state: &State) -> Result<Arc<Self>, Error> {
        let context = state.lookup(OWN_NAME).and_then(|context| context.downcast_object());
        context.ok_or_else(|| {
            Error::new(ErrorKind::InvalidOperation, format!("the name `{OWN_NAME}` is reserved"))
        })
    }

    /// The values of the `{{ }}`s so far.
    pub fn printed(&self) -> MutexGuard<'_, Vec<Value>> {
        lock(&self.printed)
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(OWN_NAME)
    }
}

impl Object for Context {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let name = key.as_str()?;
        if name == OWN_NAME {
            return Some(Value::from_dyn_object(Arc::clone(self)));
        }
        let read = || match self.scope.names.get(name) {
            Ok(Some(found)) if self.root.thaws => {
                Some(open(&found)).map(|plain| to_mutable(&plain).unwrap_or(plain))
            }
            Ok(found) => found.as_ref().map(open),
            Err(blocked) => Some(Failure(blocked).into()),
        };
        lock(&self.opened).entry(name.to_owned()).or_insert_with(read).clone()
    }
}

/// Stands for a value that could not be had. If it is merely missing, it flows on through reads,
/// operators and filters until `default` or `is defined` meets it, or something needs the value.
#[derive(Debug, Clone)]
pub struct Failure(pub Blocked);

impl Failure {
    pub fn missing(message: String, span: &Span, help: Option<String>) -> Value {
        Self(Diagnostic::error(MISSING, message).at(span).maybe_help(help).into()).into()
    }

    pub fn of(value: &Value) -> Option<&Self> {
        value.downcast_object_ref()
    }

    pub fn is_missing(&self) -> bool {
        matches!(&self.0, Blocked::Error(error) if error.code == MISSING)
    }
}

impl Object for Failure {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }
}

impl From<Failure> for Value {
    fn from(failure: Failure) -> Self {
        Self::from_object(failure)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::from(ErrorKind::InvalidOperation).with_source(failure)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

impl std::error::Error for Failure {}
