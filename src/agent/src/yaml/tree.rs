//! The data of a YAML or JSON text, and where each part of it is written.

use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, StrInput, StructureStyle};
use serde_json::Value;

use crate::yaml;

pub const MAX_DEPTH: usize = 100;
/// An alias is edited as this string plus its own text, so that it stays an alias.
const ALIAS: &str = "\0alias ";

pub fn is_alias(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.starts_with(ALIAS))
}

pub struct Node {
    pub value: Value,
    /// With its tag, and without its anchor.
    pub span: Range<usize>,
    pub shape: Shape,
    /// Of a list or a map.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// Nothing is written, as after `key:`.
    Omitted,
    /// A scalar or an alias.
    Inline,
    /// A list, map or string that is laid out by indentation.
    Block,
    /// A list or map in brackets.
    Flow,
}

pub struct Entry {
    /// The key and its colon, or the dash. Empty for an item in brackets.
    pub lead: Range<usize>,
    pub node: Node,
}

pub fn documents(text: &str, json: bool) -> Result<Vec<Node>, String> {
    let options = granit_parser::options! { emit_comments: false };
    let mut reader = Reader { text, json, parser: Parser::new_from_str_with_options(text, options), at: 0 };
    let mut documents = Vec::new();
    loop {
        match reader.event()? {
            (Event::StreamEnd { .. }, _) => return Ok(documents),
            (Event::DocumentStart { explicit, .. }, span) => {
                if explicit {
                    reader.at = span.end;
                }
                documents.extend(reader.node(0)?);
            }
            _ => {}
        }
    }
}

struct Reader<'a> {
    text: &'a str,
    json: bool,
    parser: Parser<'a, StrInput<'a>>,
    /// The end of what has been read.
    at: usize,
}

impl<'a> Reader<'a> {
    fn event(&mut self) -> Result<(Event<'a>, Range<usize>), String> {
        let (event, span) =
            self.parser.next_event().ok_or("it ends too early")?.map_err(|error| error.to_string())?;
        let range = span.byte_range().unwrap_or_default();
        let start = span.tag_start.and_then(|tag| tag.byte_offset()).unwrap_or(range.start);
        let text = self.text.get(start..range.end).unwrap_or_default();
        Ok((event, start..start + text.trim_end_matches([' ', '\t', '\r', '\n']).len()))
    }

    /// `None` at the end of the enclosing list or map.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, String> {
        let (event, span) = self.event()?;
        self.node_from(&event, span, depth)
    }

    fn node_from(&mut self, event: &Event, span: Range<usize>, depth: usize) -> Result<Option<Node>, String> {
        if depth > MAX_DEPTH {
            return Err(format!("it is nested more than {MAX_DEPTH} levels deep"));
        }
        let is_text = event.tag().is_some_and(|tag| tag.original() == "!!str");
        let (value, shape) = match event {
            Event::Alias { .. } => (format!("{ALIAS}{}", &self.text[span.clone()]).into(), Shape::Inline),
            Event::Scalar { style: ScalarStyle::Plain { implicit: true, .. }, .. } => {
                (Value::Null, Shape::Omitted)
            }
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } if !is_text => {
                (self.plain(value), Shape::Inline)
            }
            Event::Scalar {
                value, style: ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. }, ..
            } => (value.as_ref().into(), Shape::Block),
            Event::Scalar { value, .. } => (value.as_ref().into(), Shape::Inline),
            Event::SequenceStart { style, .. } => {
                return self.collection(false, *style, span, depth).map(Some);
            }
            Event::MappingStart { style, .. } => return self.collection(true, *style, span, depth).map(Some),
            _ => return Ok(None),
        };
        let span = if shape == Shape::Omitted { self.at..self.at } else { span };
        self.at = self.at.max(span.end);
        Ok(Some(Node { value, span: span.start..self.at, shape, entries: Vec::new() }))
    }

    fn plain(&self, text: &str) -> Value {
        let known = if self.json {
            serde_json::from_str(text).ok()
        } else {
            (yaml::is_null(text).then_some(Value::Null))
                .or_else(|| yaml::boolean(text).map(Value::from))
                .or_else(|| serde_json::Number::from_i128(yaml::integer(text)?).map(Value::from))
                .or_else(|| serde_json::Number::from_f64(yaml::float(text)?).map(Value::from))
        };
        known.unwrap_or_else(|| text.into())
    }

    fn collection(
        &mut self,
        is_map: bool,
        style: StructureStyle,
        opening: Range<usize>,
        depth: usize,
    ) -> Result<Node, String> {
        let shape = if matches!(style, StructureStyle::Flow) { Shape::Flow } else { Shape::Block };
        let (mut entries, mut map, mut items) = (Vec::new(), serde_json::Map::new(), Vec::new());
        loop {
            let (event, span) = self.event()?;
            if !event.is_node() {
                if shape == Shape::Flow {
                    self.at = self.at.max(span.end);
                }
                break;
            }
            if is_map {
                let name = match &event {
                    Event::Scalar { value, .. } => value.to_string(),
                    _ => return Err(format!("the key on line {} is not a scalar", self.line(span.start))),
                };
                self.at = span.end;
                let lead = span.start..self.pass(':').end;
                let node = self.node(depth + 1)?.ok_or("a key has no value")?;
                if map.insert(name.clone(), node.value.clone()).is_some() {
                    return Err(format!(
                        "the key `{name}` is written again on line {}",
                        self.line(span.start)
                    ));
                }
                entries.push(Entry { lead, node });
            } else {
                let lead = if shape == Shape::Block { self.pass('-') } else { span.start..span.start };
                let node = self.node_from(&event, span, depth + 1)?.ok_or("an item has no value")?;
                items.push(node.value.clone());
                entries.push(Entry { lead, node });
            }
        }
        let start =
            entries.first().filter(|_| shape == Shape::Block).map_or(opening.start, |first| first.lead.start);
        Ok(Node {
            value: if is_map { map.into() } else { items.into() },
            span: start..self.at,
            shape,
            entries,
        })
    }

    /// Moves past `mark`, if only blanks, comments, anchors and tags come before it. The parser does not report these.
    fn pass(&mut self, mark: char) -> Range<usize> {
        let mut rest = self.text.get(self.at..).unwrap_or_default();
        loop {
            rest = rest.trim_start_matches([' ', '\t', '\r', '\n', '\u{feff}']);
            let skipped = match rest.chars().next() {
                Some('#') => rest.find('\n'),
                Some('&' | '!' | '|' | '>') => rest.find(char::is_whitespace),
                Some(found) if found == mark => {
                    self.at = self.text.len() - rest.len() + 1;
                    return self.at - 1..self.at;
                }
                _ => None,
            };
            let Some(skipped) = skipped else { return self.at..self.at };
            rest = &rest[skipped..];
        }
    }

    fn line(&self, offset: usize) -> usize {
        self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
    }
}
