//! YAML laid out as Ansible does it, except that a long or multi-line string stays on one line.

use std::sync::Arc;

use minijinja::value::ValueKind;
use rollplay_agent::yaml::quote;

use super::Rows;
use super::order::sorted_by_key;
use crate::diag::{Diagnostic, Source};
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};
use crate::value::{self, Value};

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("to_yaml(indent=2, sort_keys=true, default_flow_style=none, explicit_start=false, width=none) -> string", to_yaml, "As YAML, with the innermost lists and maps in brackets. Lines are never folded, whatever the `width`."),
    ("to_nice_yaml(indent=4, sort_keys=true, default_flow_style=false, explicit_start=false, width=none) -> string", to_yaml, "As YAML, one item a line."),
    ("from_yaml", |args| from_yaml(args, value::yaml::parse), "The value that YAML text holds. Anything but text is left as it is."),
    ("from_yaml_all", |args| from_yaml(args, value::yaml::parse_all), "A list with the value of each document."),
];

fn from_yaml(args: &Args, parse: fn(&Arc<Source>) -> Result<Value, Diagnostic>) -> Outcome {
    let Some(text) = args.subject.as_str() else { return Ok(args.subject.clone()) };
    data::afford_parsing(text)?;
    parse(&Source::new("YAML", text)).map_err(|error| match &error.span {
        Some(span) => format!("{error}, at line {} of the text", span.line()),
        None => error.to_string(),
    })
}

struct Writer {
    indent: usize,
    sort_keys: bool,
    /// `None` puts in brackets what holds only scalars.
    flow: Option<bool>,
}

fn to_yaml(args: &Args) -> Outcome {
    let writer = Writer {
        indent: Some(args.size("indent")?).filter(|indent| (2..10).contains(indent)).unwrap_or(2),
        sort_keys: args.flag("sort_keys"),
        flow: args.optional("default_flow_style").map(Value::is_true),
    };
    let value = data::expand(&args.subject)?;
    let is_block = writer.is_block(&value);
    let body = if is_block { writer.block(&value)?.join("\n") } else { writer.inline(&value, false)? };
    let start = match (args.flag("explicit_start"), is_block) {
        (false, _) => "",
        (true, true) => "---\n",
        (true, false) => "--- ",
    };
    Ok(format!("{start}{body}\n").into())
}

/// Each level of nesting makes every line longer.
fn afforded(lines: Vec<String>) -> Outcome<Vec<String>> {
    data::afford(1, lines.iter().map(String::len).sum()).map(|()| lines)
}

fn is_collection(value: &Value) -> bool {
    value::is_list(value) || value.kind() == ValueKind::Map
}

impl Writer {
    fn is_block(&self, value: &Value) -> bool {
        let members: Vec<_> = value
            .as_object()
            .and_then(minijinja::value::DynObject::try_iter_pairs)
            .into_iter()
            .flatten()
            .collect();
        !members.is_empty()
            && self.flow.map_or_else(|| members.iter().any(|(_, item)| is_collection(item)), |flow| !flow)
    }

    fn entries(&self, map: &Value) -> Outcome<Vec<(Value, Value)>> {
        let entries = data::map(map)?;
        // Keys of mixed types have no order, and stay as they are.
        Ok(if self.sort_keys { sorted_by_key(entries.clone()).unwrap_or(entries) } else { entries })
    }

    fn block(&self, value: &Value) -> Outcome<Vec<String>> {
        let margin = " ".repeat(self.indent);
        let mut lines = Vec::new();
        if let Some(items) = value::items(value) {
            for item in &items {
                if self.is_block(item) {
                    let leads = std::iter::once(format!("-{}", &margin[1..]))
                        .chain(std::iter::repeat(margin.clone()));
                    lines.extend(leads.zip(self.block(item)?).map(|(lead, line)| lead + &line));
                } else {
                    lines.push(format!("- {}", self.inline(item, false)?));
                }
            }
            return afforded(lines);
        }
        for (key, item) in &self.entries(value)? {
            let key = self.inline(key, false)?;
            if self.is_block(item) {
                let margin = if value::is_list(item) { "" } else { &margin };
                lines.push(format!("{key}:"));
                lines.extend(self.block(item)?.iter().map(|line| format!("{margin}{line}")));
            } else {
                lines.push(format!("{key}: {}", self.inline(item, false)?));
            }
        }
        afforded(lines)
    }

    fn inline(&self, value: &Value, in_brackets: bool) -> Outcome<String> {
        Ok(match value.kind() {
            ValueKind::Map => {
                let entries = self.entries(value)?;
                let entries = entries.iter().map(|(key, item)| {
                    Ok(format!("{}: {}", self.inline(key, true)?, self.inline(item, true)?))
                });
                format!("{{{}}}", entries.collect::<Outcome<Vec<_>>>()?.join(", "))
            }
            ValueKind::Seq => {
                let items = data::list(value)?
                    .iter()
                    .map(|item| self.inline(item, true))
                    .collect::<Outcome<Vec<_>>>()?;
                format!("[{}]", items.join(", "))
            }
            ValueKind::None => "null".into(),
            ValueKind::Bool => value.is_true().to_string(),
            ValueKind::Number => value.to_string().replace("inf", ".inf").replace("NaN", ".nan"),
            _ => quote(&data::text(value)?, in_brackets),
        })
    }
}
