//! Makes one `.play` file of each playbook and each file of tasks or handlers that the playbook reaches.

mod choice;
mod copies;
mod handlers;
mod include;
mod keywords;
mod play;
mod playbook;
mod plugins;
mod roles;
mod step;
mod task;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use indexmap::IndexMap;

use self::handlers::Handler;
use self::roles::UsedRole;
#[cfg(test)]
pub use self::task::action_of;
use super::action::Catalogue;
use super::jinja::{Expression, MISTAKE};
use super::output::tree::{Block, Kind, Statement};
use super::output::{Document, Output, numbered};
use super::project::yaml::refusal;
use super::project::{Project, Role, comment, dedented, search};
use super::{Converted, Imported, Summary};
use crate::ansible::ModuleDoc;
use crate::diag::Diagnostic;
use crate::graph::Place;
use crate::value::yaml::Node;

/// As deep as the run lets calls go.
const DEEPEST: usize = 50;
/// Roles that each depend on several others can multiply without end.
const MOST_ENTRIES: usize = 200_000;

pub fn convert(project: &mut Project, catalogue: &mut Catalogue) -> Converted<Imported> {
    let mut converter = Converter {
        document: Document::at(project.playbook.with_extension("play")),
        project,
        catalogue,
        output: Output::default(),
        summary: Summary::default(),
        context: Context::default(),
        roles: Roles::new(),
        libraries: HashMap::new(),
        handler_files: HashMap::new(),
        modules: IndexMap::new(),
        converted: HashSet::new(),
        copied: HashSet::new(),
        mentioned: BTreeSet::new(),
        plugins: HashSet::new(),
        repeats: None,
        entries: 0,
    };
    converter.document.body = converter.main_playbook()?;
    converter.declare_modules();
    converter.finish_copies();
    let (playbook, files) = converter.output.finish(converter.document);
    Ok(Imported { playbook, files, summary: converter.summary })
}

/// By their directories, in the order of their first use.
type Roles = IndexMap<PathBuf, UsedRole>;

struct Converter<'a> {
    project: &'a mut Project,
    catalogue: &'a mut Catalogue,
    output: Output,
    summary: Summary,
    /// The file that is being written.
    document: Document,
    context: Context,
    /// Those that the play or the file in hand has reached so far.
    roles: Roles,
    /// By the original, and by the `module_defaults` that it was converted under.
    libraries: HashMap<(PathBuf, Vec<Place>), Library>,
    handler_files: HashMap<PathBuf, (Library, Vec<Handler>)>,
    /// Ansible's own that are called, by their names here.
    modules: IndexMap<String, ModuleDoc>,
    /// The originals that have become `.play` files.
    converted: HashSet<PathBuf>,
    copied: HashSet<PathBuf>,
    /// The short strings of all YAML so far, among which a computed name of a file or role is looked for.
    mentioned: BTreeSet<String>,
    /// The name and text of each of the project's own filter, test and lookup plugins.
    plugins: HashSet<String>,
    /// The task by which the file in hand includes itself at its end.
    repeats: Option<Place>,
    entries: usize,
}

/// What holds from some point of the conversion inwards.
#[derive(Clone, Default)]
struct Context {
    /// The files that are being converted, outermost first.
    files: Vec<PathBuf>,
    playbook_directory: PathBuf,
    /// Outermost first.
    roles: Vec<Rc<Role>>,
    module_defaults: Vec<Node>,
    /// Whether a host may never come here.
    is_conditional: bool,
}

/// A converted file.
#[derive(Clone)]
struct Library {
    /// `None` if it does nothing.
    path: Option<PathBuf>,
    roles: Roles,
}

impl Converter<'_> {
    /// Converts one play, task or role, below the YAML's comments. What cannot be converted becomes a placeholder
    /// that `check` refuses.
    fn entry(&mut self, node: &Node, convert: impl FnOnce(&mut Self) -> Converted<Statement>) -> Statement {
        let context = self.context.clone();
        self.entries += 1;
        let converted = if self.entries > MOST_ENTRIES {
            Err(refusal("the playbook's roles multiply beyond what can be converted", node))
        } else {
            convert(self)
        };
        self.context = context;
        let statement = converted.unwrap_or_else(|error| {
            task::count_as_unconverted(node, &mut self.summary);
            let reason = Expression::string(&self.summary.refuse(&node.span, &error));
            Statement::call("unconverted", vec![reason]).below([comment(&dedented(node, node))])
        });
        statement.below(self.project.comments.take(node, node))
    }

    /// Where Ansible too would fail only a host that comes to it, the original may be right for all of its hosts.
    fn failing(&mut self, task: &Node, error: Diagnostic) -> Converted<Expression> {
        if error.code != MISTAKE || !self.context.is_conditional {
            return Err(error);
        }
        self.summary.mistake(&task.span, &error);
        Ok(Expression::call("fail", vec![Expression::string(&error.message)]))
    }

    fn directory(&self) -> PathBuf {
        self.context
            .files
            .last()
            .map_or_else(|| self.context.playbook_directory.clone(), |file| search::directory_of(file))
    }

    fn in_file(
        &mut self,
        file: &Path,
        convert: impl FnOnce(&mut Self, &Node) -> Converted<Block>,
    ) -> Converted<Block> {
        let (root, identity) = (self.project.document(file)?, search::identity(file));
        if self.context.files.contains(&identity) || self.context.files.len() >= DEEPEST {
            let message = format!("{} includes itself, or lies too deep among includes", search::shown(file));
            return Err(refusal(message, &root));
        }
        let outer = self.context.clone();
        self.converted.insert(identity.clone());
        self.context.files.push(identity);
        self.project.comments.give_back(&root);
        self.copy_named_in(&root);
        let converted = convert(self, &root);
        self.context = outer;
        let rest = Statement::default().below(self.project.comments.take_rest(&root));
        Ok(converted?.into_iter().chain([rest]).collect())
    }

    /// Writes a file of its own for the original. `convert` gives its declarations.
    fn library(
        &mut self,
        file: &Path,
        convert: impl FnOnce(&mut Self) -> Converted<Block>,
    ) -> Converted<Library> {
        let place = self.output.place(&search::identity(file));
        let named = |stem: &str| place.with_file_name(format!("{stem}.play"));
        let is_taken = |stem: &str| {
            named(stem) == self.project.playbook.with_extension("play")
                || self.output.documents.iter().any(|other| other.path == named(stem))
        };
        let path = named(&numbered(&place.file_stem().unwrap_or_default().to_string_lossy(), is_taken));
        let outer = std::mem::replace(&mut self.document, Document::at(path.clone()));
        let outer_roles = std::mem::take(&mut self.roles);
        let body = convert(self);
        let mut document = std::mem::replace(&mut self.document, outer);
        let roles = std::mem::replace(&mut self.roles, outer_roles);
        document.body = body?;
        let path = (!document.body.is_empty()).then_some(path);
        self.output.documents.extend(path.as_ref().map(|_| document));
        Ok(Library { path, roles })
    }

    /// The call of the file's `main`, which is a `task` or a `flow`.
    fn call_of(
        &mut self,
        file: &Path,
        word: &'static str,
        convert: impl FnOnce(&mut Self, &Node) -> Converted<Block>,
    ) -> Converted<Statement> {
        let defaults = self.context.module_defaults.iter().map(|node| Place::of(&node.span)).collect();
        let key = (search::identity(file), defaults);
        if !self.libraries.contains_key(&key) {
            let library = self.library(file, |this| {
                let body = this.in_file(file, convert)?;
                let is_empty = body.iter().all(Statement::is_nothing);
                Ok((!is_empty)
                    .then(|| Kind::Routine { word, name: "main".into(), body }.into())
                    .into_iter()
                    .collect())
            })?;
            self.libraries.insert(key.clone(), library);
        }
        let Library { path, roles } = self.libraries[&key].clone();
        self.note_roles(roles);
        let call = |path: PathBuf| {
            Statement::call(&format!("{}.main", self.document.library(&path, &title(&path))), vec![])
        };
        Ok(path.map(call).unwrap_or_default())
    }

    fn task_file(&mut self, file: &Path) -> Converted<Statement> {
        self.call_of(file, "task", |this, root| {
            let again = this.last_include_of(file, root);
            let outer = std::mem::replace(&mut this.repeats, again);
            let body = this.tasks(Some(root));
            this.repeats = outer;
            Ok(if again.is_some() { include::repeating(body?, &title(file)) } else { body? })
        })
    }
}

/// One `main` is told from another by its role or directory.
fn title(path: &Path) -> String {
    let parts = path.with_extension("");
    let mut parts = parts.iter().rev().map(|part| part.to_string_lossy());
    let name = parts.find(|part| !matches!(&**part, "main" | "tasks" | "handlers")).unwrap_or_default();
    name.rsplit('.').next().unwrap_or_default().trim_start_matches("ansible-role-").to_owned()
}
