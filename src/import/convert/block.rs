//! Blocks, and the keywords around imported tasks and roles, which Ansible applies to each task inside.

use super::Converter;
use super::keywords::is_keyword;
use super::names::{Home, Level, Time};
use super::task::{BLOCK_PARTS, heading};
use crate::import::jinja::{self, Converted, Expression, Holds};
use crate::import::output::{Statement, block, paragraphs};
use crate::import::project::yaml::{Keywords, refusal};

const FOR_TASKS_ONLY: [&str; 8] =
    ["async", "changed_when", "delay", "failed_when", "loop", "register", "retries", "until"];

/// What a region holds.
pub enum Inner {
    /// It can take modifiers as it is.
    One(String),
    Many(Vec<String>),
}

impl Inner {
    pub fn of_calls(mut calls: Vec<String>) -> Self {
        let is_call = |line: &String| {
            line.ends_with(')')
                && !line.starts_with('#')
                && !line.contains(" when ")
                && line.split_once('(').is_some_and(|(callee, _)| !callee.contains([' ', '\n']))
        };
        if calls.len() == 1 && is_call(&calls[0]) { Self::One(calls.remove(0)) } else { Self::Many(calls) }
    }
}

impl Converter<'_> {
    pub fn block(&mut self, keywords: &Keywords) -> Converted<Vec<String>> {
        let is_foreign = |word: &str| {
            !BLOCK_PARTS.contains(&word)
                && (!is_keyword(word) || FOR_TASKS_ONLY.contains(&word) || word.starts_with("with_"))
        };
        if let Some((key, _)) = keywords.entries.iter().find(|(key, _)| is_foreign(key.text())) {
            return Err(refusal(format!("a block cannot have `{}`", key.text()), key));
        }
        self.bind_vars(keywords, Level::Task, Home::Scope)?;
        let lines = self.region(keywords, |this| {
            if keywords.first_of(&BLOCK_PARTS[1..]).is_none() {
                return this.tasks(keywords.get("block")).map(Inner::Many);
            }
            this.guarded(keywords).map(Inner::One)
        })?;
        Ok([heading(keywords), lines].concat())
    }

    fn guarded(&mut self, keywords: &Keywords) -> Converted<String> {
        let start = self.variables.tick();
        self.variables.open_block();
        let mut text = block("do", &self.tasks(keywords.get("block"))?);
        let failed = self.failed_results(start);
        self.variables.interrupt_since(start);
        if let Some(tasks) = keywords.get("rescue") {
            let (extent, was_conditional) = (self.variables.extent(), self.context.inherited.is_conditional);
            self.context.inherited.is_conditional = true;
            self.variables.open_block();
            self.variables.bind_local("ansible_failed_result", Expression::name("error.result", Holds::Map));
            let name = (Expression::string("name"), Expression::name("error.step", Holds::Text));
            self.variables.bind_local("ansible_failed_task", Expression::map(vec![name]));
            text += &block(" rescue", &[failed, self.tasks(Some(tasks))?].concat());
            self.variables.return_to(extent);
            self.context.inherited.is_conditional = was_conditional;
        }
        if let Some(tasks) = keywords.get("always") {
            self.variables.open_block();
            text += &block(" always", &self.tasks(Some(tasks))?);
            self.variables.close();
        }
        self.variables.close();
        Ok(text)
    }

    /// Puts the keywords' condition and modifiers around what `inside` converts.
    pub fn region(
        &mut self,
        keywords: &Keywords,
        inside: impl FnOnce(&mut Self) -> Converted<Inner>,
    ) -> Converted<Vec<String>> {
        let mut conditions = keywords.list("when");
        self.context.inherited.is_conditional |= !conditions.is_empty();
        if self.lessons.retested.contains(&keywords.site()) {
            self.context.inherited.conditions.append(&mut conditions);
        }
        let reads: Vec<_> = conditions.iter().flat_map(jinja::condition_reads).collect();
        let tested = self.variables.reach_of(&reads).names;
        let condition = self.condition(&conditions)?;
        self.inherit(keywords)?;
        let modifiers = self.surroundings(keywords)?;
        let start = self.variables.tick();
        self.variables.open(start, condition.is_some() || !modifiers.is_empty());
        let inner = inside(self)?;
        let lets = self.variables.close();
        if tested.iter().any(|name| self.variables.is_assigned_since(name, start)) {
            self.lessons.retested.insert(keywords.site());
        }
        let inner = match inner {
            inner if lets.is_empty() => inner,
            Inner::One(statement) => Inner::Many([lets, vec![statement]].concat()),
            Inner::Many(statements) => Inner::Many([lets, statements].concat()),
        };
        Ok(self.enclosed(inner, condition.as_ref(), modifiers, start))
    }

    fn enclosed(
        &self,
        inner: Inner,
        condition: Option<&Expression>,
        modifiers: Vec<String>,
        start: Time,
    ) -> Vec<String> {
        let skipped = condition.map(|_| self.skipped_results(start)).unwrap_or_default();
        // `env` and `become` must not be evaluated when the condition is false.
        let (outer, modifiers): (Vec<_>, Vec<_>) = modifiers.into_iter().partition(|modifier| {
            condition.is_some()
                && matches!(inner, Inner::Many(_))
                && (modifier.starts_with("tags ")
                    || modifier.starts_with("become \"") && !modifier.contains("{{"))
        });
        let body = match inner {
            Inner::Many(statements) if statements.iter().all(String::is_empty) => return vec![],
            Inner::Many(statements) if modifiers.is_empty() => statements,
            Inner::Many(statements) => Statement::block("do", &statements).with(modifiers).lines(None),
            Inner::One(call) if skipped.is_empty() && !call.starts_with("do {") => {
                return Statement::new(call).with(modifiers).under(condition, false).lines(None);
            }
            Inner::One(statement) => Statement::new(statement).with(modifiers).lines(None),
        };
        let Some(condition) = condition else { return vec![paragraphs(&body)] };
        let mut statement = Statement::branch(condition, &body);
        if !skipped.is_empty() {
            statement.head += &block(" else", &skipped);
        }
        statement.with(outer).lines(None)
    }
}
