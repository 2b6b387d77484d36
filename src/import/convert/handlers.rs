//! Handlers. A play declares those that its tasks notify, and a role's are tasks of its library.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Converter;
use super::finding::Sought;
use super::names::{Home, Level};
use super::roles::{Entry, part_of};
use super::task::{action_of, is_block};
use crate::import::jinja::{Converted, Expression};
use crate::import::output::{Statement, numbered};
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::import::project::{Role, search};
use crate::value::yaml::Node;

/// Handler files that import each other.
const DEEPEST: usize = 10;

#[derive(Clone)]
pub struct Handler {
    task: Keywords,
    /// Its name in the new play, where no two are the same.
    name: String,
    file: PathBuf,
    /// The blocks and imports around it, outermost first.
    around: Vec<Keywords>,
    role: Option<Rc<Role>>,
    /// The role's first use, whose parameters it sees.
    entry: Option<Entry>,
    is_notified: bool,
    text: Option<String>,
}

impl Converter<'_> {
    pub fn add_role_handlers(&mut self, role: &Rc<Role>, entry: Option<&Entry>) -> Converted<()> {
        let file = match entry.and_then(|entry| entry.handlers.as_ref()) {
            Some(name) => Some(part_of(role, "handlers", name)?),
            None => role.file("handlers", "main"),
        };
        if let Some(file) = file.filter(|file| self.play.handler_files.insert(file.clone())) {
            let root = self.project.document(&file)?;
            self.add_handlers(&root, &file, Some(role), &[])?;
        }
        let own = self
            .play
            .handlers
            .iter_mut()
            .filter(|handler| handler.role.as_ref().is_some_and(|own| Rc::ptr_eq(own, role)));
        own.filter(|handler| handler.entry.is_none()).for_each(|handler| handler.entry = entry.cloned());
        Ok(())
    }

    pub fn add_handlers(
        &mut self,
        list: &Node,
        file: &Path,
        role: Option<&Rc<Role>>,
        around: &[Keywords],
    ) -> Converted<()> {
        for node in yaml::items(list, "handlers")? {
            self.spend(10)?;
            let task = Keywords::of(&node, "a handler")?;
            let inside = [around, std::slice::from_ref(&task)].concat();
            let is_static = |module: &str| {
                module == "import_tasks"
                    || module == "include" && task.first_of(&["name", "listen"]).is_none()
            };
            let import =
                action_of(&task).ok().filter(|action| is_static(&action.module) && around.len() < DEEPEST);
            if let Some(path) =
                import.and_then(|action| action.free_form.clone().or(action.argument("file").cloned()))
            {
                let beside = search::folder_of(file).join(path.text());
                let file = if beside.is_file() { beside } else { self.find(&path, Sought::Tasks)? };
                let root = self.project.document(&file)?;
                self.add_handlers(&root, &file, role, &inside)?;
            } else if let Some(block) = task
                .get("block")
                .filter(|_| is_block(&task) && task.first_of(&["rescue", "always"]).is_none())
            {
                self.add_handlers(block, file, role, &inside)?;
            } else {
                let topics = task.list("listen");
                let written = task.get("name").or(topics.first()).map_or("handler", Node::text).trim();
                let name =
                    numbered(written, |name| self.play.handlers.iter().any(|other| other.name == name));
                let (file, around, role) = (file.to_owned(), around.to_vec(), role.cloned());
                self.play.handlers.push(Handler {
                    task,
                    name,
                    file,
                    around,
                    role,
                    entry: None,
                    is_notified: false,
                    text: None,
                });
            }
        }
        Ok(())
    }

    /// The handlers that answer: the last of each topic's name, and all that listen to it.
    pub fn notify(&mut self, topics: &Node) -> Converted<Vec<String>> {
        let mut names = Vec::new();
        for topic in yaml::one_or_many(topics) {
            let text = topic.text().trim();
            let mut found = self.answering(|name| name == text);
            if found.is_empty() {
                let is_like = |name: &str| {
                    search::matches(&search::wildcards(name), text)
                        || search::matches(&search::wildcards(text), name)
                };
                let alike =
                    self.play.handlers.iter().enumerate().filter(|(_, handler)| is_like(&handler.name));
                found = alike.map(|(index, _)| index).collect();
                if found.len() != 1 && !self.is_first_walk {
                    let why = if found.is_empty() {
                        "no handler of the play answers to"
                    } else {
                        "several handlers could answer to"
                    };
                    return Err(refusal(format!("{why} `{text}`"), &topic));
                }
            }
            for index in found {
                let handler = &mut self.play.handlers[index];
                handler.is_notified = true;
                names.extend((!names.contains(&handler.name)).then(|| handler.name.clone()));
            }
        }
        Ok(names)
    }

    fn answering(&self, is_topic: impl Fn(&str) -> bool) -> Vec<usize> {
        let handlers = &self.play.handlers;
        let is_called = |handler: &Handler| {
            let name = handler.task.get("name").map_or("", Node::text).trim();
            is_topic(name)
                || handler.role.as_ref().is_some_and(|role| is_topic(&format!("{} : {name}", role.name)))
        };
        let listens = |handler: &Handler| {
            let mut topics =
                handler.around.iter().chain([&handler.task]).flat_map(|keywords| keywords.list("listen"));
            topics.any(|topic| is_topic(topic.text().trim()))
        };
        let called = handlers.iter().rposition(is_called);
        (0..handlers.len()).filter(|index| Some(*index) == called || listens(&handlers[*index])).collect()
    }

    pub fn foresee_handlers(&mut self) {
        if let Some(play) = self.play.site {
            self.foresee(play);
        }
    }

    pub fn has_notified(&self) -> bool {
        self.play.handlers.iter().any(|handler| handler.is_notified)
    }

    /// The play's `handler` statements, in Ansible's order: those of roles first.
    pub fn handlers(&mut self) -> Vec<String> {
        let start = self.variables.tick();
        // A handler may notify others.
        let is_due =
            |handler: &Handler| handler.text.is_none() && (handler.is_notified || handler.role.is_none());
        while let Some(index) = self.play.handlers.iter().position(is_due) {
            let handler = self.play.handlers[index].clone();
            self.variables.handler = Some(self.variables.tick());
            self.variables.open_block();
            let body = self.entry(&handler.task.node, |this| this.handler(&handler));
            self.variables.close();
            self.variables.handler = None;
            let opening = format!("handler {}", Expression::string(&handler.name));
            let is_short = !body.contains(['\n', '#']);
            self.play.handlers[index].text = Some(if is_short {
                format!("{opening} {{ {body} }}")
            } else {
                Statement::block(&opening, &[body]).head
            });
        }
        if let Some(play) = self.play.site {
            self.remember(play, start);
        }
        let (written, idle): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.play.handlers).into_iter().partition(|handler| handler.text.is_some());
        self.idle_handlers.extend(idle.into_iter().map(|handler| handler.task.node));
        written.into_iter().filter_map(|handler| handler.text).collect()
    }

    fn handler(&mut self, handler: &Handler) -> Converted<Vec<String>> {
        self.context.folder = search::folder_of(&handler.file);
        self.context.inherited.is_conditional = true;
        let mut around = handler.around.clone();
        if let Some(role) = &handler.role {
            self.context.roles.push(Rc::clone(role));
            self.bind_role(role);
        }
        if let Some(entry) = &handler.entry {
            self.bind_entry(entry)?;
            around.insert(0, entry.keywords.only(|word| word.starts_with("become")));
        }
        let mut modifiers: Vec<String> = Vec::new();
        for keywords in &around {
            self.inherit(keywords)?;
            self.bind_vars(keywords, Level::Task, Home::Call)?;
            self.context.inherited.conditions.extend(keywords.list("when"));
            for modifier in self.surroundings(&keywords.only(|word| word != "tags"))? {
                modifiers.retain(|earlier| earlier.split(' ').next() != modifier.split(' ').next());
                modifiers.push(modifier);
            }
        }
        let node = &handler.task.node;
        if handler.role.is_none() {
            let task = vec![self.task(node)];
            return Ok(if modifiers.is_empty() {
                task
            } else {
                Statement::block("do", &task).with(modifiers).lines(None)
            });
        }
        self.project.comments.give_back(node);
        let call =
            self.routine("task", &handler.name, &handler.file, node, |this| Ok(vec![this.task(node)]))?;
        Ok(Statement::new(call.unwrap_or_default()).with(modifiers).lines(None))
    }
}
