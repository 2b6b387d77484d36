//! One `.play` file, and the names in it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Input, Output, paragraphs, wrap};
use crate::expr::{Builtin, jinja};
use crate::import::jinja::{Expression, is_name};
use crate::import::project::{Definition, Role, comment};
use crate::schema;
use crate::syntax::{Keyword, STATEMENT_WORDS};

const EXPRESSION_WORDS: [&str; 13] =
    ["and", "or", "not", "in", "is", "if", "else", "true", "false", "none", "True", "False", "None"];

pub struct Library {
    pub path: PathBuf,
    /// Its name in the files that use it.
    pub alias: String,
    pub role: Option<Rc<Role>>,
    pub uses: BTreeSet<usize>,
    /// The inputs that it or its templates read.
    pub reads: BTreeSet<String>,
    /// Comments that belong to no statement.
    pub remarks: Vec<String>,
    routines: Vec<Routine>,
}

struct Routine {
    /// The documentation and the word `task` or `flow`.
    opening: String,
    name: String,
    /// The parameters and the body.
    rest: String,
}

impl Library {
    pub(super) fn new(path: PathBuf, alias: String, role: Option<Rc<Role>>) -> Self {
        Self {
            path,
            alias,
            role,
            uses: BTreeSet::new(),
            reads: BTreeSet::new(),
            remarks: vec![],
            routines: vec![],
        }
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Gives its name. A file that converts differently for two callers is defined twice.
    pub fn define(&mut self, opening: String, name: &str, rest: String) -> String {
        if let Some(same) = self.routines.iter().find(|other| other.opening == opening && other.rest == rest)
        {
            return same.name.clone();
        }
        let name = identifier(name, "tasks");
        let is_built_in = schema::module(&name).is_some() || jinja::function_names().contains(&name.as_str());
        let name = if is_built_in { format!("{name}_tasks") } else { name };
        let name = numbered(&name, |name| self.routines.iter().any(|other| other.name == name));
        self.routines.push(Routine { opening, name: name.clone(), rest });
        name
    }
}

impl Output {
    pub(super) fn text_of(&self, index: usize, plays: &[String]) -> String {
        let library = &self.libraries[index];
        let origin = library
            .role
            .as_ref()
            .map(|role| comment(&format!("The role {}, imported from Ansible.", role.name)));
        let title = origin.unwrap_or("# Imported from Ansible.".into()).replace("# ", "#! ");
        let climb = match library.folder().components().count() {
            0 => "./".to_owned(),
            depth => "../".repeat(depth),
        };
        let uses = library.uses.iter().map(|used| {
            let used = &self.libraries[*used];
            format!(
                "use {} as {}",
                Expression::string(&format!("{climb}{}", used.path.display())),
                used.alias
            )
        });
        let foreign = library.reads.iter().filter_map(|name| {
            self.inputs
                .get(name)
                .filter(|input| input.home != index)
                .map(|input| format!("input {name}: {}", input.kind))
        });
        let mut foreign: Vec<String> = foreign.collect();
        if !foreign.is_empty() {
            foreign.insert(0, "# These have their defaults in other files.".into());
        }
        let mut sections = vec![title, uses.collect::<Vec<_>>().join("\n"), self.declarations(index)];
        sections.extend([library.remarks.join("\n"), foreign.join("\n")]);
        // A caller is defined after what it calls, and is what a reader wants first.
        let (entries, helpers): (Vec<_>, Vec<_>) =
            library.routines.iter().partition(|routine| routine.name == "main" && library.role.is_some());
        let routines = entries.into_iter().chain(helpers);
        sections.extend(routines.map(|Routine { opening, name, rest }| format!("{opening} {name}{rest}")));
        sections.extend_from_slice(plays);
        sections.retain(|section| !section.is_empty());
        sections.join("\n\n") + "\n"
    }

    /// A variable that has no declaration of its own, as a comment.
    pub fn set_aside(&self, definition: &Definition) -> String {
        let why = match self.reasons.get(&definition.name) {
            Some(reason) => format!("Written out where it is read, as {reason}:"),
            None if self.inputs.contains_key(&definition.name) => {
                "Another definition gives the default:".to_owned()
            }
            None => "No converted task reads this:".to_owned(),
        };
        [&definition.comments[..], &[comment(&why), definition.quoted()]].concat().join("\n")
    }

    /// A role's variables keep their order, and one that is no input stays as a comment.
    fn declarations(&self, index: usize) -> String {
        let mut own: Vec<_> = self.inputs.iter().filter(|(_, input)| input.home == index).collect();
        let mut lines = Vec::new();
        if let Some(role) = &self.libraries[index].role {
            for definition in role.defaults.iter().chain(role.vars.iter()) {
                let is_it =
                    |input: &Input| input.definition.as_ref().is_some_and(|own| Rc::ptr_eq(own, definition));
                lines.push(if let Some(place) = own.iter().position(|(_, input)| is_it(input)) {
                    let (name, input) = own.remove(place);
                    declaration(name, input)
                } else {
                    self.set_aside(definition)
                });
            }
            lines.extend(Some(role.comments.join("\n")).filter(|comments| !comments.is_empty()));
        }
        lines.extend(own.into_iter().map(|(name, input)| declaration(name, input)));
        paragraphs(&lines)
    }
}

fn declaration(name: &str, input: &Input) -> String {
    let default = input.default.as_ref().map(|default| format!(" = {}", wrap(default, name.len() + 14)));
    let mut line = format!("input {name}: {}{}", input.kind, default.unwrap_or_default());
    if !input.differences.is_empty() {
        line = format!("{line} # differs: {}", Vec::from_iter(input.differences.clone()).join("; "));
    }
    [&input.comments[..], &[line]].concat().join("\n")
}

pub fn is_identifier(name: &str) -> bool {
    is_name(name) && !EXPRESSION_WORDS.contains(&name)
}

/// A name for a task or a library. `noun` mends one that would not do.
pub fn identifier(text: &str, noun: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("_").to_lowercase();
    let is_reserved = Keyword::all().map(Keyword::word).chain(STATEMENT_WORDS).any(|word| word == name)
        || Builtin::named(&name).is_some()
        || ["builtin", "order", "loop", "result", "error"].contains(&name.as_str());
    match name.as_str() {
        "" => noun.to_owned(),
        _ if is_reserved => format!("{name}_{noun}"),
        _ if !is_identifier(&name) => format!("{noun}_{name}"),
        _ => name,
    }
}

/// The name itself, or the first of `name_2`, `name_3`… that is free.
pub fn numbered(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let others = (2..usize::MAX).map(|number| format!("{name}_{number}"));
    [name.to_owned()].into_iter().chain(others).find(|name| !is_taken(name)).unwrap_or_default()
}
