use crate::diag::Span;
use crate::value::Duration;

#[derive(Debug, Clone)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Literal(Literal),
    String(Vec<Piece>),
    Name(String),
    List(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    Comprehension(Box<Comprehension>),
    Parenthesised(Box<Expr>),
    Attribute(Box<Expr>, Name),
    Index(Box<Expr>, Box<Expr>),
    /// Start, stop and step.
    Slice(Box<Expr>, Box<[Option<Expr>; 3]>),
    Call(Box<Expr>, Vec<Argument>),
    Filter(Box<Expr>, Name, Vec<Argument>),
    Test {
        subject: Box<Expr>,
        name: Name,
        arguments: Vec<Argument>,
        negated: bool,
    },
    Not(Box<Expr>),
    Negate(Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Arithmetic(Box<Expr>, Arithmetic, Box<Expr>),
    /// `a < b <= c` is one chain.
    Compare(Box<Expr>, Vec<(Comparison, Expr)>),
    Conditional {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
}

#[derive(Debug, Clone, Copy)]
pub enum Literal {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Duration(Duration),
}

/// Part of a string, after escapes and dedenting.
#[derive(Debug)]
pub enum Piece {
    Text(String),
    Value(Expr),
}

#[derive(Debug)]
pub struct Argument {
    pub name: Option<Name>,
    pub value: Expr,
    /// Written `**value`.
    pub is_spread: bool,
}

#[derive(Debug)]
pub struct Comprehension {
    /// With a key it makes a map, and without one a list.
    pub key: Option<Expr>,
    pub item: Expr,
    pub clauses: Vec<ComprehensionClause>,
}

#[derive(Debug)]
pub enum ComprehensionClause {
    For(Vec<Name>, Expr),
    If(Expr),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
    Concat,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    In,
    NotIn,
}

impl Expr {
    /// The text of a string that interpolates nothing.
    pub fn plain_string(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::String(pieces) => match pieces.as_slice() {
                [] => Some(""),
                [Piece::Text(text)] => Some(text),
                _ => None,
            },
            _ => None,
        }
    }
}
