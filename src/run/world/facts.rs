//! Each host's facts, as far as they have been gathered.

use std::sync::Arc;

use rollplay_agent::modules::SLOW_FACTS;

use super::{View, World};
use crate::expr::Evaluated;
use crate::value::{self, Blocked, Lazy, LazyMap, StepResult, UNMOCKED_FIELD, Value};

/// The module whose result the facts are.
pub const GATHERER: &str = "setup";

impl World {
    fn facts(&self, host: &str) -> Option<Value> {
        self.state().facts.get(host).cloned()
    }

    pub fn has_facts(&self, host: &str) -> bool {
        self.state().facts.contains_key(host)
    }

    pub fn has_slow_facts(&self, host: &str) -> bool {
        self.state().slow_facts.contains_key(host)
    }

    pub fn store_slow_facts(&self, host: &Arc<str>, slow: Value) {
        self.state().slow_facts.insert(Arc::clone(host), slow);
        if let Some(facts) = self.facts(host) {
            self.store_facts(host, &facts);
        }
    }

    /// Any host's variables may have been made from them.
    pub fn forget_facts(&self, host: &str) {
        let mut state = self.state();
        state.slow_facts.remove(host);
        if state.facts.remove(host).is_some() {
            state.resolved.clear();
        }
    }

    /// As in Ansible, each interface is also a fact of its own name.
    pub fn store_facts(&self, host: &Arc<str>, facts: &Value) {
        let interfaces = facts.get_attr("by_interface").ok().and_then(|all| value::entries(&all));
        let mut all = value::ResultFields::default();
        // Through `entries`, each boolean that no mock gave would count as read, and be explored both ways.
        let mocked = StepResult::of(facts)
            .map(|it| it.fields.iter().map(|(name, fact)| (name.into(), fact.clone())).collect());
        let gathered = interfaces.into_iter().chain(mocked.or_else(|| value::entries(facts))).flatten();
        let mut state = self.state();
        let slow = state.slow_facts.get(host).and_then(value::entries).unwrap_or_default();
        all.extend(gathered.chain(slow).map(|(name, fact)| (name.to_string(), fact)));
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
        let facts = self.world.facts(&self.host).ok_or_else(|| Blocked::Facts(Arc::clone(&self.host)))?;
        if self.world.has_slow_facts(&self.host) {
            return Ok(facts);
        }
        Ok(Lazy::value(QuickFacts { facts, view: self.clone() }))
    }

    pub(super) fn fact(&self, name: &str) -> Evaluated<Option<Value>> {
        let facts = self.facts()?;
        Lazy::of(&facts).map_or_else(|| Ok(entry(&facts, name)), |lazy| lazy.0.get(name))
    }
}

fn entry(facts: &Value, name: &str) -> Option<Value> {
    facts.get_attr(name).ok().filter(|fact| !fact.is_undefined())
}

/// The facts while the slow ones are missing. To read one of those, or all facts, has them gathered.
struct QuickFacts {
    facts: Value,
    view: View,
}

impl QuickFacts {
    fn slow(&self) -> Evaluated {
        let slow = self.view.world.state().slow_facts.get(&self.view.host).cloned();
        slow.ok_or_else(|| Blocked::SlowFacts(Arc::clone(&self.view.host)))
    }

    fn keys_and(&self, slow: impl Fn(&str) -> bool) -> Vec<String> {
        let quick = self.facts.try_iter().into_iter().flatten().map(|name| name.to_string());
        let slow = SLOW_FACTS.into_iter().filter(|name| entry(&self.facts, name).is_none() && slow(name));
        quick.chain(slow.map(String::from)).collect()
    }
}

impl LazyMap for QuickFacts {
    fn keys(&self) -> Vec<String> {
        self.keys_and(|_| true)
    }

    fn exact_keys(&self) -> Evaluated<Vec<String>> {
        let slow = self.slow()?;
        Ok(self.keys_and(|name| entry(&slow, name).is_some()))
    }

    fn get(&self, name: &str) -> Evaluated<Option<Value>> {
        match entry(&self.facts, name) {
            None if SLOW_FACTS.contains(&name) => Ok(entry(&self.slow()?, name)),
            found => Ok(found),
        }
    }
}
