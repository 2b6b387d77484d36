//! Builds the tree of one document from the parser's events.

use std::collections::HashMap;
use std::sync::Arc;

use granit_parser::{Event, Parser, ScalarStyle, StrInput, Tag};
use indexmap::IndexMap;

use super::mistakes::{QUOTE_HELP, invalid, no_break_space, syntax_error};
use super::node::{Kind, Node, Scalar};
use super::scalar::{resolve, resolve_as};
use crate::diag::{Diagnostic, Source, Span};
use crate::value::vault::VaultValue;
use crate::value::{Value, from_json};

const MAX_DEPTH: usize = 100;
/// How many values aliases may add to a document. A long string counts as several.
const MAX_ALIASED: usize = 1_000_000;
/// The same for all of its values.
const MAX_VALUES: usize = 2_000_000;
const BYTES_PER_VALUE: usize = 64;

pub struct Document {
    pub root: Node,
    /// Keys that were written twice.
    pub warnings: Vec<Diagnostic>,
}

pub fn compose(source: &Arc<Source>) -> Result<Document, Diagnostic> {
    let mut composer = composer(source);
    let root = composer.stream()?;
    Ok(Document { root, warnings: composer.warnings })
}

/// Of a text that may have several documents.
pub(super) fn compose_all(source: &Arc<Source>) -> Result<Vec<Node>, Diagnostic> {
    let mut composer = composer(source);
    std::iter::from_fn(|| composer.document().transpose()).map(|found| Ok(found?.0)).collect()
}

fn composer(source: &Arc<Source>) -> Composer<'_> {
    let text = source.text.as_str();
    let options = granit_parser::options! { emit_comments: false, block_scalar_eof_without_line_feed: true };
    Composer {
        source,
        parser: Parser::new_from_str_with_options(text, options),
        is_json: text.trim_start().starts_with(['{', '['])
            && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok(),
        anchors: HashMap::new(),
        size: 0,
        aliased: 0,
        deepest: 0,
        warnings: vec![],
    }
}

struct Anchored {
    node: Node,
    size: usize,
    height: usize,
}

/// What a node inherits from those that hold it.
#[derive(Clone, Copy, Default)]
struct Within {
    depth: usize,
    never_template: bool,
}

struct Composer<'a> {
    source: &'a Arc<Source>,
    parser: Parser<'a, StrInput<'a>>,
    /// JSON has numbers that YAML 1.1 takes for text, such as `1e3`.
    is_json: bool,
    anchors: HashMap<usize, Anchored>,
    size: usize,
    aliased: usize,
    deepest: usize,
    warnings: Vec<Diagnostic>,
}

impl<'a> Composer<'a> {
    fn stream(&mut self) -> Result<Node, Diagnostic> {
        let nothing = Scalar { value: Value::from(()), text: "".into(), never_template: false };
        let mut root = Node { kind: Kind::Scalar(nothing), span: self.source.span(0..0) };
        while let Some((node, start)) = self.document()? {
            if root.is_null() {
                root = node;
            } else if !node.is_null() {
                let error = invalid("a second YAML document starts here", &start);
                return Err(error.help("keep one document in a file: remove this `---`"));
            }
        }
        Ok(root)
    }

    /// The next one's root, and where it starts.
    fn document(&mut self) -> Result<Option<(Node, Span)>, Diagnostic> {
        loop {
            match self.event()? {
                (Event::StreamEnd { .. }, _) => return Ok(None),
                (Event::DocumentStart { .. }, start) => {
                    if let Some(node) = self.node(Within::default())? {
                        return Ok(Some((node, start)));
                    }
                }
                _ => {}
            }
        }
    }

    fn event(&mut self) -> Result<(Event<'a>, Span), Diagnostic> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, self.source.span(span.byte_range().unwrap_or_default()))),
            Some(Err(error)) => Err(syntax_error(self.source, &error)),
            None => Err(invalid("the YAML ends too early", &self.source.span(usize::MAX..usize::MAX))),
        }
    }

    /// `None` at the end of the enclosing list or map.
    fn node(&mut self, within: Within) -> Result<Option<Node>, Diagnostic> {
        let (event, span) = self.event()?;
        if !event.is_node() {
            return Ok(None);
        }
        let (size_before, deepest_before) = (self.size, std::mem::take(&mut self.deepest));
        self.grow(1, within.depth, &span)?;
        let tag = event.tag().map(Tag::original).unwrap_or_default();
        let never_template = within.never_template || tag == "!unsafe";
        let inside = Within { depth: within.depth + 1, never_template };
        let core_tag = event.tag().and_then(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:"));
        let plain_tag = matches!(tag.as_str(), "" | "!" | "!unsafe");
        let kind = match (&event, core_tag.as_deref()) {
            (Event::Alias { anchor_id, .. }, _) => self.alias(*anchor_id, within.depth, &span)?,
            (Event::Scalar { value: text, .. }, _) if tag == "!vault" || tag == "!vault-encrypted" => {
                let value = Value::from_object(VaultValue { text: text.as_ref().into(), span: span.clone() });
                Kind::Scalar(Scalar { value, text: "".into(), never_template: true })
            }
            (Event::Scalar { value: text, style, .. }, core) if plain_tag || core.is_some() => {
                self.size += text.len() / BYTES_PER_VALUE;
                if let Some(error) =
                    no_break_space(&span).filter(|_| matches!(style, ScalarStyle::Plain { .. }))
                {
                    return Err(error);
                }
                let value = match core {
                    Some(core) => resolve_as(core, text)
                        .ok_or_else(|| invalid(format!("this cannot be read as `{tag}`"), &span))?,
                    None => self.untagged(text, *style),
                };
                Kind::Scalar(Scalar { value, text: text.as_ref().into(), never_template })
            }
            (Event::SequenceStart { .. }, core) if plain_tag || core == Some("seq") => {
                let items = std::iter::from_fn(|| self.node(inside).transpose());
                Kind::List(items.collect::<Result<_, _>>()?)
            }
            (Event::MappingStart { .. }, core) if plain_tag || core == Some("map") => self.map(inside)?,
            _ => {
                let error = invalid(format!("the YAML tag `{tag}` is not supported"), &span);
                return Err(error.help("put quotes around a value that starts with `!`"));
            }
        };
        let node = Node { kind, span };
        if let Some(anchor) = event.anchor_id() {
            let (size, height) = (self.size - size_before, self.deepest - within.depth);
            self.anchors.insert(anchor, Anchored { node: node.clone(), size, height });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(Some(node))
    }

    fn grow(&mut self, size: usize, depth: usize, span: &Span) -> Result<(), Diagnostic> {
        self.size += size;
        self.deepest = self.deepest.max(depth);
        if depth > MAX_DEPTH {
            return Err(invalid(format!("this is nested more than {MAX_DEPTH} levels deep"), span));
        }
        if self.size > MAX_VALUES {
            return Err(invalid(format!("this file holds more than {MAX_VALUES} values"), span));
        }
        Ok(())
    }

    fn untagged(&self, text: &str, style: ScalarStyle) -> Value {
        match style {
            ScalarStyle::Plain { .. } if self.is_json && text.contains(['.', 'e', 'E']) => {
                serde_json::from_str(text).map_or_else(|_| text.into(), |json| from_json(&json))
            }
            ScalarStyle::Plain { .. } => resolve(text),
            _ => text.into(),
        }
    }

    fn alias(&mut self, anchor: usize, depth: usize, span: &Span) -> Result<Kind, Diagnostic> {
        let Some(&Anchored { ref node, size, height }) = self.anchors.get(&anchor) else {
            return Err(invalid("this alias is inside the value that it refers to", span));
        };
        let kind = node.kind.clone();
        self.aliased += size;
        if self.aliased > MAX_ALIASED {
            let error = invalid(format!("aliases add more than {MAX_ALIASED} values to this file"), span);
            return Err(error.help("set what many hosts share as variables of a group"));
        }
        self.grow(size, depth + height, span)?;
        Ok(kind)
    }

    /// A map's own keys win over merged ones, and an earlier map in `<<: [*a, *b]` over a later one.
    fn map(&mut self, inside: Within) -> Result<Kind, Diagnostic> {
        let mut merged = Vec::new();
        let mut own: IndexMap<Arc<str>, (Node, Node)> = IndexMap::new();
        while let Some(key) = self.node(inside)? {
            let Some(item) = self.node(inside)? else { break };
            let Some(Scalar { text, .. }) = key.scalar().filter(|key| !key.is_vault_encrypted()) else {
                let error = invalid(format!("a key cannot be {}", key.describe()), &key.span);
                return Err(error.help(QUOTE_HELP));
            };
            if key.span.text() == "<<" {
                merge(&item, &mut merged)?;
            } else if let Some((earlier, _)) = own.insert(Arc::clone(text), (key.clone(), item)) {
                let message = format!("the key `{text}` is written twice, and only the last one counts");
                let warning = Diagnostic::warning("duplicate-key", message).at(&key.span);
                self.warnings.push(warning.note(&earlier.span, "the ignored one is"));
            }
        }
        let mut entries: IndexMap<Arc<str>, _> =
            merged.into_iter().map(|entry: (Node, Node)| (entry.0.text().into(), entry)).collect();
        entries.extend(own);
        Ok(Kind::Map(entries.into_values().collect()))
    }
}

fn merge(node: &Node, merged: &mut Vec<(Node, Node)>) -> Result<(), Diagnostic> {
    match &node.kind {
        Kind::Map(entries) => merged.extend(entries.iter().cloned()),
        Kind::List(maps) => maps.iter().rev().try_for_each(|map| merge(map, merged))?,
        Kind::Scalar(_) => {
            return Err(invalid(format!("`<<` merges maps, but this is {}", node.describe()), &node.span));
        }
    }
    Ok(())
}
