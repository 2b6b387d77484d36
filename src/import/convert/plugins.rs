//! Filters, tests and lookups that rollplay lacks. A run asks the user's Ansible for them.

use std::path::Path;

use super::Converter;
use super::play::TASK_LISTS;
use super::task::BLOCK_PARTS;
use crate::diag::{Span, file};
use crate::import::jinja::{self, Converted, placed, unsupported};
use crate::import::project::search;
use crate::import::project::yaml::{self, Keywords};
use crate::value::yaml::{Kind, Node};

/// Their values are expressions without `{{ }}`.
const CONDITIONS: [&str; 6] = ["when", "until", "changed_when", "failed_when", "break_when", "that"];

impl Converter<'_> {
    /// Those of a role go beside the playbook, as Ansible lets the whole play use them.
    pub fn copy_plugins(&mut self, home: &Path) {
        for part in ["filter_plugins", "test_plugins", "lookup_plugins"] {
            let configured = self.project.paths(part, "");
            let files = [home.join(part)]
                .into_iter()
                .chain(configured)
                .flat_map(|directory| search::files_under(&directory));
            for original in
                files.filter(|file| file.extension().is_some_and(|ending| ending == "py")).collect::<Vec<_>>()
            {
                let name = original.file_name().unwrap_or_default();
                self.plugins.insert(format!(
                    "{} {}",
                    name.display(),
                    file::read_text(&original).unwrap_or_default()
                ));
                let place = self.context.playbook_directory.join(part).join(name);
                self.output.copies.insert(place, crate::import::output::Content::Copy(original.clone()));
            }
        }
    }

    pub fn require_plugins(&mut self, keywords: &Keywords) -> Converted<()> {
        let holds_tasks = |word: &str| {
            BLOCK_PARTS.contains(&word) || TASK_LISTS.contains(&word) || matches!(word, "name" | "roles")
        };
        for (key, value) in keywords.entries.iter().filter(|(key, _)| !holds_tasks(key.text())) {
            if let Some(lookup) = key.text().strip_prefix("with_") {
                self.require_plugins_in(&format!("{{{{ query('{lookup}', 1) }}}}"), &key.span)?;
            }
            self.require_plugins_under(key.text(), value)?;
        }
        Ok(())
    }

    fn require_plugins_under(&mut self, key: &str, value: &Node) -> Converted<()> {
        if let Kind::Map(entries) = &value.kind {
            return entries.iter().try_for_each(|(key, value)| self.require_plugins_under(key.text(), value));
        }
        for scalar in yaml::scalars(value) {
            if CONDITIONS.contains(&key) && !yaml::is_templated(scalar) {
                self.require_plugins_in(&format!("{{{{ {} }}}}", scalar.text()), &scalar.span)?;
            } else if yaml::is_templated(scalar) {
                self.require_plugins_in(scalar.text(), &scalar.span)?;
            }
        }
        Ok(())
    }

    /// One that is neither a collection's nor the project's is most likely a typo.
    pub fn require_plugins_in(&mut self, text: &str, span: &Span) -> Converted<()> {
        for (kind, name) in placed(jinja::foreign_plugins(text), span)? {
            let mentions = |plugin: &String| {
                plugin.split(|letter| !crate::syntax::is_word(letter)).any(|word| word == name)
            };
            if !name.contains('.') && !self.plugins.iter().any(mentions) {
                return Err(unsupported(format!(
                    "there is no {kind} `{name}`; for one of a collection, write its full name"
                ))
                .at(span));
            }
            self.summary.needs_ansible.insert(format!("the {kind} `{name}`"));
        }
        Ok(())
    }
}
