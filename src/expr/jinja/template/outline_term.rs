//! A template's expression as a term. What has no counterpart there becomes an unknown value.

use std::sync::Arc;

use minijinja::machinery::ast::{BinOpKind, Call, CallArg, Expr, UnaryOpKind};

use super::lower_expression::extent;
use super::operator::{Operator, comparison, operator};
use super::outline::{File, Outliner};
use crate::expr::jinja::functions::FUNCTIONS;
use crate::expr::jinja::mutable::is_changing_method;
use crate::expr::{Arguments, Ref, Term, TermKind};
use crate::value::Unknown;

impl Outliner {
    pub fn term(&mut self, expression: &Expr, file: &File) -> Term {
        let kind = self.kind(expression, file).unwrap_or(TermKind::Literal(Unknown.into()));
        Term { kind, span: file.text.span(extent(expression)) }
    }

    fn kind(&mut self, expression: &Expr, file: &File) -> Option<TermKind> {
        let span = file.text.span(extent(expression));
        let mut term = |inner: &Expr| self.term(inner, file);
        Some(match expression {
            Expr::Const(constant) => TermKind::Literal(constant.value.clone()),
            Expr::Var(name) => TermKind::Read(Ref::Slot(self.slot(name.id))),
            Expr::GetAttr(read) => {
                TermKind::Member(term(&read.expr).into(), Term::literal(read.name, &span).into())
            }
            Expr::GetItem(read) => {
                TermKind::Member(term(&read.expr).into(), term(&read.subscript_expr).into())
            }
            Expr::Slice(slice) => {
                let parts =
                    [Some(&slice.expr), slice.start.as_ref(), slice.stop.as_ref(), slice.step.as_ref()];
                TermKind::Slice(
                    parts.map(|part| part.map_or_else(|| Term::literal((), &span), &mut term)).into(),
                )
            }
            Expr::UnaryOp(operation) => match operation.op {
                UnaryOpKind::Not => TermKind::Not(term(&operation.expr).into()),
                UnaryOpKind::Neg => TermKind::Negate(term(&operation.expr).into()),
            },
            Expr::BinOp(operation) => {
                let (left, right) = (term(&operation.left).into(), term(&operation.right));
                match operator(operation.op) {
                    Operator::Logic if matches!(operation.op, BinOpKind::ScAnd) => {
                        TermKind::And(left, right.into())
                    }
                    Operator::Logic => TermKind::Or(left, right.into()),
                    Operator::Comparison(comparison) => TermKind::Compare(left, vec![(comparison, right)]),
                    Operator::Arithmetic(operator) => TermKind::Arithmetic(left, operator, right.into()),
                }
            }
            Expr::Compare(chain) => TermKind::Compare(
                term(&chain.expr).into(),
                chain.ops.iter().map(|link| (comparison(link.op), term(&link.expr))).collect(),
            ),
            Expr::IfExpr(choice) => TermKind::Conditional {
                condition: term(&choice.test_expr).into(),
                then: term(&choice.true_expr).into(),
                otherwise: choice
                    .false_expr
                    .as_ref()
                    .map_or_else(|| Term::literal(Unknown, &span), term)
                    .into(),
            },
            Expr::List(list) => TermKind::List(list.items.iter().map(term).collect()),
            Expr::Tuple(tuple) => TermKind::List(tuple.items.iter().map(term).collect()),
            Expr::Map(map) => TermKind::Map(
                map.keys.iter().zip(&map.values).map(|(key, value)| (term(key), term(value))).collect(),
            ),
            Expr::Filter(filter) => TermKind::Filter(
                filter.name.into(),
                self.arguments(Some(filter.expr.as_ref()?), &filter.args, file)?,
            ),
            Expr::Test(test) => {
                TermKind::Test(test.name.into(), self.arguments(Some(&test.expr), &test.args, file)?)
            }
            Expr::Call(call) => self.call(call, file)?,
        })
    }

    fn call(&mut self, call: &Call, file: &File) -> Option<TermKind> {
        match &call.expr {
            Expr::Var(name) if FUNCTIONS.get(name.id).is_some() && !self.is_assigned(name.id) => {
                Some(TermKind::Function(
                    name.id.into(),
                    self.arguments(None, &call.args, file)?,
                    Arc::clone(&self.caller),
                ))
            }
            Expr::GetAttr(method) if is_changing_method(method.name) => None,
            // A macro may be given a missing value.
            Expr::GetAttr(method) if !matches!(&method.expr, Expr::Var(owner) if self.is_assigned(owner.id)) => {
                Some(TermKind::Method(
                    method.name.into(),
                    self.arguments(Some(&method.expr), &call.args, file)?,
                ))
            }
            _ => None,
        }
    }

    fn arguments(&mut self, subject: Option<&Expr>, written: &[CallArg], file: &File) -> Option<Arguments> {
        let mut arguments = Arguments::default();
        arguments.positional.extend(subject.map(|subject| self.term(subject, file)));
        for argument in written {
            match argument {
                CallArg::Pos(value) => arguments.positional.push(self.term(value, file)),
                CallArg::Kwarg(name, value) => {
                    arguments.named.push(((*name).to_owned(), self.term(value, file)));
                }
                CallArg::PosSplat(_) | CallArg::KwargSplat(_) => return None,
            }
        }
        Some(arguments)
    }
}
