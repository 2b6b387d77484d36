//! A list of tasks, and what kind each one is.

use super::keywords::{FOR_TASKS_ONLY, is_keyword};
use super::{Converter, Summary};
use crate::import::action::Action;
use crate::import::jinja::{Converted, Expression};
use crate::import::output::tree::{Block, Kind, Modifier, Statement};
use crate::import::project::comment;
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::syntax::Keyword;
use crate::value::yaml::Node;

pub const BLOCK_PARTS: [&str; 3] = ["block", "rescue", "always"];

impl Converter<'_> {
    pub fn tasks(&mut self, list: Option<&Node>) -> Converted<Block> {
        let tasks = list.map(|list| yaml::items(list, "tasks")).transpose()?.unwrap_or_default();
        Ok(tasks.iter().filter(|task| !task.is_null()).map(|task| self.task(task)).collect())
    }

    pub fn task(&mut self, node: &Node) -> Statement {
        self.entry(node, |this| {
            let task = Keywords::of(node, "a task")?;
            if is_block(&task) {
                return this.block(&task);
            }
            let action = action_of(&task)?;
            let statement = match action.module.as_str() {
                "include" | "include_tasks" | "import_tasks" => {
                    this.include_tasks(&task, &action)?.below(heading(&task))
                }
                "include_role" | "import_role" => this.include_role(&task, &action)?.below(heading(&task)),
                "meta" => this.meta(&task, &action)?.below(heading(&task)),
                _ => this.step(&task, action)?,
            };
            this.summary.count(&node.span, true);
            Ok(statement)
        })
    }

    fn block(&mut self, keywords: &Keywords) -> Converted<Statement> {
        let is_foreign = |word: &str| {
            !BLOCK_PARTS.contains(&word)
                && (!is_keyword(word) || FOR_TASKS_ONLY.contains(&word) || word.starts_with("with_"))
        };
        if let Some((key, _)) = keywords.entries.iter().find(|(key, _)| is_foreign(key.text())) {
            return Err(refusal(format!("a block cannot have `{}`", key.text()), key));
        }
        let modifiers = self.modifiers(keywords, Keyword::Vars)?;
        let body = self.tasks(keywords.get("block"))?;
        let mut part = |name| keywords.get(name).map(|tasks| self.tasks(Some(tasks))).transpose();
        let kind = Kind::Do { body, rescue: part("rescue")?, always: part("always")? };
        Ok(Statement::from(kind).with(modifiers).below(heading(keywords)))
    }

    fn meta(&mut self, task: &Keywords, action: &Action) -> Converted<Statement> {
        let mut modifiers =
            self.modifiers(&task.only(|word| matches!(word, "when" | "tags" | "vars")), Keyword::Vars)?;
        let statement = match action.free_form.as_ref().map_or("", Node::text).trim() {
            "flush_handlers" => Kind::Flush.into(),
            "end_host" => Statement::call("end", vec![]),
            word @ ("end_play" | "end_batch") => {
                modifiers.push(Modifier(Keyword::Once, None));
                let later =
                    (word == "end_play").then(|| (Some("later_batches".into()), Expression::boolean(true)));
                Kind::Call(Expression::Call("end".into(), later.into_iter().collect())).into()
            }
            "reset_connection" => Statement::call("reset_connection", vec![]),
            "clear_facts" => Statement::from(Kind::Call(Expression::call("setup", vec![]))),
            "noop" => Statement::default(),
            other => return Err(refusal(format!("`meta: {other}` has no counterpart"), &task.node)),
        };
        Ok(Statement::around(vec![statement], modifiers))
    }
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

/// The name of what has no step to carry it as a label.
pub fn heading(keywords: &Keywords) -> Option<String> {
    keywords.get("name").map(|name| comment(name.text()))
}

/// A block or a play takes all of its tasks with it.
pub fn count_as_unconverted(node: &Node, summary: &mut Summary) {
    let Ok(keywords) = Keywords::of(node, "") else { return summary.count(&node.span, false) };
    let lists = BLOCK_PARTS.iter().chain(&super::play::TASK_LISTS);
    let inner: Vec<_> = lists.flat_map(|list| keywords.list(list)).collect();
    if inner.is_empty() {
        summary.count(&node.span, false);
    }
    for task in &inner {
        count_as_unconverted(task, summary);
    }
}
