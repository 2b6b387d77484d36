//! A task's keywords, and those that it inherits from the blocks, roles and play around it.

use std::collections::HashMap;
use std::rc::Rc;

use super::Converter;
use super::names::{Home, Level};
use super::settings::says_how_to_connect;
use crate::import::jinja::{self, Converted, Expression};
use crate::import::output::wrap;
use crate::import::project::Definition;
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::value::yaml::Node;

/// On a block, Ansible applies these to each task, where rollplay would apply them to the whole.
const FOR_EACH_TASK: [&str; 10] = [
    "check_mode",
    "connection",
    "delegate_facts",
    "delegate_to",
    "ignore_errors",
    "no_log",
    "notify",
    "run_once",
    "throttle",
    "timeout",
];
const BECOME: [&str; 2] = ["become", "sudo"];
const BECOME_USER: [&str; 2] = ["become_user", "sudo_user"];
const OTHERS: [&str; 19] = [
    "always_run",
    "async",
    "changed_when",
    "collections",
    "delay",
    "environment",
    "failed_when",
    "listen",
    "loop",
    "loop_control",
    "name",
    "poll",
    "register",
    "retries",
    "static",
    "tags",
    "until",
    "vars",
    "when",
];
/// Each with the values that ask for nothing, and how the rest differ.
const INEXACT: [(&str, &[&str], &str); 5] = [
    ("any_errors_fatal", &["false", "no"], "a failure here stops the other hosts only as `max_fail` says"),
    ("debugger", &["never"], "there is no debugger"),
    ("diff", &[], "only `--diff` decides whether changes are shown; `secret` hides them"),
    (
        "force_handlers",
        &["false", "no"],
        "a host that fails runs no handlers; `--resume` or the next run does",
    ),
    ("ignore_unreachable", &["false", "no"], "a host that cannot be reached fails"),
];
/// Each with the values that ask for nothing.
const REFUSED: [(&str, &[&str]); 6] = [
    ("become_exe", &["sudo"]),
    ("become_flags", &[]),
    ("become_method", &["sudo", "ansible.builtin.sudo"]),
    ("module_defaults", &[]),
    ("port", &["22"]),
    ("remote_user", &[]),
];

pub fn is_keyword(word: &str) -> bool {
    [&FOR_EACH_TASK[..], &BECOME, &BECOME_USER, &OTHERS].iter().any(|words| words.contains(&word))
        || INEXACT.iter().any(|(keyword, ..)| *keyword == word)
        || REFUSED.iter().any(|(keyword, _)| *keyword == word)
        || word.starts_with("with_")
}

#[derive(Clone, Default)]
pub struct Inherited {
    values: HashMap<&'static str, Node>,
    /// Conditions that each task must test for itself.
    pub conditions: Vec<Node>,
    /// Whether some hosts of the play may not come here.
    pub is_conditional: bool,
    /// Variables of an `import_playbook` that are worked out for each host, and so in each play.
    pub playbook_variables: Vec<Rc<Definition>>,
}

impl Inherited {
    pub fn get(&self, keyword: &str) -> Option<Node> {
        self.values.get(keyword).cloned()
    }
}

impl Converter<'_> {
    /// Lets the keywords hold from here inwards.
    pub fn inherit(&mut self, keywords: &Keywords) -> Converted<()> {
        let is_idle = |value: &Node, idle: &[&str]| idle.contains(&value.text().to_lowercase().as_str());
        for (keyword, idle) in REFUSED {
            if let Some(value) = keywords.get(keyword).filter(|value| !is_idle(value, idle)) {
                return Err(refusal(format!("`{keyword}` has no counterpart here"), value));
            }
        }
        for (keyword, idle, how) in INEXACT {
            if keywords.get(keyword).is_some_and(|value| !is_idle(value, idle)) {
                self.differs(how);
            }
        }
        let own = FOR_EACH_TASK.map(|keyword| (keyword, keywords.get(keyword)));
        let users =
            [("become", keywords.first_of(&BECOME)), ("become_user", keywords.first_of(&BECOME_USER))];
        let given =
            own.into_iter().chain(users).filter_map(|(keyword, value)| Some((keyword, value?.clone())));
        self.context.inherited.values.extend(given);
        Ok(())
    }

    pub fn bind_vars(&mut self, keywords: &Keywords, level: Level, home: Home) -> Converted<()> {
        let Some(vars) = keywords.get("vars") else { return Ok(()) };
        let definitions = self.project.definitions(vars)?;
        for name in
            definitions.iter().map(|definition| &definition.name).filter(|name| says_how_to_connect(name))
        {
            self.differs(format!("`{name}` here does not change how the host is reached"));
        }
        // Only a `let` would carry their comments, and they may be read in place.
        self.remarks.extend(definitions.iter().flat_map(|definition| definition.comments.clone()));
        self.variables.bind(&definitions, level, home);
        Ok(())
    }

    /// An inherited keyword that must be known before the run.
    pub fn is_set(&self, keyword: &str) -> Converted<bool> {
        let Some(value) = self.context.inherited.get(keyword) else { return Ok(false) };
        yaml::literal_flag(&value)
            .ok_or_else(|| refusal(format!("`{keyword}` must be `true` or `false`, not computed"), &value))
    }

    /// `become`, `env` and `tags`, which mean the same on a play, a block and a step. `inherit` comes first.
    pub fn surroundings(&mut self, keywords: &Keywords) -> Converted<Vec<String>> {
        let mut modifiers = Vec::new();
        if keywords.first_of(&BECOME).or(keywords.first_of(&BECOME_USER)).is_some() {
            modifiers.extend(self.run_as()?.map(|user| format!("become {user}")));
        }
        let mut maps = Vec::new();
        for map in keywords.list("environment") {
            maps.push(jinja::value(&map, self)?);
        }
        let all = maps.into_iter().reduce(|all, map| all.filter("combine", vec![map]));
        modifiers.extend(all.map(|all| format!("env {}", wrap(&all.to_string(), 8))));
        modifiers.extend(self.tags(keywords));
        Ok(modifiers)
    }

    pub fn tags(&mut self, keywords: &Keywords) -> Option<String> {
        let (computed, plain): (Vec<_>, Vec<_>) =
            yaml::scalars(keywords.get("tags")?).into_iter().partition(|tag| yaml::is_templated(tag));
        for tag in computed {
            self.differs(format!("the tag `{}` is left out, as tags are needed before the run", tag.text()));
        }
        let names = plain.into_iter().flat_map(|tag| tag.text().split(',')).map(str::trim);
        listed("tags", &names.filter(|name| !name.is_empty()).collect::<Vec<_>>())
    }

    fn run_as(&mut self) -> Converted<Option<String>> {
        let Some(flag) = self.context.inherited.get("become") else {
            self.differs("`become_user` without `become` is left out; the inventory's `ansible_become` does not apply to it");
            return Ok(None);
        };
        if yaml::literal_flag(&flag) == Some(false) {
            return Ok(Some("none".into()));
        }
        let user = match self.context.inherited.get("become_user") {
            Some(user) => jinja::text(&user, self)?,
            None => Expression::string("root"),
        };
        Ok(Some(match yaml::literal_flag(&flag) {
            Some(_) => user.to_string(),
            None => format!("({user} if ({}) else none)", jinja::flag(&flag, self)?),
        }))
    }

    /// The conjunction of the conditions; `None` if there are none.
    pub fn condition(&mut self, conditions: &[Node]) -> Converted<Option<Expression>> {
        let all: Vec<_> =
            conditions.iter().map(|condition| jinja::condition(condition, self)).collect::<Converted<_>>()?;
        Ok(all.into_iter().reduce(Expression::and))
    }

    /// Those that the task must test: its own, after any that it inherits.
    pub fn conditions(&self, task: &Keywords) -> Vec<Node> {
        [self.context.inherited.conditions.clone(), task.list("when")].concat()
    }
}

/// A modifier that takes one plain string or several.
pub fn listed(modifier: &str, names: &[impl AsRef<str>]) -> Option<String> {
    let mut names: Vec<_> = names.iter().map(|name| Expression::string(name.as_ref())).collect();
    let value = if names.len() > 1 { Expression::list(names) } else { names.pop()? };
    Some(format!("{modifier} {}", wrap(&value.to_string(), 10)))
}
