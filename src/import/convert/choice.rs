//! Finds a file of tasks. One whose name is computed becomes a choice among the files that it may be.

use std::path::PathBuf;

use indexmap::IndexMap;

use super::Converter;
use super::copies::unanchored;
use super::keywords::loop_of;
use super::playbook::is_surely_a_play;
use crate::import::jinja::{self, Converted, Expression};
use crate::import::output::tree::{Block, Kind, Statement};
use crate::import::project::search;
use crate::import::project::yaml::{self, Keywords};
use crate::value::yaml::{self as nodes, Node};

/// The name of the `let` that holds what was computed.
const CHOSEN: &str = "chosen";

impl Converter<'_> {
    /// Where Ansible looks for a file of tasks, in order.
    fn task_directories(&self) -> Vec<PathBuf> {
        let role = self
            .context
            .roles
            .last()
            .into_iter()
            .flat_map(|role| [role.directory.join("tasks"), role.directory.clone()]);
        let includers = self.context.files.iter().rev().map(|file| search::directory_of(file));
        let playbook = &self.context.playbook_directory;
        [self.directory()]
            .into_iter()
            .chain(role)
            .chain(includers)
            .chain([playbook.clone(), playbook.join("tasks")])
            .collect()
    }

    /// The files that a path may name, each by the text that names it, from the first directory that has any.
    fn candidates(&mut self, path: &str) -> IndexMap<String, PathBuf> {
        let (anchor, rest) = unanchored(path);
        let pattern = search::wildcards(rest);
        for directory in
            self.anchor_directory(anchor).map_or_else(|| self.task_directories(), |directory| vec![directory])
        {
            let mut found = search::matching(&directory, &pattern, false);
            found.retain(|(_, file)| {
                let is_guess = pattern.contains('*');
                file.is_file()
                    && !(is_guess && self.context.files.contains(&search::identity(file)))
                    && self.holds_tasks(file)
            });
            if !found.is_empty() {
                return found.into_iter().collect();
            }
        }
        IndexMap::new()
    }

    fn holds_tasks(&mut self, file: &std::path::Path) -> bool {
        let is_task = |item: &Node| matches!(item.kind, nodes::Kind::Map(_)) && !is_surely_a_play(item);
        self.project.document(file).is_ok_and(|root| {
            root.is_null() || matches!(&root.kind, nodes::Kind::List(items) if items.iter().all(is_task))
        })
    }

    pub fn find_tasks(&self, path: &Node) -> Converted<PathBuf> {
        let (anchor, rest) = unanchored(path.text().trim());
        let directories = self
            .anchor_directory(anchor)
            .map_or_else(|| self.task_directories(), |directory| vec![directory]);
        let found = directories.into_iter().map(|directory| directory.join(rest)).find(|file| file.is_file());
        found.ok_or_else(|| jinja::mistake(format!("cannot find the file `{}`", path.text())).at(&path.span))
    }

    /// Also tells whether the task's loop was only the way to find the file.
    pub fn chosen_tasks(&mut self, task: &Keywords, path: &Node) -> Converted<(Block, bool)> {
        let text = path.text().trim();
        if !unanchored(text).1.contains(['{']) {
            let file = self.find_tasks(path)?;
            return Ok((vec![self.task_file(&file)?], false));
        }
        let first_found = first_found_terms(task, text);
        let (tried, may_miss) =
            first_found.as_ref().map_or_else(|| (vec![text.to_owned()], false), tried_paths);
        let mut files = IndexMap::new();
        for path in &tried {
            // With nothing to go by, only a file that some value names can be meant.
            let is_blind = search::wildcards(path).chars().all(|letter| letter == '*');
            let is_file = |text: &&String| [".yml", ".yaml"].iter().any(|ending| text.ends_with(ending));
            let named: Vec<_> = self
                .mentioned
                .iter()
                .filter(is_file)
                .filter(|text| !search::wildcards(text).starts_with('*'))
                .cloned()
                .collect();
            let own =
                |text: &String| yaml::scalars(&task.node).iter().any(|scalar| scalar.text().trim() == text);
            let named = if named.iter().any(own) { named.into_iter().filter(own).collect() } else { named };
            for path in if is_blind { named } else { vec![path.clone()] } {
                let is_anchored = unanchored(&path).0.is_some();
                files.extend(
                    self.candidates(&path).into_iter().map(|(name, file)| ((name, is_anchored), file)),
                );
            }
        }
        files.retain(|_, file| !self.context.files.contains(&search::identity(file)));
        let mut value = jinja::inline(text)?;
        if first_found.is_some() {
            let names =
                tried.iter().map(|path| jinja::inline(unanchored(path).1)).collect::<Converted<_>>()?;
            files = files.into_iter().map(|((name, _), file)| ((name, false), file)).collect();
            let present = Expression::List(files.keys().map(|(name, _)| Expression::string(name)).collect());
            let found = jinja::where_defined(Expression::List(names))
                .filter("select", vec![Expression::string("in"), present]);
            value = found.filter("first", vec![]).filter("default", vec![Expression::string("")]);
        }
        if files.is_empty() && !may_miss {
            self.summary.differs(
                &path.span,
                "no file of tasks in the project fits this name, so a host that comes here fails",
            );
        }
        let mut arms = Vec::new();
        for ((name, is_anchored), file) in files {
            let chosen = Expression::name(CHOSEN);
            let test = if is_anchored {
                chosen.method("endswith", vec![Expression::string(&format!("/{name}"))])
            } else {
                is_chosen(&name)
            };
            arms.push((test, vec![self.task_file(&file)?]));
        }
        Ok((
            choice(value, arms, may_miss),
            first_found.is_some() && loop_of(task).is_some_and(|(word, _)| word.ends_with("first_found")),
        ))
    }
}

pub fn is_chosen(name: &str) -> Expression {
    Expression::name(CHOSEN).binary("==", Expression::string(name))
}

/// It is in a block of its own, so that a condition around it holds for the name too.
pub fn choice(value: Expression, arms: Vec<(Expression, Block)>, may_miss: bool) -> Block {
    let missed = Expression::string("nothing was imported for ").binary("~", Expression::name(CHOSEN));
    let otherwise: Option<Block> = (!may_miss).then(|| vec![Statement::call("fail", vec![missed])]);
    let rest = if arms.is_empty() {
        otherwise.unwrap_or_default()
    } else {
        vec![Kind::If { arms, otherwise }.into()]
    };
    [vec![Kind::Let(CHOSEN.into(), value).into()], rest].concat()
}

/// If the path is just what `with_first_found`, or that lookup over one of the task's variables, finds.
fn first_found_terms(task: &Keywords, path: &str) -> Option<Node> {
    let variables = Keywords::of(task.get("vars").unwrap_or(&task.node), "").ok()?;
    let mentions = |text: &str, name: &str| {
        text.split(|letter: char| !crate::syntax::is_word(letter)).any(|word| word == name)
    };
    let source = match loop_of(task) {
        Some((word, terms)) if word.ends_with("first_found") => return Some(terms.clone()),
        Some((_, items)) if items.text().contains("first_found") => return None,
        _ => Some(path).filter(|path| path.contains("first_found"))?,
    };
    variables.entries.iter().find(|(name, _)| mentions(source, name.text())).map(|(_, terms)| terms.clone())
}

/// In order, and whether it is no error that none exists.
fn tried_paths(terms: &Node) -> (Vec<String>, bool) {
    let (mut paths, mut may_miss) = (Vec::new(), false);
    for term in yaml::one_or_many(terms) {
        let Ok(options) = Keywords::of(&term, "") else {
            paths.extend(yaml::scalars(&term).into_iter().map(|file| file.text().to_owned()));
            continue;
        };
        may_miss |= options.flag("skip") == Some(true);
        let directories: Vec<_> = options
            .list("paths")
            .iter()
            .map(|directory| format!("{}/", directory.text().trim_end_matches('/')))
            .collect();
        for directory in if directories.is_empty() { vec![String::new()] } else { directories } {
            paths.extend(options.list("files").iter().map(|file| format!("{directory}{}", file.text())));
        }
    }
    (paths, may_miss)
}
