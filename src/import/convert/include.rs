//! `import_tasks`, `include_tasks`, the old `include`, and the same for roles.

use std::rc::Rc;

use super::Converter;
use super::block::Inner;
use super::facts::refuse_verdicts;
use super::finding::Sought;
use super::loops::loop_of;
use super::names::{Home, Level};
use super::roles::Entry;
use super::task::heading;
use crate::import::action::Action;
use crate::import::jinja::Converted;
use crate::import::output::{Statement, paragraphs};
use crate::import::project::Definition;
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::value::yaml::Node;

const ROLE_OPTIONS: [&str; 10] = [
    "name",
    "role",
    "tasks_from",
    "vars_from",
    "defaults_from",
    "handlers_from",
    "apply",
    "public",
    "allow_duplicates",
    "rolespec_validate",
];

impl Converter<'_> {
    pub fn include_tasks(&mut self, task: &Keywords, action: &Action) -> Converted<Vec<String>> {
        refuse_verdicts(task, &action.module)?;
        let path = action.free_form.as_ref().or(action.argument("file"));
        let path = path.ok_or_else(|| refusal(format!("`{}` names no file", action.module), &task.node))?;
        self.variables.bind(&inline_parameters(action), Level::Parameter, Home::Call);
        let is_old = action.module == "include";
        let is_dynamic =
            loop_of(task).is_some() || yaml::is_templated(path) || task.flag("static") == Some(false);
        let lines = if action.module == "import_tasks" || is_old && !is_dynamic {
            self.bind_vars(task, Level::Task, Home::Call)?;
            self.region(task, |this| {
                let chosen = this.choose(path, None, Sought::Tasks, &|this, file| this.task_file(file))?;
                Ok(Inner::of_calls(chosen.lines(None)))
            })?
        } else {
            self.bind_vars(task, Level::Parameter, Home::Call)?;
            let first_found = self.first_found(task, path)?;
            let applied = if is_old {
                task.only(|word| !matches!(word, "when" | "tags"))
            } else {
                applied(task, action)?
            };
            self.dynamic(task, first_found.is_none(), &applied, |this| {
                Ok(this
                    .choose(path, first_found, Sought::Tasks, &|this, file| this.task_file(file))?
                    .lines(None))
            })?
        };
        Ok([heading(task), lines].concat())
    }

    pub fn include_role(&mut self, task: &Keywords, action: &Action) -> Converted<Vec<String>> {
        refuse_verdicts(task, &action.module)?;
        if let Some((other, value)) =
            action.arguments.iter().find(|(name, _)| !ROLE_OPTIONS.contains(&name.as_str()))
        {
            return Err(refusal(format!("`{}` has no option `{other}`", action.module), value));
        }
        let name = action.argument("name").or(action.argument("role"));
        let name = name.ok_or_else(|| refusal(format!("`{}` names no role", action.module), &task.node))?;
        let is_static = action.module == "import_role";
        let flag = |option: &str| action.argument(option).and_then(yaml::literal_flag);
        let from = |part: &str| action.argument(&format!("{part}_from")).cloned();
        let entry = Entry {
            is_public: is_static || flag("public") == Some(true),
            may_repeat: flag("allow_duplicates") != Some(false),
            tasks: from("tasks"),
            defaults: from("defaults"),
            vars: from("vars"),
            handlers: from("handlers"),
            ..Entry::of(task)
        };
        self.bind_vars(task, if is_static { Level::Task } else { Level::Parameter }, Home::Call)?;
        let lines = if is_static {
            self.region(task, |this| this.chosen_role(name, &entry).map(Inner::of_calls))?
        } else {
            self.dynamic(task, true, &applied(task, action)?, |this| this.chosen_role(name, &entry))?
        };
        Ok([heading(task), lines].concat())
    }

    /// An include that is decided once, when the run comes to it. Only the `applied` keywords pass to its tasks.
    fn dynamic(
        &mut self,
        task: &Keywords,
        may_loop: bool,
        applied: &Keywords,
        calls: impl FnOnce(&mut Self) -> Converted<Vec<String>>,
    ) -> Converted<Vec<String>> {
        let mut conditions = self.conditions(task);
        self.context.inherited.conditions.clear();
        self.context.inherited.is_conditional |= !conditions.is_empty();
        let repetition = if may_loop { self.enter_loop(task, &mut conditions, false)? } else { None };
        let condition = self.condition(&conditions)?;
        let is_once = task.flag("run_once") == Some(true);
        let tags = self.tags(task);
        if tags.is_some() && applied.get("tags").is_none() {
            self.differs("the included tasks inherit these tags");
        }
        let start = self.variables.tick();
        self.variables.open(start, condition.is_some() || is_once || tags.is_some());
        self.bind_vars(applied, Level::Task, Home::Call)?;
        let lines = self.region(applied, |this| calls(this).map(Inner::of_calls))?;
        self.variables.close();
        self.variables.doubt_since(start);
        let (is_once_inside, has_modifiers) = (is_once && repetition.is_none(), is_once || tags.is_some());
        let mut lines = match (Inner::of_calls(lines), &condition) {
            (Inner::One(call), _) => {
                Statement::new(call).under(condition.as_ref(), is_once_inside).with(tags).lines(None)
            }
            (Inner::Many(lines), Some(condition)) => {
                Statement::branch(condition, &lines).under(None, is_once_inside).with(tags).lines(None)
            }
            (Inner::Many(lines), None) if has_modifiers => {
                Statement::block("do", &lines).under(None, is_once_inside).with(tags).lines(None)
            }
            (Inner::Many(lines), None) => vec![paragraphs(&lines)],
        };
        if let Some(repetition) = repetition {
            lines = self.leave_loop(repetition, lines, is_once).lines(None);
        }
        Ok(lines)
    }
}

fn applied(task: &Keywords, action: &Action) -> Converted<Keywords> {
    action
        .argument("apply")
        .map_or_else(|| Ok(Keywords::none_at(&task.node)), |apply| Keywords::of(apply, "`apply`"))
}

/// As in `include: users.yml name=ada`.
pub fn inline_parameters(action: &Action) -> Vec<Rc<Definition>> {
    let is_parameter = |(name, _): &&(String, Node)| !matches!(name.as_str(), "file" | "apply");
    action
        .arguments
        .iter()
        .filter(is_parameter)
        .map(|(name, value)| Rc::new(Definition::new(name, value)))
        .collect()
}
