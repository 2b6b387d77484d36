//! minijinja's operators as the playbook's.

use minijinja::machinery::ast::{BinOpKind, CompareOpKind};

use crate::syntax::{Arithmetic, Comparison};

/// Lowered code names an operator by its place here.
#[rustfmt::skip]
pub const ARITHMETIC: [Arithmetic; 8] = {
    use Arithmetic::{Add, Concat, Divide, FloorDivide, Multiply, Power, Remainder, Subtract};
    [Add, Subtract, Multiply, Divide, FloorDivide, Remainder, Power, Concat]
};
pub const COMPARISONS: [Comparison; 8] = {
    use Comparison::{Equal, Greater, GreaterEqual, In, Less, LessEqual, NotEqual, NotIn};
    [Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, In, NotIn]
};

pub enum Operator {
    Logic,
    Comparison(Comparison),
    Arithmetic(Arithmetic),
}

pub fn operator(kind: BinOpKind) -> Operator {
    match kind {
        BinOpKind::ScAnd | BinOpKind::ScOr => Operator::Logic,
        BinOpKind::Eq => Operator::Comparison(Comparison::Equal),
        BinOpKind::Ne => Operator::Comparison(Comparison::NotEqual),
        BinOpKind::Lt => Operator::Comparison(Comparison::Less),
        BinOpKind::Lte => Operator::Comparison(Comparison::LessEqual),
        BinOpKind::Gt => Operator::Comparison(Comparison::Greater),
        BinOpKind::Gte => Operator::Comparison(Comparison::GreaterEqual),
        BinOpKind::In => Operator::Comparison(Comparison::In),
        BinOpKind::Add => Operator::Arithmetic(Arithmetic::Add),
        BinOpKind::Sub => Operator::Arithmetic(Arithmetic::Subtract),
        BinOpKind::Mul => Operator::Arithmetic(Arithmetic::Multiply),
        BinOpKind::Div => Operator::Arithmetic(Arithmetic::Divide),
        BinOpKind::FloorDiv => Operator::Arithmetic(Arithmetic::FloorDivide),
        BinOpKind::Rem => Operator::Arithmetic(Arithmetic::Remainder),
        BinOpKind::Pow => Operator::Arithmetic(Arithmetic::Power),
        BinOpKind::Concat => Operator::Arithmetic(Arithmetic::Concat),
    }
}

pub fn comparison(kind: CompareOpKind) -> Comparison {
    match kind {
        CompareOpKind::Eq => Comparison::Equal,
        CompareOpKind::Ne => Comparison::NotEqual,
        CompareOpKind::Lt => Comparison::Less,
        CompareOpKind::Lte => Comparison::LessEqual,
        CompareOpKind::Gt => Comparison::Greater,
        CompareOpKind::Gte => Comparison::GreaterEqual,
        CompareOpKind::In => Comparison::In,
        CompareOpKind::NotIn => Comparison::NotIn,
    }
}
