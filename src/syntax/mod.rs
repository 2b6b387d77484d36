//! From the text of a `.play` file to its syntax tree.

mod expr;
mod parse;
mod statement;

pub use expr::{Argument, Arithmetic, Comparison, Expr, ExprKind, Literal, Name, Piece};
pub use parse::parse;
pub use statement::{
    Action, ActionKind, Block, Clause, Definition, DefinitionKind, File, Keyword, Parameter, Statement,
    StatementKind,
};
