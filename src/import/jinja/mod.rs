//! Ansible's Jinja, said in rollplay's terms.
//!
//! Text is parsed into an [`Expression`] as it was written, translated into another, and printed.

mod computed_names;
mod condition;
mod editor;
mod expression;
mod extent;
mod filters;
mod holds;
mod inline;
mod lookups;
mod magic;
mod members;
mod outcome;
mod parse;
mod print;
mod quote;
mod reads;
mod template;
#[cfg(test)]
pub(super) mod tests;
mod translate;

pub use expression::{Expression, Piece};
pub use holds::Holds;
pub use lookups::lookup;
pub use magic::NO_LOCAL_FACTS;
pub use print::is_name;
pub use reads::{Read, condition_reads, local_paths, reads};
pub use template::{Rendering, template, template_file};

use self::expression::Form;
use self::translate::Translator;
use crate::diag::{Diagnostic, Span};
pub use crate::expr::jinja::short_name;
use crate::value::yaml::{Kind, Node};

pub type Converted<T> = Result<T, Diagnostic>;

/// What a local file is for, which decides where Ansible looks for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Search {
    Files,
    Templates,
    Passwords,
}

impl Search {
    /// That of a role or a playbook which is tried first.
    pub fn folder(self) -> &'static str {
        match self {
            Self::Files => "files",
            Self::Templates => "templates",
            Self::Passwords => "",
        }
    }
}

/// What the names and the local files of one place in a playbook have become.
pub trait Names {
    /// `guarded` is whether the read is under `default` or `is defined`.
    fn variable(&mut self, name: &str, guarded: bool) -> Converted<Expression>;

    /// One of Ansible's own names that depends on the place, such as `role_path`.
    fn special(&mut self, _name: &str) -> Option<Expression> {
        None
    }

    /// Is told that the name is read through `hostvars`.
    fn host_variable(&mut self, name: &str) -> Holds;

    /// The path as the new playbook must write it.
    fn local_file(&mut self, search: Search, path: Expression) -> Converted<Expression>;

    /// A place in which [`template_file`] leaves word for [`template`].
    fn rendering(&mut self) -> &mut Rendering;

    /// Stores a template that is already converted, and gives its path.
    fn new_template(&mut self, text: String) -> String;

    /// Every variable that is defined here, for a read whose name is computed.
    fn defined(&mut self) -> Vec<String> {
        Vec::new()
    }

    /// Whether the variable has become an input, which `host.vars` has too.
    fn is_input(&self, _name: &str) -> bool {
        false
    }

    /// Whether the playbook reads a field of this name from any variable.
    fn reads_field(&mut self, _name: &str) -> bool {
        false
    }

    /// Is told how the result differs from the original.
    fn note(&mut self, _how: &str) {}

    /// Is told of each read of a variable.
    fn saw(&mut self, _read: Read) {}
}

/// Any YAML value. A string that is one `{{ }}` keeps that value's type.
pub fn value(node: &Node, names: &mut dyn Names) -> Converted<Expression> {
    match &node.kind {
        Kind::Scalar(scalar) if scalar.is_sealed() => {
            Err(unsupported("a `!vault` value is read only in a file of variables").at(&node.span))
        }
        Kind::Scalar(scalar) => match scalar.value.as_str().filter(|_| !scalar.never_template) {
            Some(text) => placed(Translator::new(names).inline(text), &node.span),
            None => placed(Expression::constant(&scalar.value), &node.span),
        },
        Kind::List(items) => {
            items.iter().map(|item| value(item, names)).collect::<Converted<_>>().map(Expression::list)
        }
        Kind::Map(entries) => {
            let entries = entries.iter().map(|(key, item)| Ok((value(key, names)?, value(item, names)?)));
            entries.collect::<Converted<_>>().map(Expression::map)
        }
    }
}

/// Always a string literal.
pub fn text(node: &Node, names: &mut dyn Names) -> Converted<Expression> {
    Ok(Expression::interpolation(vec![Piece::Value(value(node, names)?)]))
}

/// The value of `when` and its kin: a bare expression, a boolean, or a list that must all hold.
pub fn condition(node: &Node, names: &mut dyn Names) -> Converted<Expression> {
    match (&node.kind, node.scalar().and_then(|scalar| scalar.value.as_str())) {
        (Kind::List(items), _) => {
            let all = items.iter().map(|item| condition(item, names)).collect::<Converted<Vec<_>>>()?;
            Ok(all.into_iter().reduce(Expression::and).unwrap_or_else(|| Expression::boolean(true)))
        }
        (Kind::Map(_), _) => {
            Err(unsupported("YAML reads this condition as a map; put it in quotes").at(&node.span))
        }
        _ if node.is_null() || node.text().trim().is_empty() => Ok(Expression::boolean(true)),
        (_, Some(_)) => Ok(bare(node, false, names)?.truth()),
        (_, None) => Ok(value(node, names)?.truth()),
    }
}

/// An expression without `{{ }}` around it.
pub fn bare(node: &Node, guarded: bool, names: &mut dyn Names) -> Converted<Expression> {
    placed(Translator::new(names).bare(node.text(), guarded), &node.span)
}

/// A keyword or an argument that Ansible reads as a boolean, whether it is `yes`, `"true"` or a template.
pub fn flag(node: &Node, names: &mut dyn Names) -> Converted<Expression> {
    Ok(value(node, names)?.into_flag())
}

pub fn unsupported(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("unsupported", message)
}

/// An error that has no place yet gets this one.
pub fn placed<T>(outcome: Converted<T>, span: &Span) -> Converted<T> {
    outcome.map_err(|error| if error.span.is_none() { error.at(span) } else { error })
}
