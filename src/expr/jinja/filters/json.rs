//! JSON laid out as Python does it, so that a file which Ansible wrote stays unchanged.

use std::fmt::Write;

use super::Rows;
use super::order::sorted_by_key;
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};
use crate::value::{self, Omit, Value};

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("to_json(indent=none, sort_keys=false, ensure_ascii=true, separators=none, vault_to_text=true, preprocess_unsafe=true) -> string", |args| Ok(to_json(args, false)?.into()), "As JSON on one line. The last two arguments are for Ansible's sake, and change nothing."),
    ("to_nice_json(indent=4, sort_keys=true, ensure_ascii=true, separators=none, vault_to_text=true, preprocess_unsafe=true) -> string", |args| Ok(to_json(args, false)?.into()), "As indented JSON."),
    ("tojson(indent=none, sort_keys=true, ensure_ascii=true) -> string", |args| Ok(to_json(args, true)?.into()), "As JSON that is safe inside HTML."),
    ("from_json", from_json, "The value that JSON text holds."),
];

fn from_json(args: &Args) -> Outcome {
    let text = args.subject.as_str().ok_or_else(|| data::expected("a string", &args.subject))?;
    data::check_parse_size(text)?;
    let json = serde_json::from_str(text).map_err(|error| format!("this is not JSON: {error}"))?;
    Ok(value::from_json(&json))
}

struct Writer {
    out: String,
    indent: Option<usize>,
    comma: String,
    colon: String,
    sort_keys: bool,
    ascii: bool,
    html: bool,
}

fn to_json(args: &Args, html: bool) -> Outcome<String> {
    let indent = args.optional("indent").map(|_| args.size("indent")).transpose()?;
    let (comma, colon) = match args.optional("separators").map(data::list).transpose()?.as_deref() {
        None => (if indent.is_some() { "," } else { ", " }.into(), ": ".into()),
        Some([comma, colon]) => (data::text(comma)?, data::text(colon)?),
        Some(_) => return Err("`separators` is a list of two strings, such as [',', ':']".into()),
    };
    let (sort_keys, ascii) = (args.flag("sort_keys"), args.flag("ensure_ascii"));
    let mut writer = Writer { out: String::new(), indent, comma, colon, sort_keys, ascii, html };
    if Omit::is(&args.subject) {
        return Err(data::expected("a value", &args.subject));
    }
    writer.value(&data::expand(&args.subject)?, 0)?;
    Ok(writer.out)
}

impl Writer {
    fn value(&mut self, value: &Value, depth: usize) -> Outcome<()> {
        data::check_size(1, self.out.len())?;
        if let Some(entries) = value::entries(value) {
            let entries = if self.sort_keys { sorted_by_key(entries)? } else { entries };
            self.members(
                ['{', '}'],
                entries.into_iter().map(|(key, item)| (Some(key), item)).collect(),
                depth,
            )
        } else if let Some(items) = value::items(value) {
            self.members(['[', ']'], items.into_iter().map(|item| (None, item)).collect(), depth)
        } else {
            match value::to_json(value) {
                serde_json::Value::String(text) => self.string(&text),
                other => self.out.push_str(&other.to_string()),
            }
            Ok(())
        }
    }

    fn members(
        &mut self,
        [open, close]: [char; 2],
        members: Vec<(Option<Value>, Value)>,
        depth: usize,
    ) -> Outcome<()> {
        self.out.push(open);
        let count = members.len();
        for (index, (key, item)) in members.into_iter().enumerate() {
            self.line(depth + 1);
            if let Some(key) = key {
                let key = value::to_json(&key);
                self.string(&key.as_str().map_or_else(|| key.to_string(), str::to_owned));
                self.out.push_str(&self.colon);
            }
            self.value(&item, depth + 1)?;
            if index + 1 < count {
                self.out.push_str(&self.comma);
            } else {
                self.line(depth);
            }
        }
        self.out.push(close);
        Ok(())
    }

    fn line(&mut self, depth: usize) {
        if let Some(indent) = self.indent {
            self.out.push('\n');
            self.out.push_str(&" ".repeat(indent * depth));
        }
    }

    fn string(&mut self, text: &str) {
        for c in serde_json::Value::from(text).to_string().chars() {
            if self.ascii && c > '~' || self.html && "<>&'".contains(c) {
                for unit in c.encode_utf16(&mut [0; 2]) {
                    _ = write!(self.out, "\\u{unit:04x}");
                }
            } else {
                self.out.push(c);
            }
        }
    }
}
