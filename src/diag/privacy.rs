//! Keeps passwords out of the source lines and quotations in messages.

use std::ops::Range;

use super::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Privacy {
    /// A playbook or a template.
    Code,
    /// Variables. Any of their values may be a password, so only names are shown.
    Data,
    /// Decrypted text.
    Secret,
}

impl Span {
    /// The text of a span within one line, with a `*` for each byte that must not be shown.
    pub fn redacted(&self) -> String {
        let open = self.hidden().map_or(self.end, |hidden| hidden.start.clamp(self.start, self.end));
        self.source.text[self.start..open].to_owned() + &"*".repeat(self.end - open)
    }

    /// A message about this place, without what it quotes from text that must not be shown.
    pub(super) fn unquoted(&self, message: String) -> String {
        let Some(hidden) = self.hidden().map(|hidden| &self.source.text[hidden]) else { return message };
        let parts =
            message.split('`').map(|part| if part.len() > 2 && hidden.contains(part) { "…" } else { part });
        parts.collect::<Vec<_>>().join("`")
    }

    fn hidden(&self) -> Option<Range<usize>> {
        match self.source.privacy {
            Privacy::Code => None,
            Privacy::Data => {
                let line = self.line_range();
                first_value(self.line_text()).map(|at| line.start + at..line.end)
            }
            Privacy::Secret => Some(0..self.source.text.len()),
        }
    }
}

/// Where the line's first value starts. Where it ends cannot be told on a line that has a mistake.
fn first_value(line: &str) -> Option<usize> {
    let after = |separator: &str| line.find(separator).map(|at| at + separator.len());
    let item = line.trim_start().starts_with("- ").then_some("- ");
    ["=", ": ", ":\t", "\":", "':"].into_iter().chain(item).filter_map(after).min()
}
