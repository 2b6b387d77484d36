//! `loop`, `with_*` and `loop_control`.

use super::Converter;
use super::names::Time;
use crate::graph::Place;
use crate::import::jinja::{self, Converted, Expression, Holds};
use crate::import::output::{Statement, is_identifier, wrap};
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::value::yaml::{Kind, Node};

const CONTROLS: [&str; 6] = ["loop_var", "index_var", "label", "pause", "extended", "extended_allitems"];

pub struct Repetition {
    site: Place,
    start: Time,
    opening: String,
    /// What each pass starts with.
    preamble: Vec<String>,
    /// The item's name in the YAML, and in the loop.
    item: (String, String),
    /// The conditions that are the same for every item.
    condition: Option<Expression>,
}

impl Repetition {
    pub fn item_as_map(&self) -> String {
        format!("{{{}: {}}}", self.item.0, self.item.1)
    }
}

/// The keyword and its value.
pub fn loop_of(task: &Keywords) -> Option<(&str, &Node)> {
    let found = task.entries.iter().find(|(key, _)| key.text() == "loop" || key.text().starts_with("with_"));
    found.map(|(key, items)| (key.text(), items))
}

fn control(task: &Keywords) -> Converted<Keywords> {
    let Some(control) = task.get("loop_control") else { return Ok(Keywords::none_at(&task.node)) };
    let control = Keywords::of(control, "`loop_control`")?;
    match control.entries.iter().find(|(key, _)| !CONTROLS.contains(&key.text())) {
        Some((key, _)) => Err(refusal(format!("`{}` in `loop_control` has no counterpart", key.text()), key)),
        None => Ok(control),
    }
}

pub fn item_name(task: &Keywords) -> Converted<String> {
    match control(task)?.get("loop_var") {
        Some(name) if !is_identifier(name.text()) => Err(refusal("`loop_var` takes a variable's name", name)),
        name => Ok(name.map_or("item", Node::text).to_owned()),
    }
}

impl Converter<'_> {
    /// Takes those conditions that can stand outside the loop. If `keeps_passes`, a skipped item must still give a result.
    pub fn enter_loop(
        &mut self,
        task: &Keywords,
        conditions: &mut Vec<Node>,
        keeps_passes: bool,
    ) -> Converted<Option<Repetition>> {
        let Some((keyword, written)) = loop_of(task) else { return Ok(None) };
        let (site, control, name) = (task.site(), control(task)?, item_name(task)?);
        let index = control.get("index_var").map(Node::text);
        let assigned = self
            .lessons
            .structure
            .assigned_in
            .get(&site)
            .into_iter()
            .flatten()
            .map(|(_, name)| name.as_str());
        let varying: Vec<&str> = assigned.chain([name.as_str()]).chain(index).collect();
        let is_steady = |condition: &&Node| {
            let reach = self.variables.reach_of(&jinja::condition_reads(condition));
            !condition.text().contains("ansible_loop")
                && !varying.iter().any(|name| reach.names.contains(*name))
        };
        let steady = conditions.iter().take_while(is_steady).count();
        let outside: Vec<Node> = conditions.drain(..if keeps_passes { 0 } else { steady }).collect();
        let condition = self.condition(&outside)?;
        let mut items = match keyword.strip_prefix("with_") {
            Some(lookup) => jinja::lookup(lookup, written, self)?,
            None => jinja::value(written, self)?,
        };
        let holds = items.holds.item();
        // Ansible does not mind an undefined list if the task is skipped anyway.
        if keeps_passes && steady > 0 && yaml::is_templated(written) {
            items = items.filter("default", vec![Expression::list(vec![])]);
        }
        self.variables.open_block();
        self.foresee(site);
        self.context.inherited.is_conditional = true;
        self.context.items = matches!(written.kind, Kind::List(_)).then(|| written.clone());
        let local = self.local(&name);
        self.variables.bind_local(&name, Expression::name(&local, holds));
        let mut preamble = Vec::new();
        let is_extended = control.flag("extended") == Some(true);
        let counters = [
            (index, "loop.index0", Holds::Number),
            (is_extended.then_some("ansible_loop"), "loop", Holds::Map),
        ];
        for (name, value, holds) in counters {
            let Some(name) = name else { continue };
            let local = self.local(name);
            preamble.push(format!("let {local} = {value}"));
            self.variables.bind_local(name, Expression::name(local, holds));
        }
        if let Some(pause) = control.get("pause") {
            preamble.push(format!("pause({}) when not loop.first", self.seconds(pause)?));
        }
        let opening = format!("for {local} in {}", wrap(&items.to_string(), local.len() + 10));
        Ok(Some(Repetition {
            site,
            start: self.variables.tick(),
            opening,
            preamble,
            item: (name, local),
            condition,
        }))
    }

    pub fn leave_loop(&mut self, repetition: Repetition, body: Vec<String>, is_once: bool) -> Statement {
        let Repetition { site, start, opening, mut preamble, condition, .. } = repetition;
        self.remember(site, start);
        preamble.extend(self.variables.close());
        preamble.extend(body);
        let statement = Statement::block(&opening, &preamble);
        match condition {
            Some(condition) => Statement::branch(&condition, &statement.lines(None)).under(None, is_once),
            None => statement.under(None, is_once),
        }
    }
}
