//! Keeps the values in `command("…")` and `shell("…")` from being read as syntax.

mod commands;
mod cursor;
mod expansion;
mod here_document;
mod script;
#[cfg(test)]
mod tests;
mod words;

pub use commands::{Simple, simple_commands};
pub use words::{WordPart, split_words};

/// A part of a string literal. Holes, where values go, are numbered from 0 in order.
#[derive(Debug, Clone, Copy)]
pub enum Piece<'a> {
    Text(&'a str),
    Hole,
}

/// Where in a shell script a value stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    /// A whole word, outside quotes.
    Bare,
    /// Outside quotes, as a part of a word or as the target of a redirection.
    InWord,
    SingleQuotes,
    DoubleQuotes,
    /// The body of a here-document whose delimiter is not quoted.
    HereDocument,
}

/// For each hole, how to quote a value there for any POSIX shell and for bash, or why there is no safe way.
pub fn shell_quotings(pieces: &[Piece]) -> Vec<Result<Quoting, String>> {
    script::Scanner::scan(pieces)
}

impl Quoting {
    pub fn quote(self, value: &str) -> Result<String, String> {
        /// `$0` is always set, so this expands to nothing.
        const NOTHING: &str = "${0+}";

        if value.contains('\0') {
            return Err("a shell command cannot hold a NUL character".into());
        }
        // Not the usual `'\''`: bash 5.2 overlooks that backslash in an array inside `$(…)`.
        let in_single_quotes = || value.replace('\'', r#"'"'"'"#);
        Ok(match self {
            // Always quoted, so that it cannot vanish or become a keyword, an assignment or a descriptor.
            Self::Bare | Self::InWord => format!("'{}'", in_single_quotes()),
            Self::SingleQuotes => in_single_quotes(),
            // Leaving the double quotes also ends a `$name` that stands just before.
            Self::DoubleQuotes => format!("\"'{}'\"", in_single_quotes()),
            // No line that holds an expansion can be the delimiter or lose its leading tabs.
            Self::HereDocument => {
                let escaped = value.replace('\\', r"\\").replace('$', r"\$").replace('`', r"\`");
                format!("{NOTHING}{}", escaped.replace('\n', &format!("\n{NOTHING}")))
            }
        })
    }

    /// Whether a list may become several words here. In `name=…`, its second item would run as a command.
    pub fn is_bare(self) -> bool {
        self == Self::Bare
    }
}
