//! A list of plays, and `import_playbook`.

use std::path::Path;

use super::Converter;
use super::copies::unanchored;
use super::task::{action_of, heading};
use crate::import::jinja::{self, Converted};
use crate::import::output::tree::{Block, Statement};
use crate::import::project::search;
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::syntax::Keyword;
use crate::value::yaml::{Kind, Node};

/// Files that only include another.
const DEEPEST: usize = 10;

impl Converter<'_> {
    pub fn main_playbook(&mut self) -> Converted<Block> {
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
        self.context.playbook_directory = search::directory_of(&file);
        self.copy_configuration();
        self.in_file(&file, Self::plays)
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
            Some(search::directory_of(file).join(action.free_form?.text().trim()))
        };
        let files: Vec<_> = items.iter().map(included).collect::<Option<_>>().unwrap_or_default();
        files.first().is_some_and(|first| depth == 0 || self.may_hold_plays(first, depth - 1))
    }

    fn plays(&mut self, root: &Node) -> Converted<Block> {
        self.copy_beside_playbook();
        let convert = |node: &Node| {
            self.entry(node, |this| {
                let keywords = Keywords::of(node, "a play")?;
                if is_import(&keywords) { this.import_playbook(&keywords) } else { this.play(&keywords) }
            })
        };
        Ok(yaml::items(root, "plays")?.iter().map(convert).collect())
    }

    fn import_playbook(&mut self, import: &Keywords) -> Converted<Statement> {
        let action = action_of(import)?;
        let path =
            action.free_form.as_ref().ok_or_else(|| refusal("this names no playbook", &import.node))?;
        let written = path.text().trim();
        // A collection names its own playbooks `namespace.collection.name`.
        let collected = written.splitn(3, '.').nth(2).map(|name| format!("{name}.yml"));
        let mut files = [unanchored(written).1.to_owned()]
            .into_iter()
            .chain(collected)
            .map(|name| self.directory().join(name));
        let file = files.find(|file| file.is_file());
        let file = file.ok_or_else(|| refusal(format!("cannot find the playbook `{written}`"), path))?;
        let directory = search::directory_of(&search::identity(&file));
        let has_own = ["group_vars", "host_vars"].iter().any(|part| directory.join(part).is_dir());
        if has_own && directory != search::directory_of(&self.project.playbook) {
            let how = "the `group_vars` and `host_vars` beside this playbook are not read; move them beside the inventory";
            self.summary.differs(&path.span, how);
        }
        let mut modifiers = self.modifiers(import, Keyword::Vars)?;
        modifiers.extend(super::include::inline_parameters(&action, Keyword::Vars)?);
        self.context.playbook_directory = directory;
        Ok(self.call_of(&file, "flow", Self::plays)?.with(modifiers).below(heading(import)))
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
