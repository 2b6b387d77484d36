//! INI text, as Python's `configparser` reads it without interpolation.

const DEFAULTS: &str = "DEFAULT";

pub struct Ini(configparser::ini::Ini);

impl Ini {
    /// The section with no name is what precedes the first heading. An indented line continues a value.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut ini = configparser::ini::Ini::new_cs();
        ini.set_default_section("");
        ini.set_inline_comment_symbols(Some(&[]));
        ini.set_multiline(true);
        ini.read(text.to_owned())?;
        Ok(Self(ini))
    }

    /// The entries of `[DEFAULT]`, and then the section's own. A line without `=` or `:` has no value.
    pub fn section(&self, name: &str) -> Option<impl Iterator<Item = (&str, Option<&str>)>> {
        let sections = self.0.get_map_ref();
        let own = sections.get(name);
        let entries = sections.get(DEFAULTS).into_iter().chain(own).flatten();
        (own.is_some() || name.is_empty()).then(|| entries.map(|(key, value)| (&**key, value.as_deref())))
    }

    /// A map of maps. Each entry needs a section and a value.
    pub fn to_json(&self, spell_key: fn(&str) -> String) -> Result<serde_json::Value, String> {
        let section = |name: &String| {
            let entries = self.section(name).into_iter().flatten().map(|(key, value)| match value {
                _ if name.is_empty() => Err(format!("`{key}` stands before the first section")),
                Some(value) => Ok((spell_key(key), value)),
                None => Err(format!("`{key}` has no value")),
            });
            Ok((name.clone(), entries.collect::<Result<serde_json::Value, _>>()?))
        };
        self.0.get_map_ref().keys().filter(|name| *name != DEFAULTS).map(section).collect()
    }
}
