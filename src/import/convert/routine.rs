//! A file of tasks becomes a `task`, and an imported playbook a `flow`.

use std::path::Path;

use super::Converter;
use super::names::FrameKind;
use crate::graph::Place;
use crate::import::jinja::Converted;
use crate::import::output::{block, wrap};
use crate::import::project::yaml::refusal;
use crate::import::project::{comment, search};
use crate::value::yaml::Node;

/// As deep as the run lets calls go.
const DEEPEST: usize = 50;

impl Converter<'_> {
    /// Gives the call; `None` if there is nothing to call. It is defined in the library of the innermost role.
    pub fn routine(
        &mut self,
        word: &str,
        name: &str,
        file: &Path,
        root: &Node,
        body: impl FnOnce(&mut Self) -> Converted<Vec<String>>,
    ) -> Converted<Option<String>> {
        let caller = self.variables.library();
        let own = self.context.roles.last().cloned().map_or(caller, |role| self.library_of(&role));
        // Libraries cannot use each other, so where roles do, the caller gets a copy.
        let library = if self.output.reaches(own, caller) { caller } else { own };
        let is_new_use = library != caller && self.output.libraries[caller].uses.insert(library);
        self.variables.enter(FrameKind::Routine(Place::of(&root.span)), library);
        let step = self.variables.step.take();
        let body = body(self);
        self.variables.step = step;
        let mut frame = self.variables.leave();
        let body = [frame.take_lets(), body?].concat();
        if body
            .iter()
            .flat_map(|statement| statement.lines())
            .all(|line| line.is_empty() || line.starts_with('#'))
        {
            let remarks = &mut self.output.libraries[library].remarks;
            remarks.extend(
                body.into_iter()
                    .filter(|remark| !remark.is_empty() && !remarks.contains(remark))
                    .collect::<Vec<_>>(),
            );
            if is_new_use {
                self.output.libraries[caller].uses.remove(&library);
            }
            return Ok(None);
        }
        frame.parameters.sort_by_cached_key(|parameter| parameter.name.to_string());
        let declared: Vec<_> =
            frame.parameters.iter().map(|parameter| format!("{}: any", parameter.name)).collect();
        let passed: Vec<_> = frame
            .parameters
            .iter()
            .map(|parameter| format!("{}={}", parameter.name, parameter.argument))
            .collect();
        let opening = format!(
            "#{}\n{word}",
            comment(&format!("From {}", self.project.name_of(file).replace('\n', " ")))
        );
        let rest = block(&wrap(&format!("({})", declared.join(", ")), 20), &body);
        let name = self.output.libraries[library].define(opening, name, rest);
        let prefix = if library == caller {
            String::new()
        } else {
            format!("{}.", self.output.libraries[library].alias)
        };
        Ok(Some(wrap(&format!("{prefix}{name}({})", passed.join(", ")), 4)))
    }

    /// Converts the file with `convert`, as a routine of the file's name.
    pub fn file_routine(
        &mut self,
        word: &str,
        file: &Path,
        convert: impl FnOnce(&mut Self, &Node) -> Converted<Vec<String>>,
    ) -> Converted<Option<String>> {
        let root = self.project.document(file)?;
        // Outside a role, one `main` is told from another by its folder.
        let is_nameless =
            self.context.roles.is_empty() && file.file_stem().is_some_and(|stem| stem == "main");
        let named = if is_nameless { search::identity(&search::folder_of(file)) } else { file.to_owned() };
        let name = named.file_stem().unwrap_or_default().to_string_lossy();
        self.routine(word, &name, file, &root, |this| this.in_file(file, &root, convert))
    }

    pub fn in_file(
        &mut self,
        file: &Path,
        root: &Node,
        convert: impl FnOnce(&mut Self, &Node) -> Converted<Vec<String>>,
    ) -> Converted<Vec<String>> {
        let identity = search::identity(file);
        if self.context.files.contains(&identity) || self.context.files.len() >= DEEPEST {
            return Err(refusal(
                format!("{} includes itself, or lies too deep among includes", search::shown(file)),
                root,
            ));
        }
        let outer = self.context.clone();
        self.context.files.push(identity);
        self.context.folder = search::folder_of(file);
        self.context.items = None;
        self.project.comments.give_back(root);
        let converted = convert(self, root);
        self.context = outer;
        Ok([converted?, vec![self.project.comments.take_rest(root).join("\n")]].concat())
    }

    pub fn task_file(&mut self, file: &Path) -> Converted<Option<String>> {
        self.file_routine("task", file, |this, root| this.tasks(Some(root)))
    }
}
