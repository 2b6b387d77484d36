//! Arguments that come in one map, as in `file: "{{ settings }}"`.

use super::{Action, pairs};
use crate::import::jinja::{self, Converted, Holds, Names};
use crate::import::project::search::wildcards;
use crate::import::project::yaml::refusal;
use crate::value::yaml::Node;

/// The expression, if the text is one `{{ }}` and nothing else.
pub fn lone_expression(node: &Node) -> Option<&str> {
    let text = node.text().trim();
    let inside = text.strip_prefix("{{")?.strip_suffix("}}")?;
    (wildcards(text) == "*").then(|| inside.trim_matches('-').trim())
}

impl Action {
    /// Adds an argument for each key that the playbook gives the map anywhere.
    pub(super) fn spread_out(&mut self, map: &Node, names: &mut dyn Names) -> Converted<()> {
        let (Some(expression), Holds::Record(fields)) =
            (lone_expression(map), jinja::value(map, names)?.holds)
        else {
            let why = format!(
                "the arguments of `{}` are only known in the run; write out each of them",
                self.module
            );
            return Err(refusal(why, map));
        };
        let keys: Vec<_> = fields.into_iter().map(|(key, _)| key).collect();
        names.note(&format!("of `{expression}`, only these keys are passed: {}", keys.join(", ")));
        for key in keys {
            if self.argument(&key).is_none() {
                let read = format!("{{{{ ({expression})['{key}'] | default(omit) }}}}");
                self.set(&key, pairs::node(&read, map));
            }
        }
        Ok(())
    }
}
