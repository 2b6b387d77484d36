//! A list of plays, and `import_playbook`.

use std::path::Path;

use super::Converter;
use super::include::inline_parameters;
use super::names::{Home, Level};
use super::task::{action_of, heading};
use crate::import::jinja::{self, Converted};
use crate::import::output::Statement;
use crate::import::project::search;
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::value::yaml::{Kind, Node};

/// Files that only include another.
const DEEPEST: usize = 10;

impl Converter<'_> {
    pub fn main_playbook(&mut self) -> Converted<Vec<String>> {
        let file = self.project.playbook.clone();
        let root = self.project.document(&file)?;
        let mistake = match &root.kind {
            Kind::Map(_) => Some((
                "it is a map, as a file of variables is",
                "import the playbook that reads it; inventories need no import",
            )),
            _ if !self.may_hold_plays(&file, DEEPEST) => Some((
                "nothing in it has `hosts`",
                "for a role or a file of tasks, write a playbook that names it, and import that",
            )),
            _ => None,
        };
        if let Some((why, help)) = mistake {
            return Err(refusal(format!("{} holds no play: {why}", search::shown(&file)), &root).help(help));
        }
        self.copy_inventory_variables();
        self.in_file(&file, &root, |this, root| this.plays(&file, root))
    }

    /// The old `include` takes tasks as well as plays, so a file that has nothing else is judged by what it includes.
    fn may_hold_plays(&mut self, file: &Path, depth: usize) -> bool {
        let Ok(root) = self.project.document(file) else { return true };
        let items = yaml::one_or_many(&root);
        if items.iter().any(is_surely_a_play) {
            return true;
        }
        let included = |item: &Node| {
            let action = action_of(&Keywords::of(item, "").ok().filter(is_import)?).ok()?;
            Some(search::folder_of(file).join(action.free_form?.text().trim()))
        };
        let files: Vec<_> = items.iter().map(included).collect::<Option<_>>().unwrap_or_default();
        files.first().is_some_and(|first| depth == 0 || self.may_hold_plays(first, depth - 1))
    }

    fn plays(&mut self, file: &Path, root: &Node) -> Converted<Vec<String>> {
        self.context.playbook_folder = search::folder_of(file);
        let convert = |node: &Node| {
            self.entry(node, |this| {
                let keywords = Keywords::of(node, "a play")?;
                if is_import(&keywords) { this.import_playbook(&keywords) } else { this.play(&keywords) }
            })
        };
        Ok(yaml::items(root, "plays")?.iter().map(convert).collect())
    }

    fn import_playbook(&mut self, import: &Keywords) -> Converted<Vec<String>> {
        let action = action_of(import)?;
        let path =
            action.free_form.as_ref().ok_or_else(|| refusal("this names no playbook", &import.node))?;
        let written = path.text().trim();
        let inside =
            written.split_once("}}/").filter(|(start, _)| start.trim_matches(['{', ' ']) == "playbook_dir");
        let file = self.context.folder.join(inside.map_or(written, |(_, rest)| rest));
        if !file.is_file() {
            return Err(refusal(format!("cannot find the playbook `{written}`"), path));
        }
        let mut definitions = inline_parameters(&action);
        if let Some(vars) = import.get("vars") {
            definitions.extend(self.project.definitions(vars)?.iter().cloned());
        }
        let (computed, plain): (Vec<_>, Vec<_>) =
            definitions.into_iter().partition(|own| yaml::is_templated(&own.value));
        self.variables.bind(&plain, Level::Playbook, Home::Call);
        let inherited = &mut self.context.inherited;
        inherited.playbook_variables.retain(|outer| !plain.iter().any(|own| own.name == outer.name));
        inherited.playbook_variables.extend(computed);
        inherited.conditions.extend(import.list("when"));
        inherited.is_conditional |= !inherited.conditions.is_empty();
        let call = self.file_routine("flow", &file, |this, root| this.plays(&file, root))?;
        self.keep_unread(&plain);
        Ok([heading(import), Statement::new(call.unwrap_or_default()).with(self.tags(import)).lines(None)]
            .concat())
    }
}

pub fn is_surely_a_play(item: &Node) -> bool {
    let is_sign =
        |(key, _): &(Node, Node)| matches!(jinja::short_name(key.text()), "hosts" | "import_playbook");
    matches!(&item.kind, Kind::Map(entries) if entries.iter().any(is_sign))
}

fn is_import(keywords: &Keywords) -> bool {
    keywords
        .entries
        .iter()
        .any(|(key, _)| matches!(jinja::short_name(key.text()), "import_playbook" | "include"))
}
