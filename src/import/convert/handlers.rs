//! Handlers. A play declares those of all the roles that it reaches, and each calls a task in its role's file.

use std::path::Path;

use super::roles::UsedRole;
use super::task::{action_of, is_block};
use super::{Converter, title};
use crate::import::jinja::{self, Converted, Expression};
use crate::import::output::tree::{Block, Kind, Modifier, Statement};
use crate::import::output::{identifier, numbered};
use crate::import::project::yaml::{self, Keywords};
use crate::syntax::Keyword;
use crate::value::yaml::Node;

#[derive(Clone)]
pub struct Handler {
    /// Empty if it only listens.
    name: String,
    topics: Vec<Expression>,
    body: Statement,
}

impl Converter<'_> {
    /// In Ansible's order: those of roles first.
    pub fn play_handlers(&mut self, own: Option<&Node>) -> Converted<Block> {
        let own = own.map(|list| self.handlers_in(list, &[])).transpose()?.unwrap_or_default();
        let mut all = Vec::new();
        // A handler may reach further roles.
        for index in 0.. {
            let Some(used) = self.roles.get_index(index).map(|(_, used)| used.clone()) else { break };
            all.extend(self.role_handlers(&used)?.into_iter().map(|handler| (handler, Some(used.clone()))));
        }
        all.extend(own.into_iter().map(|handler| (handler, None)));
        let (mut statements, mut names) = (Block::new(), Vec::new());
        for (index, (handler, role)) in all.iter().enumerate() {
            let mut later = all[index + 1..]
                .iter()
                .filter(|(later, _)| later.name == handler.name && !later.name.is_empty());
            let name = match (later.clone().next(), role) {
                (None, _) if handler.name.is_empty() => {
                    handler.topics.first().and_then(Expression::plain).unwrap_or("handler").to_owned()
                }
                (None, _) => handler.name.clone(),
                // The last of a name counts. One that an include brings may never be there.
                (_, Some(used))
                    if later.all(|(_, other)| other.as_ref().is_some_and(|other| !other.is_public)) =>
                {
                    format!("{} : {}", used.role.name, handler.name)
                }
                _ => continue,
            };
            let is_taken = |name: &str| {
                names.iter().any(|other| other == name)
                    || handler.name.is_empty() && all.iter().any(|(other, _)| other.name == name)
            };
            let name = numbered(&name, is_taken);
            names.push(name.clone());
            let topics = match handler.topics.as_slice() {
                [] => None,
                [only] => Some(only.clone()),
                several => Some(Expression::List(several.to_vec())),
            };
            let kind = Kind::Handler { name, body: vec![handler.body.clone()] };
            statements
                .push(Statement::from(kind).with(topics.map(|topics| Modifier::of(Keyword::Listen, topics))));
        }
        Ok(statements)
    }

    fn role_handlers(&mut self, used: &UsedRole) -> Converted<Vec<Handler>> {
        let Some(file) = &used.handlers else { return Ok(vec![]) };
        if !self.handler_files.contains_key(file) {
            self.context.roles.push(used.role.clone());
            let converted = self.handler_file(file);
            self.context.roles.pop();
            self.handler_files.insert(file.clone(), converted?);
        }
        let (library, handlers) = self.handler_files[file].clone();
        self.note_roles(library.roles);
        let Some(path) = library.path else { return Ok(vec![]) };
        let alias = self.document.library(&path, &format!("{}_handlers", title(&path)));
        let role = Modifier::of(Keyword::Role, self.role_path(&used.role));
        let calling = |handler: Handler| {
            let Kind::Routine { name, .. } = &handler.body.kind else { return None };
            let call = Statement::call(&format!("{alias}.{name}"), vec![])
                .with([role.clone()])
                .with(used.modifiers.clone());
            Some(Handler { body: call, ..handler })
        };
        Ok(handlers.into_iter().filter_map(calling).collect())
    }

    /// Each handler's body is the definition of its task.
    fn handler_file(&mut self, file: &Path) -> Converted<(super::Library, Vec<Handler>)> {
        let mut handlers = Vec::new();
        let library = self.library(file, |this| {
            this.in_file(file, |this, root| {
                handlers = this.handlers_in(root, &[])?;
                Ok(vec![])
            })?;
            let mut names = Vec::new();
            for handler in &mut handlers {
                let name = numbered(&identifier(&handler.name, "handler"), |name| {
                    names.iter().any(|other| other == name)
                });
                names.push(name.clone());
                handler.body =
                    Kind::Routine { word: "task", name, body: vec![std::mem::take(&mut handler.body)] }
                        .into();
            }
            Ok(handlers.iter().map(|handler| handler.body.clone()).collect())
        })?;
        Ok((library, handlers))
    }

    /// `around` are the blocks and imports that hold the list, outermost first.
    fn handlers_in(&mut self, list: &Node, around: &[Keywords]) -> Converted<Vec<Handler>> {
        let mut handlers = Vec::new();
        for node in yaml::items(list, "handlers")? {
            let task = Keywords::of(&node, "a handler")?;
            let inside = [around, std::slice::from_ref(&task)].concat();
            let is_static = |module: &str| {
                module == "import_tasks"
                    || module == "include" && task.first_of(&["name", "listen"]).is_none()
            };
            let import = action_of(&task).ok().filter(|action| is_static(&action.module));
            if let Some(path) =
                import.and_then(|action| action.free_form.clone().or(action.argument("file").cloned()))
            {
                let file = self.find_tasks(&path)?;
                self.in_file(&file, |this, root| {
                    handlers.extend(this.handlers_in(root, &inside)?);
                    Ok(vec![])
                })?;
            } else if let Some(block) = task
                .get("block")
                .filter(|_| is_block(&task) && task.first_of(&["rescue", "always"]).is_none())
            {
                handlers.extend(self.handlers_in(block, &inside)?);
            } else {
                handlers.push(self.handler(&task, around)?);
            }
        }
        Ok(handlers)
    }

    fn handler(&mut self, task: &Keywords, around: &[Keywords]) -> Converted<Handler> {
        let mut body = self.task(&task.node);
        for keywords in around.iter().rev() {
            let modifiers = self.modifiers(&keywords.only(|word| word != "tags"), Keyword::Vars)?;
            body = Statement::around(vec![body], modifiers);
        }
        // A computed name is one more topic.
        let computed = task.get("name").filter(|name| yaml::is_templated(name)).cloned();
        let topics = around.iter().chain([task]).flat_map(|keywords| keywords.list("listen")).chain(computed);
        Ok(Handler {
            name: task.get("name").map_or("", Node::text).trim().replace(['{', '}'], ""),
            topics: topics.map(|topic| jinja::value(&topic)).collect::<Converted<_>>()?,
            body,
        })
    }
}
