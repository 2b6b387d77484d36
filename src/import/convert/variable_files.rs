//! `include_vars`.

use std::path::Path;
use std::rc::Rc;

use super::Converter;
use super::facts::{as_map, refuse_verdicts};
use super::finding::Sought;
use super::names::{Home, Level, Origin};
use super::task::heading;
use crate::graph::Place;
use crate::import::action::Action;
use crate::import::jinja::{self, Converted, Holds};
use crate::import::output::{Statement, is_identifier, wrap};
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::import::project::{Definition, search};
use crate::value::yaml::Node;

impl Converter<'_> {
    pub fn include_vars(&mut self, task: &Keywords, action: &Action) -> Converted<Vec<String>> {
        refuse_verdicts(task, "include_vars")?;
        if let [(option, folder)] = action.arguments.as_slice()
            && option == "dir"
        {
            return self.include_folder(task, folder);
        }
        if let Some((other, value)) =
            action.arguments.iter().find(|(name, _)| !matches!(name.as_str(), "file" | "name"))
        {
            return Err(refusal(
                format!(
                    "`include_vars` converts with `file` and `name`, or with `dir` alone, but not with `{other}` here"
                ),
                value,
            ));
        }
        let path = action.free_form.as_ref().or(action.argument("file"));
        let path = path.ok_or_else(|| refusal("`include_vars` names no file", &task.node))?;
        let under = action.argument("name");
        if let Some(name) = under.filter(|name| !is_identifier(name.text())) {
            return Err(refusal("`name` takes a variable's name", name));
        }
        self.bind_vars(task, Level::Task, Home::Call)?;
        let mut conditions = self.conditions(task);
        let first_found = self.first_found(task, path)?;
        let repetition =
            if first_found.is_some() { None } else { self.enter_loop(task, &mut conditions, false)? };
        let condition = self.condition(&conditions)?;
        let is_sure = condition.is_none() && !self.context.inherited.is_conditional;
        if is_sure && first_found.is_none() && under.is_none() && !yaml::is_templated(path) {
            let file = self.find(path, Sought::Variables)?;
            if self.include_lazily(&file)? {
                return Ok(heading(task));
            }
        }
        let load = |this: &mut Self, file: &Path| this.variables_task(file, under.map(Node::text));
        let statement = self.with_own_lets(condition.is_some(), |this| {
            this.choose(path, first_found, Sought::Variables, &load)
        })?;
        let statement = statement.with(self.tags(task)).under(condition.as_ref(), false);
        let statement = match repetition {
            Some(repetition) => self.leave_loop(repetition, statement.lines(None), false),
            None => statement,
        };
        Ok([heading(task), statement.lines(None)].concat())
    }

    fn include_folder(&mut self, task: &Keywords, path: &Node) -> Converted<Vec<String>> {
        let mut folders = self.search_path("vars").into_iter().map(|start| start.join(path.text().trim()));
        let folder = folders.find(|folder| folder.is_dir());
        let folder =
            folder.ok_or_else(|| refusal(format!("cannot find the folder `{}`", path.text()), path))?;
        self.bind_vars(task, Level::Task, Home::Call)?;
        let condition = self.condition(&self.conditions(task))?;
        let is_sure = condition.is_none() && !self.context.inherited.is_conditional;
        let mut files = search::yaml_files_under(&folder);
        // A folder's own files come before those of the folders in it.
        files.sort_by_key(|file| search::folder_of(file));
        let mut lines = heading(task);
        for file in files {
            if !(is_sure && self.include_lazily(&file)?) {
                let load = |this: &mut Self| {
                    Ok(Statement::new(this.variables_task(&file, None)?.unwrap_or_default()))
                };
                let call = self.with_own_lets(condition.is_some(), load)?;
                lines.extend(call.with(self.tags(task)).under(condition.as_ref(), false).lines(None));
            }
        }
        Ok(lines)
    }

    /// What every host includes alike needs no step. Tells whether this file is such.
    fn include_lazily(&mut self, file: &Path) -> Converted<bool> {
        let definitions = self.project.definitions_in(file)?;
        let is_changing = |name: &String| {
            self.lessons.included_twice.contains(name) || self.variables.is_assigned_since(name, 0)
        };
        if definitions.iter().any(|definition| is_changing(&definition.name)) {
            return Ok(false);
        }
        for definition in definitions.iter() {
            if self.variables.include(definition, self.variables.library()) {
                self.lessons.included_twice.insert(definition.name.clone());
            }
        }
        self.keep_unread(&definitions);
        Ok(true)
    }

    /// A task that sets each variable of the file, or with `under`, one map of them all.
    pub fn variables_task(&mut self, file: &Path, under: Option<&str>) -> Converted<Option<String>> {
        let root = self.project.document(file)?;
        let (definitions, site) = (self.project.definitions(&root)?, Place::of(&root.span));
        if definitions.iter().any(|definition| !definition.reads.is_empty()) {
            self.differs("the file's values are worked out here, not where they are read");
        }
        for Definition { name, .. } in definitions.iter().map(Rc::as_ref).filter(|_| under.is_none()) {
            if self.variables.facts.contains(name) {
                self.differs(format!("this replaces what `set_fact` gave `{name}`, which outranked it"));
            }
        }
        let name = format!("vars {}", file.file_stem().unwrap_or_default().to_string_lossy());
        self.routine("task", &name, file, &root, |this| {
            if let Some(name) = under {
                let values =
                    definitions.iter().map(|own| Ok((own.name.clone(), jinja::value(&own.value, this)?)));
                let map = as_map(&values.collect::<Converted<Vec<_>>>()?);
                this.assign(site, name, Origin::Fact, None, Holds::Map);
                return Ok(vec![format!("set {name} = {}", wrap(&map.to_string(), 20))]);
            }
            let mut lines = Vec::new();
            for Definition { name, value, comments, .. } in read_ones_first(&definitions) {
                if !is_identifier(name) {
                    return Err(refusal(format!("`{name}` cannot be a variable's name"), value));
                }
                let value = jinja::value(value, this)?;
                let line = format!("set {name} = {}", wrap(&value.to_string(), name.len() + 9));
                lines.push([&comments[..], &[line]].concat().join("\n"));
                this.assign(site, name, Origin::Fact, None, value.holds);
            }
            Ok(lines)
        })
    }
}

/// In the file's order, except that one waits for those that it reads. Any in a cycle come last.
fn read_ones_first(definitions: &[Rc<Definition>]) -> Vec<&Definition> {
    let mut waiting: Vec<&Definition> = definitions.iter().map(Rc::as_ref).collect();
    let mut ordered = Vec::new();
    let is_ready = |own: &Definition, waiting: &[&Definition]| {
        own.reads
            .iter()
            .all(|read| read.name == own.name || !waiting.iter().any(|other| other.name == read.name))
    };
    while let Some(next) = waiting.iter().position(|own| is_ready(own, &waiting)) {
        ordered.push(waiting.remove(next));
    }
    [ordered, waiting].concat()
}
