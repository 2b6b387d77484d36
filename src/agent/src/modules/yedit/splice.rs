//! Finds the next small change to a text that brings its data closer to what is wanted.
//!
//! The crate `yaml-edit` leaves `n` and `1:30` without quotes, which YAML 1.1 reads as other types. It also
//! drops the old value's quotes, and does not follow the file's indentation.

use std::ops::Range;

use serde_json::Value;

use super::render::{Style, has_members};
use crate::yaml::emit::{inline, members};
use crate::yaml::tree::{Entry, Node, Shape};

pub type Splice = (Range<usize>, String);

pub struct Editor<'a> {
    pub text: &'a str,
    pub style: &'a Style,
}

impl Editor<'_> {
    /// `root` must differ from `wanted`.
    pub fn next(&self, root: &Node, wanted: &Value) -> Splice {
        self.within(root, wanted).unwrap_or_else(|| {
            let new =
                if self.style.json { self.style.flow(wanted, "") } else { self.style.block(wanted, "") };
            let starts_line = self.before(root.span.start).is_empty();
            (root.span.clone(), if starts_line { new } else { format!("\n{new}") })
        })
    }

    /// `None` if the node must be replaced whole.
    fn within(&self, node: &Node, wanted: &Value) -> Option<Splice> {
        if node.entries.is_empty() || !has_members(wanted) {
            return None;
        }
        match (&node.value, wanted) {
            (Value::Object(old), Value::Object(new)) => {
                if let Some((name, value)) = new.iter().find(|(name, _)| !old.contains_key(*name)) {
                    return self.append(node, Some(name), value);
                }
                let (place, (name, _)) =
                    old.iter().enumerate().find(|(_, (name, value))| new.get(*name) != Some(value))?;
                new.get(name)
                    .map_or_else(|| self.remove(node, place), |value| Some(self.change(node, place, value)))
            }
            (Value::Array(old), Value::Array(new)) => {
                let place = old.iter().zip(new).take_while(|(old, new)| old == new).count();
                match new.get(place) {
                    Some(_) if place == old.len() => self.append(node, None, &new[place]),
                    Some(value) if old.len() <= new.len() || !old[place..].contains(value) => {
                        Some(self.change(node, place, value))
                    }
                    _ => self.remove(node, place),
                }
            }
            _ => None,
        }
    }

    fn change(&self, parent: &Node, place: usize, wanted: &Value) -> Splice {
        let Entry { lead, node } = &parent.entries[place];
        if let Some(splice) = self.within(node, wanted) {
            return splice;
        }
        let in_brackets = parent.shape == Shape::Flow;
        let stays_inline = node.shape == Shape::Flow && !node.entries.is_empty()
            || matches!(node.shape, Shape::Inline | Shape::Flow) && !has_members(wanted);
        if !in_brackets && !stays_inline {
            return (
                lead.end..node.span.end,
                self.style.after_lead(parent.value.is_object(), wanted, &self.margin(lead.start)),
            );
        }
        let old = self.text.get(node.span.clone()).unwrap_or_default();
        let new =
            match wanted.as_str().filter(|text| text.chars().all(|character| matches!(character, ' '..='~')))
            {
                Some(_) if old.starts_with('"') => wanted.to_string(),
                Some(text) if old.starts_with('\'') => format!("'{}'", text.replace('\'', "''")),
                _ if self.style.json => self.style.flow(wanted, self.indent(lead.start)),
                _ => inline(wanted, in_brackets),
            };
        let gap = match self.before(node.span.start).ends_with(':') {
            true if !self.style.json => " ",
            false if node.shape == Shape::Omitted => ": ",
            _ => "",
        };
        (node.span.clone(), format!("{gap}{new}"))
    }

    fn append(&self, parent: &Node, name: Option<&str>, value: &Value) -> Option<Splice> {
        let last = parent.entries.last()?;
        let end = last.node.span.end;
        if parent.shape == Shape::Block {
            let (margin, end) = (self.margin(last.lead.start), self.line_end(end));
            return Some((end..end, format!("\n{margin}{}", self.style.entry(name, value, &margin))));
        }
        let margin = self.indent(last.lead.start);
        let gap = if self.starts_line(last.lead.start) { format!("\n{margin}") } else { " ".into() };
        let lead = name.map(|name| format!("{}: ", self.style.flow(&name.into(), ""))).unwrap_or_default();
        Some((end..end, format!(",{gap}{lead}{}", self.style.flow(value, margin))))
    }

    fn remove(&self, parent: &Node, place: usize) -> Option<Splice> {
        let entry = parent.entries.get(place).filter(|_| members(&parent.value).len() > 1)?;
        let (start, end) = (entry.lead.start, entry.node.span.end);
        let range = match (parent.shape, parent.entries.get(place + 1)) {
            (Shape::Flow, Some(next)) => start..next.lead.start,
            (Shape::Flow, None) => parent.entries[place - 1].node.span.end..end,
            _ if self.starts_line(start) => {
                start - self.before(start).len()..self.text.len().min(self.line_end(end) + 1)
            }
            // The entry shares its line with a dash, which the next line moves up to.
            _ => start..self.text.len() - self.text[self.line_end(end)..].trim_start().len(),
        };
        Some((range, String::new()))
    }

    /// What precedes `offset` on its line.
    fn before(&self, offset: usize) -> &str {
        self.text.get(..offset).and_then(|text| text.rsplit('\n').next()).unwrap_or_default()
    }

    fn starts_line(&self, offset: usize) -> bool {
        self.before(offset) == self.indent(offset)
    }

    fn indent(&self, offset: usize) -> &str {
        let before = self.before(offset);
        &before[..before.len() - before.trim_start_matches([' ', '\t']).len()]
    }

    fn margin(&self, offset: usize) -> String {
        " ".repeat(self.before(offset).chars().count())
    }

    fn line_end(&self, offset: usize) -> usize {
        self.text
            .get(offset..)
            .and_then(|rest| rest.find('\n'))
            .map_or(self.text.len(), |length| offset + length)
    }
}
