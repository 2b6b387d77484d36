//! YAML laid out as Ansible does it, by a port of the same emitter, so that a file which it wrote stays unchanged.

use std::sync::Arc;

use libyaml_safer::{Emitter, Encoding, Event, MappingStyle, ScalarStyle, SequenceStyle};
use minijinja::value::ValueKind;
use rollplay_agent::yaml::reads_as_other_type;

use super::Rows;
use super::order::sorted_by_key;
use crate::diag::{Diagnostic, Source};
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};
use crate::value::{self, Value};

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("to_yaml(indent=2, sort_keys=true, default_flow_style=none, explicit_start=false, explicit_end=false, width=80, default_style=none) -> string", to_yaml, "As YAML, with the innermost lists and maps in brackets. Strings are folded at spaces past `width`."),
    ("to_nice_yaml(indent=4, sort_keys=true, default_flow_style=false, explicit_start=false, explicit_end=false, width=80, default_style=none) -> string", to_yaml, "As YAML, one item a line."),
    ("from_yaml", |args| from_yaml(args, value::yaml::parse), "The value that YAML text holds. Anything but text is left as it is."),
    ("from_yaml_all", |args| from_yaml(args, value::yaml::parse_all), "A list with the value of each document."),
];

fn from_yaml(args: &Args, parse: fn(&Arc<Source>) -> Result<Value, Diagnostic>) -> Outcome {
    let Some(text) = args.subject.as_str() else { return Ok(args.subject.clone()) };
    data::check_parse_size(text)?;
    parse(&Source::new("YAML", text)).map_err(|error| match &error.span {
        Some(span) => format!("{error}, at line {} of the text", span.line()),
        None => error.to_string(),
    })
}

struct Writer<'a> {
    emitter: Emitter<'a>,
    sort_keys: bool,
    /// `None` puts in brackets what holds only scalars.
    flow: Option<bool>,
    style: ScalarStyle,
}

/// Fails once the text is too large, as each level of nesting makes every line longer.
struct Output(Vec<u8>);

impl std::io::Write for Output {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        data::check_size(1, self.0.len() + bytes.len()).map_err(std::io::Error::other)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

fn to_yaml(args: &Args) -> Outcome {
    // Not `>`: the emitter can lose a line break in that style.
    let styles = [
        ("", ScalarStyle::Any),
        ("'", ScalarStyle::SingleQuoted),
        ("\"", ScalarStyle::DoubleQuoted),
        ("|", ScalarStyle::Literal),
    ];
    let style = args.optional("default_style").map(|_| args.choice("default_style", &styles)).transpose()?;
    let (mut output, mut emitter) = (Output(Vec::new()), Emitter::new());
    emitter.set_output(&mut output);
    emitter.set_unicode(true);
    emitter.set_indent(args.integer("indent")?.try_into().unwrap_or(2));
    if let Some(width) = args.optional("width") {
        let width = data::truncated(data::numeric(width)?).and_then(|width| width.try_into().ok());
        emitter.set_width(width.unwrap_or(i32::MAX));
    }
    let flow = args.optional("default_flow_style").map(Value::is_true);
    let mut writer =
        Writer { emitter, sort_keys: args.flag("sort_keys"), flow, style: style.unwrap_or(ScalarStyle::Any) };
    writer.emit(Event::stream_start(Encoding::Utf8))?;
    writer.emit(Event::document_start(None, &[], !args.flag("explicit_start")))?;
    writer.value(&data::expand(&args.subject)?)?;
    writer.emit(Event::document_end(!args.flag("explicit_end")))?;
    writer.emit(Event::stream_end())?;
    drop(writer);
    Ok(String::from_utf8_lossy(&output.0).into())
}

impl Writer<'_> {
    fn emit(&mut self, event: Event) -> Outcome<()> {
        self.emitter.emit(event).map_err(|error| error.to_string())
    }

    fn value(&mut self, value: &Value) -> Outcome<()> {
        let is_flow = |members: &[Value]| {
            let is_scalar = |item: &Value| !value::is_list(item) && item.kind() != ValueKind::Map;
            self.flow.unwrap_or_else(|| self.style == ScalarStyle::Any && members.iter().all(is_scalar))
        };
        let (start, members, end) = if let Some(entries) = value::entries(value) {
            // Keys of mixed types have no order, and stay as they are.
            let entries =
                if self.sort_keys { sorted_by_key(entries.clone()).unwrap_or(entries) } else { entries };
            let members: Vec<_> = entries.into_iter().flat_map(<[Value; 2]>::from).collect();
            let style = if is_flow(&members) { MappingStyle::Flow } else { MappingStyle::Block };
            (Event::mapping_start(None, None, true, style), members, Event::mapping_end())
        } else if let Some(items) = value::items(value) {
            let style = if is_flow(&items) { SequenceStyle::Flow } else { SequenceStyle::Block };
            (Event::sequence_start(None, None, true, style), items, Event::sequence_end())
        } else {
            return self.scalar(value);
        };
        self.emit(start)?;
        members.iter().try_for_each(|member| self.value(member))?;
        self.emit(end)
    }

    fn scalar(&mut self, value: &Value) -> Outcome<()> {
        let (text, is_string) = match value.kind() {
            ValueKind::None => ("null".into(), false),
            ValueKind::Bool => (value.is_true().to_string(), false),
            ValueKind::Number => (value.to_string().replace("inf", ".inf").replace("NaN", ".nan"), false),
            _ => (data::text(value)?, true),
        };
        let may_be_plain = !is_string || !reads_as_other_type(&text);
        self.emit(Event::scalar(None, None, &text, may_be_plain, is_string, self.style))
    }
}
