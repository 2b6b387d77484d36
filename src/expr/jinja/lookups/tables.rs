//! Values in INI, Java properties and CSV files.

use rollplay_agent::ini::Ini;

use super::settings::Settings;
use crate::expr::jinja::data::Outcome;
use crate::expr::jinja::filters::regex::occurs;
use crate::expr::jinja::filters::tables::csv_rows;
use crate::value::Value;

pub fn ini(text: &str, settings: &Settings) -> Outcome<Vec<Value>> {
    let is_properties = match settings.text("type")?.as_deref() {
        Some("ini") => false,
        Some("properties") => true,
        _ => return Err("`type` is `ini` or `properties`".into()),
    };
    let wanted = if is_properties { String::new() } else { settings.text("section")?.unwrap_or_default() };
    let ini = Ini::parse(text)?;
    let entries = ini.section(&wanted).ok_or_else(|| format!("the file has no section `{wanted}`"))?;
    let fold = |key: &str| if settings.flag("case_sensitive") { key.to_owned() } else { key.to_lowercase() };
    let entries: indexmap::IndexMap<_, _> =
        entries.map(|(key, value)| (fold(key), value.unwrap_or_default())).collect();
    if !settings.flag("re") {
        let found = entries.get(&fold(&settings.subject)).copied();
        return Ok(vec![found.map_or_else(|| settings.value("default"), Value::from)]);
    }
    let mut found = Vec::new();
    for (key, value) in entries {
        found.extend(occurs(&format!("^(?:{})", settings.subject), &key)?.then(|| value.into()));
    }
    Ok(found)
}

pub fn csvfile(text: &str, settings: &Settings) -> Outcome<Vec<Value>> {
    let delimiter = settings.text("delimiter")?.unwrap_or_default();
    let rows = csv_rows(text, if matches!(&*delimiter, "TAB" | "\\t") { "\t" } else { &delimiter })?;
    let (key, column) = (settings.size("keycol")?, settings.size("col")?);
    let Some(row) = rows.into_iter().find(|row| row.get(key) == Some(&settings.subject)) else {
        return Ok(settings.text("default")?.map(|_| settings.value("default")).into_iter().collect());
    };
    let found =
        row.get(column).ok_or_else(|| format!("the row `{}` has no column {column}", settings.subject))?;
    Ok(vec![found.into()])
}
