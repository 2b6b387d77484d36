//! A role becomes a library. Whoever names the role calls its dependencies and then its `main`.

use std::rc::Rc;

use super::Converter;
use super::block::Inner;
use super::keywords::is_keyword;
use super::names::{Home, Level};
use crate::import::jinja::{self, Converted, Expression, Holds};
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::import::project::{Definition, Definitions, Role, search};
use crate::value::yaml::Node;

/// One use of a role.
#[derive(Clone)]
pub struct Entry {
    pub keywords: Keywords,
    pub parameters: Vec<Rc<Definition>>,
    /// Whether the rest of the play sees its variables.
    pub is_public: bool,
    pub may_repeat: bool,
    /// The files that it takes in place of `main`.
    pub tasks: Option<Node>,
    pub defaults: Option<Node>,
    pub vars: Option<Node>,
    pub handlers: Option<Node>,
}

impl Entry {
    pub fn of(keywords: &Keywords) -> Self {
        let keywords = keywords.clone();
        Self {
            keywords,
            parameters: vec![],
            is_public: true,
            may_repeat: false,
            tasks: None,
            defaults: None,
            vars: None,
            handlers: None,
        }
    }

    /// A role runs once in a play for each of these.
    fn identity(&self) -> Vec<u64> {
        let keywords = ["when", "tags", "vars"].into_iter().filter_map(|keyword| self.keywords.get(keyword));
        let keywords = keywords.chain(&self.tasks).map(|value| Definition::new("", value).digest);
        keywords.chain(self.parameters.iter().map(|parameter| parameter.digest)).collect()
    }
}

impl Converter<'_> {
    pub fn library_of(&mut self, role: &Rc<Role>) -> usize {
        let known = self.output.libraries.len();
        let structure = &self.lessons.structure;
        let is_variable = |name: &str| structure.read.contains(name) || self.lessons.inputs.contains(name);
        let library = self.output.library_of(role, is_variable);
        if library == known {
            self.copy_folder(&role.folder.join("files"), library);
        }
        library
    }

    pub fn bind_role(&mut self, role: &Rc<Role>) {
        let home = Home::Library(self.library_of(role));
        self.variables.bind(&role.defaults, Level::Default, home);
        self.variables.bind(&role.vars, Level::Role, home);
    }

    /// An item of a play's `roles`, or of a role's `dependencies`.
    pub fn listed_role(&mut self, node: &Node, is_public: bool) -> String {
        self.entry(node, |this| {
            let all = Keywords::of(node, "").unwrap_or_else(|_| Keywords::none_at(node));
            let name = &name_in(node);
            let is_parameter = |word: &str| word != "role" && !is_keyword(word) || word == "port";
            let parameters = all.entries.iter().filter(|(key, _)| is_parameter(key.text()));
            let parameters =
                parameters.map(|(key, value)| Rc::new(Definition::new(key.text(), value))).collect();
            let entry = Entry { parameters, is_public, ..Entry::of(&all.only(|word| !is_parameter(word))) };
            this.bind_entry(&entry)?;
            let is_known = !yaml::is_templated(name);
            // The condition may read the role's own defaults.
            if is_known {
                let role = this.find_role(name)?;
                this.bind_role(&role);
            }
            this.region(&entry.keywords, |this| this.chosen_role(name, &entry).map(Inner::of_calls))
        })
    }

    pub fn bind_entry(&mut self, entry: &Entry) -> Converted<()> {
        self.bind_vars(&entry.keywords, Level::Task, Home::Call)?;
        self.variables.bind(&entry.parameters, Level::Parameter, Home::Call);
        Ok(())
    }

    fn find_role(&mut self, name: &Node) -> Converted<Rc<Role>> {
        self.project.role(
            name.text(),
            name,
            &self.context.playbook_folder,
            self.context.roles.last().map(Rc::as_ref),
        )
    }

    /// Gives the calls. A name that is computed becomes a choice among the roles that it may be.
    pub fn chosen_role(&mut self, name: &Node, entry: &Entry) -> Converted<Vec<String>> {
        if !yaml::is_templated(name) {
            let role = self.find_role(name)?;
            return self.role(&role, entry);
        }
        let pattern = search::wildcards(name.text());
        let mut names = self.project.role_names(&pattern, &self.context.playbook_folder);
        names.retain(|name| pattern != "*" || self.is_among_items(name) == Some(true));
        let mut arms = Vec::new();
        for written in names {
            let role = self.project.role(&written, name, &self.context.playbook_folder, None)?;
            if !self.context.roles.iter().any(|open| Rc::ptr_eq(open, &role)) {
                arms.push((written, move |this: &mut Self| this.role(&role, entry)));
            }
        }
        if arms.is_empty() {
            return Err(refusal(format!("cannot tell which roles `{}` may name", name.text()), name));
        }
        let (value, chosen) = (jinja::text(name, self)?, Expression::name(self.local("role"), Holds::Text));
        Ok(self.arms(&chosen, &value, arms, false)?.lines(None))
    }

    fn role(&mut self, role: &Rc<Role>, entry: &Entry) -> Converted<Vec<String>> {
        let run = (role.folder.clone(), entry.identity());
        if !entry.may_repeat && !role.allows_duplicates && self.play.finished_roles.contains(&run) {
            return Ok(vec![]);
        }
        if self.context.roles.iter().filter(|open| Rc::ptr_eq(open, role)).count() > 2 {
            return Err(refusal(format!("the role `{}` depends on itself", role.name), &entry.keywords.node));
        }
        if let Some(play) = self.play.site {
            self.lessons
                .structure
                .roles
                .entry(play)
                .or_default()
                .insert((role.folder.clone(), entry.is_public));
        }
        let (extent, outer) = (self.variables.extent(), self.context.clone());
        self.context.roles.push(Rc::clone(role));
        self.add_role_handlers(role, Some(entry))?;
        self.bind_role(role);
        let mut calls = Vec::new();
        for dependency in &role.dependencies {
            calls.push(self.listed_role(dependency, entry.is_public));
        }
        for dependency in &role.dependencies {
            if let Ok(dependency) = self.find_role(&name_in(dependency)) {
                self.bind_role(&dependency);
            }
        }
        self.bind_role(role);
        let home = Home::Library(self.library_of(role));
        for (part, name, level) in
            [("defaults", &entry.defaults, Level::Default), ("vars", &entry.vars, Level::Role)]
        {
            let definitions = self.role_variables(role, part, name.as_ref())?;
            self.variables.bind(&definitions, level, home);
        }
        match &entry.tasks {
            Some(name) => calls.extend(self.task_file(&part_of(role, "tasks", name)?)?),
            None => calls
                .extend(role.file("tasks", "main").map(|main| self.task_file(&main)).transpose()?.flatten()),
        }
        self.keep_unread(&role.defaults);
        self.keep_unread(&role.vars);
        if !self.context.inherited.is_conditional || entry.keywords.get("when").is_some() {
            self.play.finished_roles.insert(run);
        } else if !entry.may_repeat && !self.play.doubtful_roles.insert(run) {
            self.differs(format!(
                "the role `{}` runs again, even if an earlier condition let it run",
                role.name
            ));
        }
        self.variables.return_to(extent);
        self.context = outer;
        calls.retain(|call| !call.is_empty());
        Ok(calls)
    }

    fn role_variables(&mut self, role: &Role, part: &str, name: Option<&Node>) -> Converted<Definitions> {
        name.map_or_else(
            || Ok(Definitions::default()),
            |name| self.project.definitions_in(&part_of(role, part, name)?),
        )
    }
}

/// An item of `roles` or `dependencies` is the name, or a map that has it.
fn name_in(item: &Node) -> Node {
    let name = Keywords::of(item, "").ok().and_then(|all| all.first_of(&["role", "name"]).cloned());
    name.unwrap_or_else(|| item.clone())
}

pub fn part_of(role: &Role, part: &str, name: &Node) -> Converted<std::path::PathBuf> {
    role.file(part, name.text()).ok_or_else(|| {
        refusal(format!("the role `{}` has no file `{part}/{}`", role.name, name.text()), name)
    })
}
