//! The names that a `fn` or a comprehension binds while it is evaluated.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::bindings::{Bindings, Function};
use super::budget::Budget;
use super::caller_scope::{CallerScope, Names};
use super::error::Evaluated;
use super::jinja::TemplateScope;
use super::name::{Ref, Slot};
use super::term::Term;
use crate::diag::Span;
use crate::value::{LazyMap, Value};

pub struct Locals<'a> {
    outer: &'a dyn Bindings,
    values: BTreeMap<Slot, Value>,
    /// The outer slots belong to another routine.
    is_frame: bool,
    budget: Rc<Budget>,
}

impl<'a> Locals<'a> {
    /// For a comprehension, which sees the names around it.
    pub(super) fn inside(outer: &'a dyn Bindings, term: &Term) -> Self {
        let budget = outer.budget().unwrap_or_else(|| Budget::new(!term.is_impure()).into());
        Self { outer, values: BTreeMap::new(), is_frame: false, budget }
    }

    /// For a call of a `fn`.
    pub fn frame(caller: &'a dyn Bindings, call: &Term) -> Evaluated<Self> {
        let mut locals = Self { is_frame: true, ..Self::inside(caller, call) };
        locals.begin_pass([], &call.span)?;
        Ok(locals)
    }

    pub fn bind(&mut self, slot: Slot, value: Value) {
        self.values.insert(slot, value);
    }

    /// Binds a loop's names, and counts the pass against the budget.
    pub fn begin_pass(
        &mut self,
        names: impl IntoIterator<Item = (Slot, Value)>,
        span: &Span,
    ) -> Evaluated<()> {
        self.budget.count_pass(span)?;
        self.values.extend(names);
        Ok(())
    }
}

impl Bindings for Locals<'_> {
    fn read(&self, name: Ref) -> Evaluated {
        match name {
            Ref::Slot(slot) if let Some(value) = self.values.get(&slot) => Ok(value.clone()),
            Ref::Slot(_) if self.is_frame => Ok(Value::UNDEFINED),
            _ => self.outer.read(name),
        }
    }

    fn scope(&self, caller_scope: &Arc<CallerScope>) -> TemplateScope {
        if caller_scope.names.slots().next().is_none() {
            return self.outer.scope(caller_scope);
        }
        let mut scope = if self.is_frame {
            self.outer.scope(&caller_scope.without_slots().into())
        } else {
            self.outer.scope(caller_scope)
        };
        let (names, values) = (caller_scope.names.clone(), self.values.clone());
        scope.names = Arc::new(TemplateNames { names, values, outer: scope.names });
        scope
    }

    fn function(&self, routine: usize) -> Option<&dyn Function> {
        self.outer.function(routine)
    }

    fn assign(&self, host: Option<&Value>, name: &str, value: Value) -> Result<(), String> {
        self.outer.assign(host, name, value)
    }

    fn budget(&self) -> Option<Rc<Budget>> {
        Some(Rc::clone(&self.budget))
    }
}

struct TemplateNames {
    names: Names,
    values: BTreeMap<Slot, Value>,
    outer: Arc<dyn LazyMap>,
}

impl LazyMap for TemplateNames {
    fn keys(&self) -> Vec<String> {
        self.names.listed()
    }

    fn get(&self, key: &str) -> Evaluated<Option<Value>> {
        match self.names.get(key) {
            Some(Ref::Slot(slot)) if let Some(value) = self.values.get(&slot) => Ok(Some(value.clone())),
            _ => self.outer.get(key),
        }
    }
}
