//! The variables, templates and other files that come along as they are.

use std::path::{Component, Path, PathBuf};

use super::Converter;
use super::keywords::loop_of;
use crate::diag::{Source, file};
use crate::import::action::Action;
use crate::import::jinja::{self, Converted};
use crate::import::output::Content;
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::import::project::{Role, search};
use crate::schema::Transfer;
use crate::value::vault;
use crate::value::yaml::Node;

/// Of a string that may be the name of a file or a role.
const LONGEST_NAME: usize = 200;

/// `playbook_dir` or `role_path`, if the path starts with one, and the rest of it.
pub fn unanchored(path: &str) -> (Option<&str>, &str) {
    let parts = path.strip_prefix("{{").and_then(|rest| rest.split_once("}}/"));
    match parts.map(|(name, rest)| (name.trim(), rest)) {
        Some((name @ ("playbook_dir" | "role_path"), rest)) => (Some(name), rest),
        _ => (None, path),
    }
}

impl Converter<'_> {
    pub fn anchor_directory(&self, anchor: Option<&str>) -> Option<PathBuf> {
        match anchor? {
            "role_path" => self.context.roles.last().map(|role| role.directory.clone()),
            _ => Some(self.context.playbook_directory.clone()),
        }
    }

    /// A file, or all that a directory holds.
    pub fn copy(&mut self, original: &Path) {
        let original = search::spelled(original);
        if !self.copied.insert(original.clone()) {
            return;
        }
        for path in search::walk(&original, usize::MAX).filter(|path| path.is_dir() || path.is_file()) {
            let content = if path.is_dir() { Content::Directory } else { Content::Copy(path.clone()) };
            self.output.copies.entry(self.output.place(&path)).or_insert(content);
        }
    }

    /// Also looks through them for files that they name, and for what rollplay cannot work out.
    fn copy_variables(&mut self, original: &Path) {
        if self.copied.contains(&search::spelled(original)) {
            return;
        }
        self.copy(original);
        for file in search::yaml_files_under(original) {
            let Ok(root) = self.project.document(&file) else { continue };
            self.copy_named_in(&root);
            for scalar in yaml::scalars(&root).into_iter().filter(|scalar| yaml::is_templated(scalar)) {
                if let Err(error) =
                    jinja::value(scalar).and_then(|_| self.require_plugins_in(scalar.text(), &scalar.span))
                {
                    self.summary.refuse(&scalar.span, &error);
                }
            }
        }
    }

    pub fn copy_configuration(&mut self) {
        let root = self.project.root.clone();
        self.copy_plugins(&self.context.playbook_directory.clone());
        if self.project.playbook.starts_with(&root) {
            self.copy(&root.join("ansible.cfg"));
            for inventory in self
                .project
                .paths("inventory", "")
                .iter()
                .filter(|path| search::spelled(path).starts_with(&root))
            {
                self.copy(inventory);
                for part in ["group_vars", "host_vars"] {
                    self.copy_variables(&search::directory_of(inventory).join(part));
                }
            }
        }
    }

    pub fn copy_beside_playbook(&mut self) {
        let directory = self.context.playbook_directory.clone();
        self.copy_usual(&directory, &["group_vars", "host_vars", "vars"]);
    }

    pub fn copy_role(&mut self, role: &Role) {
        self.output.copies.insert(self.output.place(&role.directory), Content::Directory);
        self.copy_usual(&role.directory, &["defaults", "vars"]);
    }

    fn copy_usual(&mut self, home: &Path, variables: &[&str]) {
        self.project.homes.insert(home.to_owned());
        self.copy_plugins(home);
        for part in ["files", "templates"] {
            self.copy(&home.join(part));
        }
        for part in variables {
            self.copy_variables(&home.join(part));
        }
    }

    /// What a path may name, wherever Ansible would look.
    fn named_by(&self, path: &str, kind: &str) -> Vec<PathBuf> {
        let (anchor, rest) = unanchored(path.trim());
        let pattern = search::wildcards(rest);
        let is_named = |part: Component| matches!(part, Component::Normal(name) if name != "*");
        if pattern.starts_with(['/', '~']) || !Path::new(&pattern).components().any(is_named) {
            return vec![];
        }
        let usual = || {
            let roles = self.context.roles.iter().map(|role| role.directory.clone());
            let homes = roles.chain([self.directory(), self.context.playbook_directory.clone()]);
            homes.flat_map(|home| [home.join(kind), home]).collect()
        };
        let directories: Vec<_> =
            self.anchor_directory(anchor).map_or_else(usual, |directory| vec![directory]);
        let found = directories.iter().flat_map(|directory| search::matching(directory, &pattern, false));
        let holds_project =
            |path: &PathBuf| self.project.homes.iter().any(|home| home.starts_with(search::spelled(path)));
        found.map(|(_, path)| path).filter(|path| !holds_project(path)).collect()
    }

    /// Any string may be the path of a file, and any in a lookup part of one.
    pub fn copy_named_in(&mut self, root: &Node) {
        for scalar in yaml::scalars(root) {
            self.copy_named_by(scalar.text().trim());
        }
    }

    fn copy_named_by(&mut self, text: &str) {
        let mut found = Vec::new();
        if text.len() <= LONGEST_NAME && !text.contains('\n') {
            self.mentioned.insert(text.to_owned());
            let (anchor, rest) = unanchored(text);
            if anchor.is_some() || !rest.contains(['{', '*']) {
                let is_meant = |path: &PathBuf| path.is_file() || text.contains('/');
                found.extend(self.named_by(text, "files").into_iter().filter(is_meant));
            }
        }
        if ["lookup", "query", "q(", "include", "import", "extends"].iter().any(|word| text.contains(word)) {
            let is_anchored = text.contains("playbook_dir") || text.contains("role_path");
            for part in jinja::strings_in(text).iter().filter(|part| part.contains(['.', '/'])) {
                let words = if part.contains("{{") {
                    vec![part.split(" length=").next().unwrap_or_default()]
                } else {
                    part.split([' ', '=']).collect()
                };
                for word in words {
                    found.extend(
                        self.named_by(if is_anchored { word.trim_start_matches('/') } else { word }, "files"),
                    );
                }
            }
        }
        for path in &found {
            self.copy(path);
        }
    }

    /// For the paths of `vars_files` and `include_vars`.
    pub fn copy_path(&mut self, paths: &Node) {
        for path in yaml::scalars(paths)
            .into_iter()
            .flat_map(|path| self.named_by(path.text(), "vars"))
            .collect::<Vec<_>>()
        {
            self.copy_variables(&path);
        }
    }

    pub fn copy_files_of(&mut self, task: &Keywords, action: &mut Action) -> Converted<()> {
        let searches = |word: &str| {
            ["first_found", "fileglob", "filetree", "file"].iter().any(|lookup| word.ends_with(lookup))
        };
        if let Some((_, terms)) = loop_of(task).filter(|(word, _)| searches(word)) {
            self.copy_path(terms);
        }
        let is_remote = action.argument("remote_src").and_then(yaml::literal_flag) == Some(true);
        let transfer = action.schema().map_or(Transfer::None, |module| module.transfer);
        let source = action.argument("src").or(action.argument("cmd")).or(action.free_form.as_ref()).cloned();
        match (transfer, source) {
            _ if action.module == "include_vars" => {
                let paths = [action.argument("file"), action.argument("dir"), action.free_form.as_ref()];
                paths.into_iter().flatten().for_each(|path| self.copy_path(path));
            }
            (Transfer::Upload, Some(source)) if !is_remote => {
                let pattern = if action.module == "script" {
                    source.text().split(' ').next().unwrap_or_default()
                } else {
                    source.text()
                };
                self.named_by(pattern, "files").iter().for_each(|path| self.copy(path));
            }
            (Transfer::Render, Some(source)) => return self.copy_templates(&source, action),
            _ => {}
        }
        Ok(())
    }

    fn copy_templates(&mut self, source: &Node, action: &mut Action) -> Converted<()> {
        let is_delimiter =
            |(name, _): &mut (String, Node)| name.ends_with("_start_string") || name.ends_with("_end_string");
        let delimiters = action
            .arguments
            .extract_if(.., is_delimiter)
            .map(|(name, text)| format!("{name}: '{}'", text.text()));
        let header = delimiters.collect::<Vec<_>>().join(", ");
        let found = self.named_by(source.text(), "templates");
        if !header.is_empty() && found.is_empty() {
            return Err(refusal(
                "cannot find the template, whose first line must name these delimiters",
                source,
            ));
        }
        for path in found.iter().filter(|path| path.is_file()) {
            self.copy(path);
            let Some(text) = file::read_text(path).ok().filter(|_| !vault::is_encrypted_file(path)) else {
                continue;
            };
            self.copy_named_by(&text);
            if !header.is_empty() {
                let text = text
                    .strip_prefix("#jinja2:")
                    .map_or_else(|| format!("\n{text}"), |own| format!(",{own}"));
                let content = Content::Rewritten(format!("#jinja2: {header}{text}"), path.clone());
                self.output.copies.insert(self.output.place(&search::spelled(path)), content);
                continue;
            }
            let span = Source::new(search::shown(path), &text).span(0..0);
            if let Err(error) =
                jinja::require_template(&text).and_then(|()| self.require_plugins_in(&text, &span))
            {
                self.summary.refuse(&span, &error);
            }
        }
        Ok(())
    }

    /// Takes out what has become a `.play` file, and lists the files of tasks that nothing names.
    pub fn finish_copies(&mut self) {
        let is_converted = |content: &Content| matches!(content, Content::Copy(original) if self.converted.contains(&search::identity(original)));
        self.output.copies.retain(|_, content| !is_converted(content));
        let files = self.project.homes.iter().flat_map(|home| search::yaml_files_under(&home.join("tasks")));
        let unused = files.filter(|file| !self.converted.contains(&search::identity(file)));
        self.summary
            .left_out
            .extend(unused.map(|file| format!("{}: nothing names it", search::shown(&file))));
    }
}
