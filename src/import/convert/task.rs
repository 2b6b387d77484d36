//! A list of tasks, and what kind each one is.

use super::keywords::is_keyword;
use super::names::Origin;
use super::{Converter, Summary};
use crate::diag::Diagnostic;
use crate::import::action::Action;
use crate::import::jinja::{Converted, Holds};
use crate::import::output::{Statement, is_identifier};
use crate::import::project::comment;
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::value::yaml::{Kind, Node};

pub const BLOCK_PARTS: [&str; 3] = ["block", "rescue", "always"];

impl Converter<'_> {
    pub fn tasks(&mut self, list: Option<&Node>) -> Converted<Vec<String>> {
        let tasks = list.map(|list| yaml::items(list, "tasks")).transpose()?.unwrap_or_default();
        Ok(tasks.iter().filter(|task| !task.is_null()).map(|task| self.task(task)).collect())
    }

    pub fn task(&mut self, node: &Node) -> String {
        self.entry(node, |this| {
            let task = Keywords::of(node, "a task")?;
            if is_block(&task) {
                return this.block(&task);
            }
            let action = action_of(&task)?;
            let lines = match action.module.as_str() {
                module if let Some(map) = action.spread.as_ref().filter(|_| is_no_step(module)) => {
                    return Err(refusal(format!("the arguments of `{module}` must be written out"), map));
                }
                "include" | "include_tasks" | "import_tasks" => this.include_tasks(&task, &action)?,
                "include_role" | "import_role" => this.include_role(&task, &action)?,
                "include_vars" => this.include_vars(&task, &action)?,
                "set_fact" => this.set_fact(&task, &action)?,
                "meta" => this.meta(&task, &action)?,
                _ => this.step(&task, &action)?,
            };
            this.summary.count(&node.span, true);
            Ok(lines)
        })
    }

    /// The mark still binds what the task would have, so that it causes no errors beside its own.
    pub fn marked_task(&mut self, node: &Node, error: &Diagnostic) -> String {
        count_as_marked(node, &mut self.summary);
        let mark = self.mark(node, error);
        let Ok(task) = Keywords::of(node, "a task") else { return mark };
        let action = action_of(&task).ok();
        if let Some(action) = action.as_ref().filter(|action| action.module == "set_fact") {
            for (name, _) in &action.arguments {
                self.assign(task.site(), name, Origin::Doubtful, None, Holds::Unknown);
            }
        }
        let holds = action.and_then(|action| action.schema()).map(Holds::Result).unwrap_or_default();
        let holds = if super::loops::loop_of(&task).is_some() { Holds::Passes(holds.into()) } else { holds };
        let name = registered(&task).ok().flatten();
        self.register(&task, name, Statement::new(mark), holds).join("\n")
    }
}

fn is_no_step(module: &str) -> bool {
    module.starts_with("include") || module.starts_with("import_") || matches!(module, "set_fact" | "meta")
}

pub fn is_block(task: &Keywords) -> bool {
    task.entries.iter().any(|(key, _)| BLOCK_PARTS.contains(&key.text()))
}

pub fn action_of(task: &Keywords) -> Converted<Action> {
    let rest = task.only(|word| !is_keyword(word));
    if rest.entries.is_empty() {
        return Err(refusal("this task names no module", &task.node));
    }
    Action::parse(&rest.entries)
}

pub fn registered(task: &Keywords) -> Converted<Option<&str>> {
    match task.get("register") {
        Some(name) if !is_identifier(name.text()) => Err(refusal("`register` takes a variable's name", name)),
        name => Ok(name.map(Node::text)),
    }
}

/// The name of what has no step to carry it as a label.
pub fn heading(keywords: &Keywords) -> Vec<String> {
    keywords.get("name").map(|name| comment(name.text())).into_iter().collect()
}

/// A marked block or play takes all of its tasks with it.
fn count_as_marked(node: &Node, summary: &mut Summary) {
    let Kind::Map(entries) = &node.kind else { return summary.count(&node.span, false) };
    let holds_tasks =
        |key: &Node| BLOCK_PARTS.contains(&key.text()) || super::play::TASK_LISTS.contains(&key.text());
    let inner: Vec<_> = entries
        .iter()
        .filter(|(key, _)| holds_tasks(key))
        .flat_map(|(_, list)| yaml::one_or_many(list))
        .collect();
    if inner.is_empty() {
        summary.count(&node.span, false);
    }
    for task in &inner {
        count_as_marked(task, summary);
    }
}
