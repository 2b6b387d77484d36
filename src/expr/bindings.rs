//! What the evaluator asks of its caller: the values of names, and the bodies of functions.

use std::rc::Rc;
use std::sync::Arc;

use super::budget::Budget;
use super::caller_scope::CallerScope;
use super::error::Evaluated;
use super::jinja::{NoNames, TemplateScope};
use super::name::{Builtin, Ref};
use super::term::{Call, Term};
use crate::value::{Omit, Value};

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

/// A `fn`. The graph has its statements.
pub trait Function {
    /// `term` is the whole call.
    fn apply(&self, call: &Call, term: &Term, caller: &dyn Bindings) -> Evaluated;
}

impl Bindings for NoNames {
    fn read(&self, name: Ref) -> Evaluated {
        Ok(if name == Ref::Builtin(Builtin::Omit) { Omit.into() } else { Value::UNDEFINED })
    }

    fn scope(&self, caller_scope: &Arc<CallerScope>) -> TemplateScope {
        TemplateScope::new(Arc::new(Self), caller_scope.directory.clone())
    }

    fn function(&self, _: usize) -> Option<&dyn Function> {
        None
    }
}
