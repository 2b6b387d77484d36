//! INI and CSV text, as in the collection community.general.

use std::fmt::Write as _;

use rollplay_agent::ini::Ini;

use super::Rows;
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};
use crate::value::{self, Value};

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("from_ini", from_ini, "A map for each section, with the entries of `DEFAULT` too."),
    ("to_ini -> string", to_ini, "A map of maps as INI."),
    ("from_csv(dialect='excel', fieldnames=none, delimiter=none, skipinitialspace=false)", from_csv, "A map for each row, by `fieldnames` or by the first row."),
];

fn parsed_text(args: &Args) -> Outcome<&str> {
    let text = args.subject.as_str().ok_or_else(|| data::expected("a string", &args.subject))?;
    data::check_parse_size(text).map(|()| text)
}

fn from_ini(args: &Args) -> Outcome {
    let ini = Ini::parse(parsed_text(args)?)?;
    let mut sections = ini.to_json(str::to_owned)?;
    if let Some(defaults) = ini.section("DEFAULT") {
        sections["DEFAULT"] = defaults.collect();
    }
    Ok(value::from_json(&sections))
}

fn to_ini(args: &Args) -> Outcome {
    let (defaults, others): (Vec<_>, Vec<_>) =
        data::map(&args.subject)?.into_iter().partition(|(name, _)| name.as_str() == Some("DEFAULT"));
    let section = |(name, entries): (Value, Value)| {
        let mut text = format!("[{name}]\n");
        for (key, value) in data::map(&entries)? {
            if value.is_none() {
                return Err(format!("`{key}` of `{name}` is none, which INI cannot say"));
            }
            _ = writeln!(text, "{key} = {}", data::text(&value)?.replace('\n', "\n\t"));
        }
        Ok(text)
    };
    data::concatenate(defaults.into_iter().chain(others).map(section), "\n")
}

fn from_csv(args: &Args) -> Outcome {
    let usual = args.choice("dialect", &[("excel", ","), ("unix", ","), ("excel-tab", "\t")])?;
    let delimiter = args.optional_text("delimiter")?.unwrap_or_else(|| usual.into());
    let mut text = parsed_text(args)?.to_owned();
    if args.flag("skipinitialspace") {
        text = without_initial_spaces(&text, &delimiter);
    }
    let mut rows = csv_rows(&text, &delimiter)?.into_iter();
    let names = match args.optional("fieldnames") {
        Some(names) => data::list(names)?,
        None => rows.next().unwrap_or_default().iter().map(Value::from).collect(),
    };
    data::gather(rows.map(|row| {
        let named = names.iter().enumerate().map(|(index, name)| (name.clone(), Value::from(row.get(index))));
        let surplus = (row.len() > names.len()).then(|| (().into(), row.iter().skip(names.len()).collect()));
        Ok(Value::from_pairs(named.chain(surplus)))
    }))
}

/// The reader can trim fields, but then no longer sees a quote that follows the spaces.
fn without_initial_spaces(text: &str, delimiter: &str) -> String {
    let (mut is_quoted, mut is_at_start) = (false, true);
    let keeps = |letter: &char| {
        let is_dropped = is_at_start && *letter == ' ';
        is_quoted ^= *letter == '"';
        is_at_start = is_dropped || !is_quoted && (*letter == '\n' || delimiter.starts_with(*letter));
        !is_dropped
    };
    text.chars().filter(keeps).collect()
}

pub fn csv_rows(text: &str, delimiter: &str) -> Outcome<Vec<csv::StringRecord>> {
    let [delimiter] = *delimiter.as_bytes() else { return Err("`delimiter` is one ASCII character".into()) };
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    reader.into_records().collect::<Result<_, _>>().map_err(|error| error.to_string())
}
