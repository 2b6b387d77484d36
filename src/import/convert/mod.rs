//! Walks a playbook in the order in which it would run, and writes each part anew.
//!
//! How a thing is best written often depends on what comes later: a result needs `set` only if something far away
//! reads it. So the walk is repeated, each time with the `Lessons` of the last, until it learns nothing new.

mod beside_playbook;
mod block;
mod choice;
mod facts;
mod finding;
mod handlers;
mod include;
mod keywords;
mod label;
mod lessons;
mod local_files;
mod loops;
mod meta;
mod modifiers;
mod names;
mod play;
mod playbook;
mod roles;
mod routine;
mod settings;
mod special;
mod step;
mod task;
mod variable_files;

use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;

use self::keywords::Inherited;
use self::lessons::Lessons;
use self::names::Variables;
use self::play::Play;
#[cfg(test)]
pub use self::task::action_of;
use super::output::{MAIN, Output};
use super::project::{Project, Role, comment, quoted, search};
use super::{Converted, Imported, Summary, jinja};
use crate::diag::Diagnostic;
use crate::value::yaml::Node;

const MOST_WALKS: usize = 12;
/// Tasks and reads of variables in one walk. Includes and variables can multiply without end.
const MOST_WORK: usize = 1_000_000;

pub fn convert(project: &mut Project) -> Converted<Imported> {
    let mut lessons = Lessons::default();
    let mut walk = 0;
    loop {
        walk += 1;
        let before = lessons.clone();
        let mut converter = Converter::new(project, lessons, walk == 1);
        let plays = converter.main_playbook()?;
        converter.spend(0)?;
        converter.lessons.note_names(&converter.output);
        if walk > 1 && converter.lessons == before || walk == MOST_WALKS {
            converter.list_what_is_left_out();
            let (playbook, files) = converter.output.finish(&plays);
            return Ok(Imported { playbook, files, summary: converter.summary });
        }
        lessons = if walk == 1 { converter.lessons.structure_only() } else { converter.lessons };
    }
}

struct Converter<'a> {
    project: &'a mut Project,
    lessons: Lessons,
    /// The first walk does not know a play's roles and handlers in advance.
    is_first_walk: bool,
    output: Output,
    summary: Summary,
    variables: Variables,
    play: Play,
    context: Context,
    /// How the task in hand differs from Ansible's.
    differences: Vec<String>,
    /// The comments among its variables.
    remarks: Vec<String>,
    /// The templates that have been converted.
    templates: HashSet<PathBuf>,
    /// Roles' handlers that some play did not notify.
    idle_handlers: Vec<Node>,
    rendering: super::jinja::Rendering,
    work: usize,
}

/// What holds from some point of the walk inwards.
#[derive(Clone, Default)]
struct Context {
    /// The files that are being converted, outermost first.
    files: Vec<PathBuf>,
    /// The folders of the innermost playbook and of the innermost file.
    playbook_folder: PathBuf,
    folder: PathBuf,
    /// Outermost first.
    roles: Vec<Rc<Role>>,
    inherited: Inherited,
    /// A loop's items, if they are written out. They narrow the files that a computed path may name.
    items: Option<Node>,
    /// The templates that are being converted, which may include each other.
    templates: Vec<PathBuf>,
}

impl<'a> Converter<'a> {
    fn new(project: &'a mut Project, lessons: Lessons, is_first_walk: bool) -> Self {
        let mut output = Output::new(&project.playbook);
        output.reasons.clone_from(&lessons.contextual);
        Self {
            output,
            project,
            lessons,
            is_first_walk,
            summary: Summary::default(),
            variables: Variables::new(MAIN),
            play: Play::default(),
            context: Context::default(),
            differences: vec![],
            remarks: vec![],
            templates: HashSet::new(),
            idle_handlers: vec![],
            rendering: super::jinja::Rendering::default(),
            work: 0,
        }
    }

    fn spend(&mut self, work: usize) -> Converted<()> {
        self.work += work;
        if self.work > MOST_WORK {
            let message = "the playbook's includes or variables multiply beyond what can be converted";
            return Err(Diagnostic::error("too-large", message));
        }
        Ok(())
    }

    fn differs(&mut self, how: impl Into<String>) {
        let how = how.into();
        if !self.differences.contains(&how) {
            self.differences.push(how);
        }
    }

    /// Converts one play, task or role. Nothing that it binds or inherits outlasts it. What cannot be converted
    /// becomes a mark, and the YAML's comments go above the outcome.
    fn entry(&mut self, node: &Node, convert: impl FnOnce(&mut Self) -> Converted<Vec<String>>) -> String {
        let (context, extent) = (self.context.clone(), self.variables.extent());
        let outer = (std::mem::take(&mut self.differences), std::mem::take(&mut self.remarks));
        let converted = self.spend(10).and_then(|()| convert(self));
        self.context = context;
        self.variables.return_to(extent);
        let differences = std::mem::replace(&mut self.differences, outer.0);
        let mut lines = self.project.comments.take(node, node);
        lines.extend(std::mem::replace(&mut self.remarks, outer.1));
        match converted {
            Ok(statements) => {
                for how in differences {
                    self.summary.differs(&node.span, &how);
                    lines.push(comment(&format!("differs: {how}")));
                }
                lines.extend(statements.into_iter().filter(|statement| !statement.is_empty()));
            }
            Err(error) => {
                lines.push(quoted(node, node));
                lines.push(self.marked_task(node, &error));
            }
        }
        lines.join("\n")
    }

    /// A call that `check` refuses.
    fn mark(&mut self, node: &Node, error: &Diagnostic) -> String {
        format!("unconverted({})", jinja::Expression::string(&self.summary.mark(&node.span, error)))
    }

    fn list_what_is_left_out(&mut self) {
        let roles: Vec<_> = self.output.libraries.iter().filter_map(|library| library.role.clone()).collect();
        for role in roles {
            let under = |part: &str| search::files_under(&role.folder.join(part));
            let tasks = under("tasks").into_iter().filter(|file| !self.project.has_read(file));
            let templates = under("templates")
                .into_iter()
                .filter(|file| !self.templates.contains(&search::identity(file)));
            let unused =
                tasks.chain(templates).map(|file| format!("{}: nothing names it", search::shown(&file)));
            self.summary.left_out.extend(unused.collect::<Vec<_>>());
        }
        for handler in std::mem::take(&mut self.idle_handlers) {
            if !self.summary.has_counted(&handler.span) {
                self.summary.leave_out(&handler.span, "no converted task notifies this handler");
            }
        }
    }
}
