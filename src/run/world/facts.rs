//! Each host's facts, as far as they have been gathered.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{View, World};
use crate::expr::Evaluated;
use crate::value::{self, Blocked, Lazy, LazyMap, Value};

/// The module whose result the facts are.
pub const GATHERER: &str = "setup";

/// The one fact that a journal does not keep. Replayed facts have `none` for it, until it is read.
pub const ENVIRONMENT: &str = "env";

impl World {
    fn facts(&self, host: &str) -> Option<Value> {
        self.state().facts.get(host).cloned()
    }

    pub fn has_facts(&self, host: &str) -> bool {
        self.state().facts.contains_key(host)
    }

    pub fn lacks_environment(&self, host: &str) -> bool {
        self.facts(host).is_some_and(|facts| facts.get_attr(ENVIRONMENT).is_ok_and(|fact| fact.is_none()))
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
        state.facts.insert(Arc::clone(host), Value::from_pairs(all));
    }

    pub fn store_environment(&self, host: &Arc<str>, environment: Value) {
        if let Some(facts) = self.facts(host).as_ref().and_then(value::entries) {
            let whole = Value::from_pairs(facts.into_iter().chain([(ENVIRONMENT.into(), environment)]));
            self.state().facts.insert(Arc::clone(host), whole);
        }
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
        let facts = self.world.facts(&self.host).ok_or_else(|| self.ungathered())?;
        let is_partial = self.world.lacks_environment(&self.host);
        Ok(if is_partial { Lazy::value(Replayed { facts, view: self.clone() }) } else { facts })
    }

    pub(super) fn fact(&self, name: &str) -> Evaluated<Option<Value>> {
        let is_at_hand = name != ENVIRONMENT || !self.world.lacks_environment(&self.host);
        let facts = self.world.facts(&self.host).filter(|_| is_at_hand).ok_or_else(|| self.ungathered())?;
        Ok(field(&facts, name))
    }

    fn ungathered(&self) -> Blocked {
        Blocked::Facts(Arc::clone(&self.host))
    }
}

/// Facts from a journal, which need their host only if the environment is read.
struct Replayed {
    facts: Value,
    view: View,
}

impl LazyMap for Replayed {
    fn keys(&self) -> Vec<String> {
        self.facts.try_iter().into_iter().flatten().map(|name| name.to_string()).collect()
    }

    fn get(&self, key: &str) -> Evaluated<Option<Value>> {
        if key == ENVIRONMENT { self.view.fact(key) } else { Ok(field(&self.facts, key)) }
    }
}

fn field(facts: &Value, name: &str) -> Option<Value> {
    facts.get_attr(name).ok().filter(|fact| !fact.is_undefined())
}
