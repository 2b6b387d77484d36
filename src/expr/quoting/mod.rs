//! Keeps the values in `command("…")` and `shell("…")` from being read as syntax.

mod commands;
mod cursor;
mod expansion;
mod here_document;
mod piece;
mod script;
#[cfg(test)]
mod tests;
mod words;

pub use commands::{Simple, simple_commands};
pub use piece::{Piece, Quoting};
pub use words::{WordPart, split_words};

/// For each hole, how to quote a value there for any POSIX shell and for bash, or why there is no safe way.
pub fn shell_quotings(pieces: &[Piece]) -> Vec<Result<Quoting, String>> {
    script::Scanner::scan(pieces)
}
