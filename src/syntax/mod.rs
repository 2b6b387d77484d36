//! From the text of a `.play` file to its syntax tree, and to the same text laid out in the one style.

mod expr;
mod format;
mod keyword;
mod parse;
mod scanner;
mod statement;
#[cfg(test)]
mod tests;

pub use expr::{
    Argument, Arithmetic, Comparison, Comprehension, ComprehensionClause, Expr, ExprKind, Literal, Name,
    Piece,
};
pub use format::format_as_saved;
pub use keyword::{BUILTIN, Keyword, STATEMENT_WORDS, all_words, is_keyword};
pub use parse::{ansible_form, blank_errors, parse, parse_leniently};
pub use scanner::{Open, Scanner, first_word, is_word, last_word};
pub use statement::{
    Action, ActionKind, Annotation, Block, Clause, CustomModule, Definition, DefinitionKind, File, Parameter,
    RecordDeclaration, Statement, StatementKind,
};
