//! A task's keywords as the modifiers of its step.

use super::Converter;
use super::keywords::listed;
use super::task::registered;
use crate::import::action::Action;
use crate::import::jinja::{self, Converted, Expression, Holds};
use crate::import::output::wrap;
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::value::yaml::Node;

impl Converter<'_> {
    /// All but `when` and `once`. `holds` is the step's result.
    pub fn modifiers(&mut self, task: &Keywords, action: &Action, holds: &Holds) -> Converted<Vec<String>> {
        let mut all: Vec<String> =
            self.step_label(task).map(|label| format!("as {label}")).into_iter().collect();
        all.extend(self.target(action.is_local)?.map(|target| format!("on {target}")));
        all.extend(self.surroundings(task)?);
        let step = self.variables.step.take();
        let extent = self.variables.extent();
        if let Some(name) = registered(task)? {
            self.variables.bind_local(name, Expression::name("result", holds.clone()));
        }
        self.variables.is_judging = true;
        let verdicts = self.verdicts(task, action.module == "async_status");
        self.variables.is_judging = false;
        self.variables.return_to(extent);
        self.variables.step = step;
        all.extend(verdicts?);
        all.extend(self.time_limits(task)?);
        if let Some(limit) = self.context.inherited.get("throttle").filter(|limit| limit.text() != "0") {
            all.push(format!("throttle {}", self.count(&limit)?));
        }
        all.extend(self.dry_run(task)?);
        if let Some(topics) = self.context.inherited.get("notify") {
            all.extend(listed("notify", &self.notify(&topics)?));
        }
        all.extend(self.secrecy());
        Ok(all)
    }

    fn target(&mut self, is_local: bool) -> Converted<Option<Expression>> {
        let controller = || Ok(Some(Expression::string("localhost")));
        let inherited = &self.context.inherited;
        match (inherited.get("connection"), inherited.get("delegate_to")) {
            _ if is_local => controller(),
            (Some(connection), _) if jinja::short_name(connection.text()) == "local" => controller(),
            (Some(connection), _)
                if !matches!(jinja::short_name(connection.text()), "ssh" | "smart" | "paramiko") =>
            {
                Err(refusal(format!("`connection: {}` has no counterpart", connection.text()), &connection))
            }
            (_, Some(target)) if matches!(target.text(), "127.0.0.1" | "::1") => controller(),
            (_, Some(target)) => {
                if self.is_set("delegate_facts")? {
                    self.differs(
                        "`delegate_facts` is left out: a host's facts are gathered when they are first read",
                    );
                }
                jinja::value(&target, self).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// `await` does the waiting that `async_status` needs `until` for.
    fn verdicts(&mut self, task: &Keywords, is_await: bool) -> Converted<Vec<String>> {
        let mut all = Vec::new();
        for keyword in ["until", "changed_when", "failed_when"].into_iter().skip(is_await.into()) {
            let verdict = self.condition(&task.list(keyword))?;
            all.extend(
                verdict.map(|verdict| format!("{keyword} {}", wrap(&verdict.to_string(), keyword.len() + 4))),
            );
        }
        if !is_await && task.first_of(&["until", "retries"]).is_some() {
            let place = usize::from(task.get("until").is_some()).min(all.len());
            let mut pace = Vec::new();
            if let Some(retries) = task.get("retries") {
                pace.push(format!("retries {}", self.count(retries)?));
            }
            if let Some(delay) = task.get("delay") {
                pace.push(format!("delay {}", self.seconds(delay)?));
            }
            all.splice(place..place, (!pace.is_empty()).then(|| pace.join(" ")));
        }
        let Some(ignores) = self.context.inherited.get("ignore_errors") else { return Ok(all) };
        if let Some(ignores) = yaml::literal_flag(&ignores) {
            all.extend(ignores.then(|| "ignore_errors".to_owned()));
            return Ok(all);
        }

        self.differs("`ignore_errors` was computed, so an ignored failure's result does not say `failed`");
        let own = all
            .iter()
            .position(|modifier| modifier.starts_with("failed_when "))
            .map(|place| all.remove(place));
        let fails = own
            .as_deref()
            .and_then(|own| own.strip_prefix("failed_when "))
            .map_or("result.failed".into(), |own| format!("({own})"));
        let counts = jinja::flag(&ignores, self)?.negated();
        all.push(format!("failed_when {}", Expression::name(fails, Holds::Bool).and(counts)));
        Ok(all)
    }

    fn time_limits(&mut self, task: &Keywords) -> Converted<Vec<String>> {
        let background = task.get("async").filter(|limit| limit.text() != "0");
        let limit = background
            .cloned()
            .or_else(|| self.context.inherited.get("timeout").filter(|limit| limit.text() != "0"));
        let mut all = Vec::new();
        if let Some(limit) = limit {
            all.push(format!("timeout {}", self.seconds(&limit)?));
        }
        if background.is_some() && task.get("poll").is_some_and(|poll| poll.text() == "0") {
            self.differs("the host waits for this job before it leaves the play, and its failure counts");
            all.push("async".into());
        }
        Ok(all)
    }

    fn dry_run(&mut self, task: &Keywords) -> Converted<Option<String>> {
        let always_runs = task.flag("always_run") == Some(true);
        let mode = self.context.inherited.get("check_mode");
        match mode.as_ref().map(yaml::literal_flag) {
            None if !always_runs => Ok(None),
            None | Some(Some(false)) if task.flag("changed_when") == Some(false) => {
                Ok(Some("readonly".into()))
            }
            None | Some(Some(false)) => {
                self.differs("a dry run does not run this step, unless it only reads; add `readonly` if it changes nothing");
                Ok(None)
            }
            Some(_) => Err(refusal("a single step cannot be a dry run", &task.node)),
        }
    }

    pub fn secrecy(&mut self) -> Option<String> {
        let hides = yaml::literal_flag(&self.context.inherited.get("no_log")?);
        if hides.is_none() {
            self.differs("`no_log` was computed; this is always secret");
        }
        (hides != Some(false)).then(|| "secret".into())
    }

    fn count(&mut self, node: &Node) -> Converted<Expression> {
        if let Ok(number) = node.text().trim().parse() {
            return Ok(Expression::integer(number));
        }
        let value = jinja::value(node, self)?;
        Ok(if matches!(value.holds, Holds::Number) { value } else { value.filter("int", vec![]) })
    }

    pub fn seconds(&mut self, node: &Node) -> Converted<String> {
        let text = node.text().trim();
        if text.parse::<f64>().is_ok()
            && text.split('.').all(|digits| digits.parse::<u32>().is_ok() && !digits.starts_with('+'))
        {
            return Ok(format!("{text}s"));
        }
        Ok(self.count(node)?.to_string())
    }
}
