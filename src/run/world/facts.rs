//! Each host's facts, as far as they have been gathered.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{View, World};
use crate::expr::Evaluated;
use crate::value::{self, Blocked, StepResult, UNMOCKED_FIELD, Value};

/// The module whose result the facts are.
pub const GATHERER: &str = "setup";

impl World {
    fn facts(&self, host: &str) -> Option<Value> {
        self.state().facts.get(host).cloned()
    }

    pub fn has_facts(&self, host: &str) -> bool {
        self.state().facts.contains_key(host)
    }

    /// Any host's variables may have been made from them.
    pub fn forget_facts(&self, host: &str) {
        let mut state = self.state();
        if state.facts.remove(host).is_some() {
            state.resolved.clear();
        }
    }

    /// As in Ansible, each interface is also a fact of its own name.
    pub fn store_facts(&self, host: &Arc<str>, facts: &Value) {
        let interfaces = facts.get_attr("by_interface").ok().and_then(|all| value::entries(&all));
        let mut all = IndexMap::new();
        let gathered = interfaces.into_iter().chain(value::entries(facts)).flatten();
        all.extend(gathered.map(|(name, fact)| (name.to_string(), fact)));
        let mut state = self.state();
        all.extend(state.added_facts.get(host).cloned().unwrap_or_default());
        let whole = match all
            .shift_remove(UNMOCKED_FIELD)
            .or(StepResult::of(facts).and_then(|it| Some(it.unmocked?.into())))
        {
            Some(id) => StepResult { fields: all, unmocked: id.as_usize(), ..StepResult::default() }.into(),
            None => Value::from_pairs(all),
        };
        state.facts.insert(Arc::clone(host), whole);
    }

    pub(super) fn added_fact(&self, host: &str, name: &str) -> Option<Value> {
        self.state().added_facts.get(host)?.get(name).cloned()
    }

    /// It outlasts [`Self::forget_facts`].
    pub fn add_fact(&self, host: &Arc<str>, name: String, fact: Value) {
        self.state().added_facts.entry(Arc::clone(host)).or_default().insert(name, fact);
        self.state().resolved.clear();
        if let Some(facts) = self.facts(host) {
            self.store_facts(host, &facts);
        }
    }
}

impl View {
    pub(super) fn facts(&self) -> Evaluated {
        self.world.facts(&self.host).ok_or_else(|| Blocked::Facts(Arc::clone(&self.host)))
    }

    pub(super) fn fact(&self, name: &str) -> Evaluated<Option<Value>> {
        Ok(self.facts()?.get_attr(name).ok().filter(|fact| !fact.is_undefined()))
    }
}
