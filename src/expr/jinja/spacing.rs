//! The settings that say how a template is read, and Ansible's rules for its line ends.

use minijinja::syntax::SyntaxConfig;

use super::data::detail;

/// Ansible's names for the delimiters, with the usual ones. The last has none.
const DELIMITERS: [(&str, &str); 7] = [
    ("block_start_string", "{%"),
    ("block_end_string", "%}"),
    ("variable_start_string", "{{"),
    ("variable_end_string", "}}"),
    ("comment_start_string", "{#"),
    ("comment_end_string", "#}"),
    ("line_statement_prefix", ""),
];

/// What a step or a lookup asks for. A `#jinja2:` line overrides it, for the files that it includes too.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Spacing {
    pub(super) keeps_tag_ends: bool,
    strips_tag_starts: bool,
    pub(super) keeps_last_newline: bool,
    pub(super) newline: Option<&'static str>,
    delimiters: [Option<String>; 7],
}

impl Spacing {
    /// Takes a setting by Ansible's name.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let flag = || value.to_lowercase().parse::<bool>().map_err(|_| format!("`{name}` is True or False"));
        match (name, DELIMITERS.iter().position(|(known, _)| *known == name)) {
            ("trim_blocks", _) => self.keeps_tag_ends = !flag()?,
            ("lstrip_blocks", _) => self.strips_tag_starts = flag()?,
            ("keep_trailing_newline", _) => self.keeps_last_newline = flag()?,
            ("newline_sequence", _) => {
                // Ansible also takes them with the backslash as text.
                let given = value.replace(r"\r", "\r").replace(r"\n", "\n");
                let known = ["\n", "\r", "\r\n"].into_iter().find(|end| *end == given);
                self.newline = Some(known.ok_or(r#"`newline_sequence` must be "\n", "\r" or "\r\n""#)?);
            }
            (_, Some(_)) if value.is_empty() => return Err(format!("`{name}` cannot be empty")),
            (_, Some(index)) => self.delimiters[index] = Some(value.into()),
            (_, None) => {
                return Err(format!(
                    "`{name}` is not a setting; use trim_blocks, lstrip_blocks or a delimiter such as variable_start_string"
                ));
            }
        }
        Ok(())
    }

    /// Follows a line such as `#jinja2: lstrip_blocks: True, variable_start_string: '[%'`.
    pub(super) fn with_header(mut self, header: &str) -> Result<Self, String> {
        for setting in header.trim_start_matches("#jinja2:").split(',').filter(|it| !it.trim().is_empty()) {
            let (name, value) = setting.split_once(':').unwrap_or((setting, ""));
            self.set(name.trim(), value.trim().trim_matches(['"', '\'']))?;
        }
        Ok(self)
    }

    pub(super) fn delimiters(&self) -> [&str; 7] {
        std::array::from_fn(|index| self.delimiters[index].as_deref().unwrap_or(DELIMITERS[index].1))
    }

    pub(super) fn syntax(&self) -> Result<SyntaxConfig, String> {
        let [block, block_end, variable, variable_end, comment, comment_end, statement] =
            self.delimiters().map(str::to_owned);
        SyntaxConfig::builder()
            .trim_blocks(!self.keeps_tag_ends)
            .lstrip_blocks(self.strips_tag_starts)
            .keep_trailing_newline(self.keeps_last_newline)
            .block_delimiters(block, block_end)
            .variable_delimiters(variable, variable_end)
            .comment_delimiters(comment, comment_end)
            .line_statement_prefix(statement)
            .build()
            .map_err(|error| detail(&error))
    }

    /// Text without a tag is left as it is, line ends and all.
    pub(super) fn is_plain(&self, text: &str) -> bool {
        let [block, _, variable, _, comment, ..] = self.delimiters();
        !text.starts_with("#jinja2:")
            && ![block, variable, comment].iter().any(|opener| text.contains(opener))
    }

    pub(super) fn newline(&self) -> &'static str {
        self.newline.unwrap_or("\n")
    }
}

pub(super) fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

pub(super) fn final_line_feeds(text: &str) -> usize {
    text.len() - text.trim_end_matches('\n').len()
}
