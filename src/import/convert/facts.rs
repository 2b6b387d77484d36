//! `set_fact`.

use super::Converter;
use super::names::{Home, Level, Origin};
use super::task::{heading, registered};
use crate::graph::Place;
use crate::import::action::Action;
use crate::import::jinja::{self, Converted, Expression, Holds, Names};
use crate::import::output::{Statement, is_identifier, wrap};
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::value::yaml::Node;

type Facts = Vec<(String, Expression)>;

impl Converter<'_> {
    pub fn set_fact(&mut self, task: &Keywords, action: &Action) -> Converted<Vec<String>> {
        refuse_verdicts(&task.only(|word| word != "register"), "set_fact")?;
        let result = registered(task)?;
        self.inherit(task)?;
        self.bind_vars(task, Level::Task, Home::Step)?;
        let mut conditions = self.conditions(task);
        let repetition = self.enter_loop(task, &mut conditions, result.is_some())?;
        let condition = self.condition(&conditions)?;
        let mut facts = Facts::new();
        let lets = self.with_own_lets(condition.is_some(), |this| {
            facts = this.facts(action)?;
            Ok(Statement::default())
        })?;
        let names: Vec<_> = facts.iter().map(|(name, _)| name.clone()).collect();
        self.variables.facts.extend(names.iter().cloned());
        if result.is_some() && condition.is_some() {
            return Err(refusal(
                "`register` on a `set_fact` that has a condition has no counterpart",
                &task.node,
            ));
        }
        let delegate = self
            .context
            .inherited
            .get("delegate_to")
            .filter(|_| self.is_set("delegate_facts").unwrap_or(true));
        let is_once = self.is_set("run_once")?;
        let mut lines = if let Some(delegate) = delegate {
            let call = self.facts_for_another(&delegate, task.site(), facts)?;
            Statement { head: call, ..lets }
                .with(self.tags(task))
                .under(condition.as_ref(), is_once && repetition.is_none())
                .lines(None)
        } else if is_once && repetition.is_none() {
            self.facts_for_all(task, lets.before, condition.as_ref(), facts)
        } else {
            if is_once {
                self.differs("each host works this out for itself");
            }
            self.own_facts(task, action, lets.before, condition.as_ref(), facts)
        };
        let value = result.map(|_| self.facts_as_result(names)).transpose()?;
        if let Some(repetition) = repetition {
            lines.extend(
                value.map(|value| {
                    format!("yield {} | combine({})", wrap(&value, 10), repetition.item_as_map())
                }),
            );
            let statement = self.leave_loop(repetition, lines, false);
            lines = self.register(task, result, statement, Holds::Passes(Holds::Map.into()));
        } else if let Some(value) = value {
            lines.extend(self.register(task, result, Statement::new(wrap(&value, 20)), Holds::Map));
        }
        Ok([heading(task), lines].concat())
    }

    fn facts_as_result(&mut self, names: Vec<String>) -> Converted<String> {
        let values: Facts = names
            .into_iter()
            .map(|name| Ok((name.clone(), self.variable(&name, false)?)))
            .collect::<Converted<_>>()?;
        Ok(format!("{{ansible_facts: {}, changed: false, failed: false, skipped: false}}", as_map(&values)))
    }

    fn facts(&mut self, action: &Action) -> Converted<Facts> {
        let mut facts = Facts::new();
        for (name, value) in &action.arguments {
            if name == "cacheable" {
                self.differs("the value lasts for this run only");
            } else if is_identifier(name) {
                facts.push((name.clone(), jinja::value(value, self)?));
            } else {
                return Err(refusal(
                    format!("`{name}` cannot be a variable's name, which must be known before the run"),
                    value,
                ));
            }
        }
        match &action.free_form {
            Some(text) => Err(refusal("`set_fact` takes names and values", text)),
            None => Ok(facts),
        }
    }

    fn own_facts(
        &mut self,
        task: &Keywords,
        action: &Action,
        mut lines: Vec<String>,
        condition: Option<&Expression>,
        facts: Facts,
    ) -> Vec<String> {
        let (site, tags, secret) = (task.site(), self.tags(task), self.secrecy());
        // All the values are worked out before any is stored.
        let mut reach =
            action.arguments.iter().skip(1).map(|(_, value)| self.variables.reach_of(&jinja::reads(value)));
        let is_tangled =
            facts.len() > 1 && reach.any(|reach| facts.iter().any(|(name, _)| reach.names.contains(name)));
        let is_looped = super::loops::loop_of(task).is_some();
        let is_simple = lines.is_empty() && facts.len() == 1;
        let origin = if condition.is_some() { Origin::Doubtful } else { Origin::Fact };
        let mut sets = Vec::new();
        for (name, value) in facts {
            let (holds, mut text) = (value.holds.clone(), wrap(&value.to_string(), name.len() + 9));
            let is_stored = condition.is_some() || is_looped || self.lessons.is_stored(site, &name);
            let mut local = None;
            if !is_stored || is_tangled {
                let bound = self.local(&if is_stored { format!("new_{name}") } else { name.clone() });
                lines.extend(Statement::new(text).with(secret.clone()).lines(Some(&bound)));
                local = (!is_stored).then(|| bound.clone());
                text = bound;
            }
            self.assign(site, &name, origin, local, holds);
            if is_stored {
                sets.push(
                    Statement::new(format!("set {name} = {text}")).with(tags.clone()).with(secret.clone()),
                );
            }
        }
        let own_condition = condition.filter(|_| is_simple);
        lines.extend(sets.into_iter().flat_map(|set| set.under(own_condition, false).lines(None)));
        match condition {
            Some(condition) if !is_simple => Statement::branch(condition, &lines).lines(None),
            _ => lines,
        }
    }

    /// Under `run_once`, the first host works the values out and every host gets them.
    fn facts_for_all(
        &mut self,
        task: &Keywords,
        mut body: Vec<String>,
        condition: Option<&Expression>,
        facts: Facts,
    ) -> Vec<String> {
        let shared = self.local("shared");
        let (tags, secret) = (self.tags(task), self.secrecy());
        body.push(format!("yield {}", wrap(&as_map(&facts).to_string(), 10)));
        let block = condition
            .map_or_else(|| Statement::block("do", &body), |condition| Statement::branch(condition, &body));
        let mut lines = block.under(None, true).with(tags.clone()).lines(Some(&shared));
        for (name, value) in facts {
            let is_there = condition.map(|_| format!("when {shared}.{name} is defined"));
            self.assign(
                task.site(),
                &name,
                if condition.is_some() { Origin::Doubtful } else { Origin::Fact },
                None,
                value.holds,
            );
            lines.extend(
                Statement::new(format!("set {name} = {shared}.{name}"))
                    .with(is_there)
                    .with(tags.clone())
                    .with(secret.clone())
                    .lines(None),
            );
        }
        lines
    }

    fn facts_for_another(&mut self, delegate: &Node, site: Place, facts: Facts) -> Converted<String> {
        self.differs("the other host gets these as inventory variables, which its own `set` outranks");
        let call = format!("add_host({}, vars={})", jinja::value(delegate, self)?, as_map(&facts));
        for (name, value) in facts {
            self.assign(site, &name, Origin::Doubtful, None, value.holds);
        }
        Ok(wrap(&call, 4))
    }
}

pub fn as_map(facts: &[(String, Expression)]) -> Expression {
    Expression::map(facts.iter().map(|(name, value)| (Expression::string(name), value.clone())).collect())
}

/// These become no step, so there is no result to keep or judge.
pub fn refuse_verdicts(task: &Keywords, module: &str) -> Converted<()> {
    let is_idle =
        |keyword: &&str| task.get(keyword).is_none_or(|value| yaml::literal_flag(value) == Some(false));
    match ["register", "until", "changed_when", "failed_when", "async"]
        .into_iter()
        .find(|keyword| !is_idle(keyword))
    {
        Some(keyword) => Err(refusal(format!("`{keyword}` on `{module}` has no counterpart"), &task.node)),
        None => Ok(()),
    }
}
