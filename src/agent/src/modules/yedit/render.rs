//! Writes new values in the manner of the file.

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

use crate::yaml::emit::{inline, members, string};

pub struct Style {
    pub json: bool,
    /// One level of indentation. Empty for JSON that is written on one line.
    unit: String,
}

impl Style {
    pub fn of(text: &str, json: bool) -> Self {
        let indents =
            text.lines().filter(|line| !line.trim_start().starts_with('#') && !line.trim().is_empty());
        let first = indents
            .map(|line| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()])
            .find(|indent| !indent.is_empty());
        let compact = json && text.trim().len() > 2;
        Self { json, unit: first.unwrap_or(if compact { "" } else { "  " }).into() }
    }

    /// The value as it is written in brackets. JSON's later lines start with `margin`.
    pub fn flow(&self, value: &Value, margin: &str) -> String {
        if !self.json {
            return inline(value, true);
        }
        let mut pretty =
            Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(self.unit.as_bytes()));
        if self.unit.is_empty() || value.serialize(&mut pretty).is_err() {
            return value.to_string();
        }
        String::from_utf8_lossy(&pretty.into_inner()).replace('\n', &format!("\n{margin}"))
    }

    /// One entry of a list or map that is laid out by indentation. Its later lines start with `margin`.
    pub fn entry(&self, name: Option<&str>, value: &Value, margin: &str) -> String {
        let lead = name.map_or_else(|| "-".into(), |name| format!("{}:", string(name, false)));
        lead + &self.after_lead(name.is_some(), value, margin)
    }

    /// What follows a key's colon, or a dash.
    pub fn after_lead(&self, is_key: bool, value: &Value, margin: &str) -> String {
        if !has_members(value) {
            format!(" {}", inline(value, false))
        } else if is_key {
            let margin = format!("{margin}{}", self.unit);
            format!("\n{margin}{}", self.block(value, &margin))
        } else {
            format!(" {}", self.block(value, &format!("{margin}  ")))
        }
    }

    pub fn block(&self, value: &Value, margin: &str) -> String {
        if !has_members(value) {
            return inline(value, false);
        }
        let entries: Vec<_> =
            members(value).into_iter().map(|(name, member)| self.entry(name, member, margin)).collect();
        entries.join(&format!("\n{margin}"))
    }
}

pub fn has_members(value: &Value) -> bool {
    !members(value).is_empty()
}
