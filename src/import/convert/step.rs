//! A task that calls a module.

use super::Converter;
use super::names::{Home, Level, Origin};
use super::task::registered;
use crate::import::action::Action;
use crate::import::jinja::{self, Converted, Expression, Holds, Names};
use crate::import::output::{Statement, wrap};
use crate::import::project::yaml::{self, Keywords};

/// Nothing is left undone when a loop of these stops early.
const INERT: [&str; 5] = ["add_host", "assert", "debug", "fail", "stat"];

impl Converter<'_> {
    pub fn step(&mut self, task: &Keywords, action: &Action) -> Converted<Vec<String>> {
        self.inherit(task)?;
        self.bind_vars(task, Level::Task, Home::Step)?;
        let (name, is_once) = (registered(task)?, self.is_set("run_once")?);
        if is_once && self.play.is_serial {
            self.differs("it runs once in the play, not once in each batch");
        }
        let mut conditions = self.conditions(task);
        let repetition = self.enter_loop(task, &mut conditions, name.is_some())?;
        let condition = self.condition(&conditions)?;
        let mut holds = Holds::Unknown;
        let statement = self.with_own_lets(condition.is_some(), |this| {
            let call;
            (call, holds) = this.call(action)?;
            Ok(Statement::new(wrap(&call, 4)).with(this.modifiers(task, action, &holds)?))
        })?;
        let Some(repetition) = repetition else {
            return Ok(self.register(task, name, statement.under(condition.as_ref(), is_once), holds));
        };
        let ignores = self
            .context
            .inherited
            .get("ignore_errors")
            .is_some_and(|flag| yaml::literal_flag(&flag) == Some(true));
        let goes_on = ignores || task.flag("failed_when") == Some(false);
        if !goes_on && !INERT.contains(&action.module.as_str()) {
            self.differs("the loop stops at its first failure");
        }
        let statement = statement.under(condition.as_ref(), false);
        let body = if name.is_some() {
            let result = self.local("pass");
            let mut body = statement.lines(Some(&result));
            body.push(format!("yield {result} | combine({})", repetition.item_as_map()));
            body
        } else {
            statement.lines(None)
        };
        let statement = self.leave_loop(repetition, body, is_once);
        Ok(self.register(task, name, statement, Holds::Passes(holds.into())))
    }

    /// The task's variables become `let`s just before it. Under a condition, they will be inside its braces.
    pub fn with_own_lets(
        &mut self,
        has_condition: bool,
        convert: impl FnOnce(&mut Self) -> Converted<Statement>,
    ) -> Converted<Statement> {
        let scope = self.variables.tick();
        self.variables.open(scope, has_condition);
        self.variables.step = Some(scope);
        let mut statement = convert(self)?;
        self.variables.step = None;
        statement.before.splice(..0, self.variables.close());
        Ok(statement)
    }

    pub fn register(
        &mut self,
        task: &Keywords,
        name: Option<&str>,
        statement: Statement,
        holds: Holds,
    ) -> Vec<String> {
        let Some(name) = name else { return statement.lines(None) };
        let local = self.local(name);
        let is_stored = self.assign(task.site(), name, Origin::Register, Some(local.clone()), holds);
        // Its own verdict reads it as `result`.
        let is_judged = task.first_of(&["until", "changed_when", "failed_when"]).is_some();
        let is_named = is_stored || !is_judged || self.lessons.read_results.contains(&task.site());
        let mut lines = statement.lines(is_named.then_some(&local));
        lines.extend(is_stored.then(|| format!("set {name} = {local}")));
        lines
    }

    fn call(&mut self, action: &Action) -> Converted<(String, Holds)> {
        if action.module == "async_status" {
            let job = self.job(action)?;
            return Ok((format!("await({job})"), job.holds));
        }
        Ok((action.call(self)?, action.schema().map(Holds::Result).unwrap_or_default()))
    }

    fn job(&mut self, action: &Action) -> Converted<Expression> {
        let reads = action.argument("jid").map(jinja::reads).unwrap_or_default();
        let is_status = action.argument("mode").is_none_or(|mode| mode.text() == "status");
        match reads.as_slice() {
            [job] if is_status && job.fields == ["ansible_job_id"] => {
                self.differs("it waits for the job, however long that takes");
                self.variable(&job.name, false)
            }
            _ => Err(jinja::unsupported(
                "`async_status` converts only as a wait for `{{ NAME.ansible_job_id }}`",
            )
            .at(&action.span)),
        }
    }
}
