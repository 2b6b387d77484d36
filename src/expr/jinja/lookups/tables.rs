//! Values in INI, Java properties and CSV files.

use super::settings::Settings;
use crate::expr::jinja::data::Outcome;
use crate::expr::jinja::filters::regex::occurs;
use crate::value::Value;

pub fn ini(text: &str, settings: &Settings) -> Outcome<Vec<Value>> {
    let is_properties = match settings.text("type")?.as_deref() {
        Some("ini") => false,
        Some("properties") => true,
        _ => return Err("`type` is `ini` or `properties`".into()),
    };
    let wanted = if is_properties { String::new() } else { settings.text("section")?.unwrap_or_default() };
    let own = section(text, &wanted).ok_or_else(|| format!("the file has no section `{wanted}`"))?;
    let fold = |key: &str| if settings.flag("case_sensitive") { key.to_owned() } else { key.to_lowercase() };
    let entries = section(text, "DEFAULT").unwrap_or_default().into_iter().chain(own);
    let entries: indexmap::IndexMap<_, _> = entries.map(|(key, value)| (fold(key), value)).collect();
    if !settings.flag("re") {
        let found = entries.get(&fold(&settings.subject));
        return Ok(vec![found.map_or_else(|| settings.value("default"), Value::from)]);
    }
    let mut found = Vec::new();
    for (key, value) in entries {
        found.extend(occurs(&format!("^(?:{})", settings.subject), &key)?.then(|| value.into()));
    }
    Ok(found)
}

/// The section with no name is what precedes the first heading. An indented line continues a value.
fn section<'a>(text: &'a str, wanted: &str) -> Option<Vec<(&'a str, String)>> {
    let mut entries: Option<Vec<(&str, String)>> = wanted.is_empty().then(Vec::new);
    let (mut is_inside, mut margin) = (wanted.is_empty(), None);
    for line in text.lines() {
        let (content, indent) = (line.trim(), line.len() - line.trim_start().len());
        if content.is_empty() || content.starts_with(['#', ';']) {
            continue;
        }
        let entries_here = entries.as_mut().filter(|_| is_inside);
        if margin.is_some_and(|margin| indent > margin) {
            if let Some((_, value)) = entries_here.and_then(|entries| entries.last_mut()) {
                value.extend(["\n", content]);
            }
        } else if let Some((name, _)) = content.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
            (is_inside, margin) = (name == wanted, None);
            entries = entries.or(is_inside.then(Vec::new));
        } else {
            let (key, value) = content.split_once(['=', ':']).unwrap_or((content, ""));
            if let Some(entries) = entries_here {
                entries.push((key.trim(), value.trim().into()));
            }
            margin = Some(indent);
        }
    }
    entries
}

pub fn csvfile(text: &str, settings: &Settings) -> Outcome<Vec<Value>> {
    let delimiter = match settings.text("delimiter")?.unwrap_or_default().as_str() {
        "TAB" | "\\t" => '\t',
        other => other.parse().map_err(|_| "`delimiter` is one character, or `TAB`")?,
    };
    let (key, column) = (settings.size("keycol")?, settings.size("col")?);
    let Some(row) = rows(text, delimiter).into_iter().find(|row| row.get(key) == Some(&settings.subject))
    else {
        return Ok(settings.text("default")?.map(|_| settings.value("default")).into_iter().collect());
    };
    let found =
        row.get(column).ok_or_else(|| format!("the row `{}` has no column {column}", settings.subject))?;
    Ok(vec![found.into()])
}

fn rows(text: &str, delimiter: char) -> Vec<Vec<String>> {
    let (mut rows, mut row, mut field, mut is_quoted) = (vec![], vec![], String::new(), false);
    let mut characters = text.chars().chain(['\n']).peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' if is_quoted && characters.next_if_eq(&'"').is_some() => field.push('"'),
            '"' if is_quoted || field.is_empty() => is_quoted = !is_quoted,
            _ if is_quoted => field.push(character),
            '\r' => {}
            '\n' => {
                row.push(std::mem::take(&mut field));
                rows.push(std::mem::take(&mut row));
            }
            _ if character == delimiter => row.push(std::mem::take(&mut field)),
            _ => field.push(character),
        }
    }
    rows
}
