//! Questions about YAML nodes.

use std::sync::Arc;

use crate::diag::Diagnostic;
use crate::import::jinja::{Converted, unsupported};
use crate::value::yaml::{Kind, Node};

/// A play, a task, or any other map of keywords.
#[derive(Clone)]
pub struct Keywords {
    pub node: Node,
    pub entries: Arc<[(Node, Node)]>,
}

impl Keywords {
    /// `what` has its article.
    pub fn of(node: &Node, what: &str) -> Converted<Self> {
        match &node.kind {
            Kind::Map(entries) => Ok(Self { node: node.clone(), entries: Arc::clone(entries) }),
            _ => Err(refusal(format!("{what} must be a map, but this is {}", node.describe()), node)),
        }
    }

    pub fn none_at(node: &Node) -> Self {
        Self { node: node.clone(), entries: Arc::new([]) }
    }

    /// A keyword without a value is not there.
    pub fn get(&self, keyword: &str) -> Option<&Node> {
        let found = self.entries.iter().find(|(key, _)| key.text() == keyword);
        found.map(|(_, value)| value).filter(|value| !value.is_null())
    }

    /// `None` if it is not there, or is computed.
    pub fn flag(&self, keyword: &str) -> Option<bool> {
        self.get(keyword).and_then(literal_flag)
    }

    pub fn first_of(&self, keywords: &[&str]) -> Option<&Node> {
        keywords.iter().find_map(|keyword| self.get(keyword))
    }

    pub fn list(&self, keyword: &str) -> Vec<Node> {
        self.get(keyword).map(one_or_many).unwrap_or_default()
    }

    pub fn only(&self, is_kept: impl Fn(&str) -> bool) -> Self {
        let entries = self.entries.iter().filter(|(key, _)| is_kept(key.text())).cloned().collect();
        Self { node: self.node.clone(), entries }
    }
}

pub fn refusal(message: impl Into<String>, node: &Node) -> Diagnostic {
    unsupported(message).at(&node.span)
}

pub fn one_or_many(node: &Node) -> Vec<Node> {
    match &node.kind {
        Kind::List(items) => items.to_vec(),
        _ if node.is_null() => vec![],
        _ => vec![node.clone()],
    }
}

/// The items of what must be a list, or nothing at all. `what` is in the plural.
pub fn items(node: &Node, what: &str) -> Converted<Vec<Node>> {
    if matches!(node.kind, Kind::List(_)) || node.is_null() {
        return Ok(one_or_many(node));
    }
    Err(refusal(format!("expected a list of {what}, but this is {}", node.describe()), node))
}

pub fn is_templated(node: &Node) -> bool {
    node.any_scalar(&|scalar| {
        !scalar.never_template && ["{{", "{%"].iter().any(|mark| scalar.text.contains(mark))
    })
}

/// `None` for what only a run can tell.
pub fn literal_flag(node: &Node) -> Option<bool> {
    flag_in(node.text())
}

pub fn flag_in(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "on" | "y" | "1" => Some(true),
        "false" | "no" | "off" | "n" | "0" => Some(false),
        _ => None,
    }
}

/// Every scalar in it, keys aside.
pub fn scalars(node: &Node) -> Vec<&Node> {
    match &node.kind {
        Kind::Scalar(_) => vec![node],
        Kind::List(items) => items.iter().flat_map(scalars).collect(),
        Kind::Map(entries) => entries.iter().flat_map(|(_, value)| scalars(value)).collect(),
    }
}

/// The whole lines from the start of one node to the end of another, as a range of their source.
pub fn lines(first: &Node, last: &Node) -> std::ops::Range<usize> {
    let text = &first.span.source.text;
    let end = text.floor_char_boundary(end(if last.is_null() { first } else { last }));
    let end = text[..end].trim_end().len().max(first.span.start);
    let start = text[..first.span.start].rfind('\n').map_or(0, |newline| newline + 1);
    start..text[end..].find('\n').map_or(text.len(), |newline| end + newline)
}

/// The span of a list or map covers only its start.
fn end(node: &Node) -> usize {
    let inner = match &node.kind {
        Kind::Scalar(_) => None,
        Kind::List(items) => items.iter().map(end).max(),
        Kind::Map(entries) => {
            entries.iter().map(|(key, value)| if value.is_null() { end(key) } else { end(value) }).max()
        }
    };
    inner.unwrap_or_default().max(node.span.end)
}
