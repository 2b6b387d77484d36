//! Writes an expression as one operand followed by helpers, `a|__read(0, "a")|__member(2, "b")`.
//! That needs no brackets around it, of which the parser allows few.

use std::mem::discriminant;
use std::ops::Range;

use minijinja::machinery::ast::{BinOp, BinOpKind, Call, CallArg, Expr, Filter, IfExpr, UnaryOpKind};

use super::lower_statement::Writer;
use super::operator::{ARITHMETIC, COMPARISONS, Operator, comparison, operator};
use super::parse::range;
use super::runtime::NAMESPACE;
use crate::expr::jinja::functions::FUNCTIONS;
use crate::expr::jinja::mutable::is_changing_method;
use crate::expr::jinja::{short_name, takes_missing_items};
use crate::syntax::Comparison;

/// The whole of an expression's text. The tree's own spans start at the last operator, or before the first.
pub fn extent(expression: &Expr) -> Range<usize> {
    range(leftmost(expression).span()).start..range(expression.span()).end
}

/// The operand that the expression starts with.
fn leftmost<'t, 'a>(mut first: &'t Expr<'a>) -> &'t Expr<'a> {
    loop {
        first = match first {
            Expr::Slice(slice) => &slice.expr,
            Expr::BinOp(operation) => &operation.left,
            Expr::Compare(chain) => &chain.expr,
            Expr::IfExpr(choice) => &choice.true_expr,
            Expr::Filter(filter) if let Some(subject) = &filter.expr => subject,
            Expr::Test(test) => &test.expr,
            Expr::GetAttr(read) => &read.expr,
            Expr::GetItem(read) => &read.expr,
            Expr::Call(call) => &call.expr,
            _ => return first,
        };
    }
}

impl<'a> Writer<'a> {
    /// Opens a call of one of the runtime's helpers, up to its own arguments.
    pub(super) fn helper(&mut self, name: &str, text: Range<usize>) -> &mut Self {
        let site = self.site(text);
        self.put(&format!("|__{name}({site}, "))
    }

    /// For a place where a missing value is an error at once.
    pub(super) fn needed(&mut self, expression: &Expr<'a>) -> &mut Self {
        self.expression(expression).put(if matches!(expression, Expr::Const(_)) { "" } else { "|__need" })
    }

    pub(super) fn expression(&mut self, expression: &Expr<'a>) -> &mut Self {
        let whole = extent(expression);
        match expression {
            Expr::Const(constant) => match constant.value.as_str() {
                Some(text) => self.string(self.raw_string(whole).unwrap_or(text)),
                None => self.put(&constant.value.to_string()),
            },
            Expr::Var(name) => self.put(name.id).helper("read", whole).string(name.id).put(")"),
            Expr::GetAttr(read) => self.member(&read.expr, whole).string(read.name).put(")"),
            Expr::GetItem(read) => self.member(&read.expr, whole).expression(&read.subscript_expr).put(")"),
            Expr::Slice(slice) => {
                self.expression(&slice.expr).helper("slice", whole);
                self.separated([&slice.start, &slice.stop, &slice.step], |writer, bound| match bound {
                    Some(bound) => _ = writer.expression(bound),
                    None => _ = writer.put("none"),
                });
                self.put(")")
            }
            Expr::UnaryOp(operation) => match operation.op {
                UnaryOpKind::Not => self.expression(&operation.expr).helper("not", whole).put(")"),
                UnaryOpKind::Neg => self.expression(&operation.expr).helper("negate", whole).put(")"),
            },
            Expr::BinOp(operation) => self.binary(operation, whole),
            Expr::Compare(chain) => self.comparisons(
                &chain.expr,
                &chain.ops.iter().map(|link| (comparison(link.op), &link.expr)).collect::<Vec<_>>(),
                whole,
            ),
            Expr::IfExpr(choice) => self.put("(").choice(choice, " else ''").put(")"),
            Expr::Filter(filter) => self.filter(filter, whole),
            Expr::Test(test) => self
                .expression(&test.expr)
                .helper("test", whole)
                .string(test.name)
                .put(", ")
                .arguments(&test.args),
            Expr::Call(call) => self.call(call, whole),
            Expr::List(list) => self.list(&list.items, "|__need", whole),
            Expr::Tuple(tuple) => self.list(&tuple.items, "|__need", whole),
            Expr::Map(map) => {
                let entry = |writer: &mut Self, (key, value)| _ = writer.needed(key).put(": ").needed(value);
                self.put("{ ")
                    .separated(map.keys.iter().zip(&map.values), entry)
                    .put(" }")
                    .helper("bounded", whole)
                    .put(")")
            }
        }
    }

    fn raw_string(&self, literal: Range<usize>) -> Option<&'a str> {
        let literal = self.text.get(literal).filter(|_| self.has_raw_strings)?;
        let quote = literal.chars().next()?;
        literal.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote))
    }

    /// The subject's site directly precedes the member's.
    fn member(&mut self, subject: &Expr<'a>, whole: Range<usize>) -> &mut Self {
        self.expression(subject).site(extent(subject));
        self.helper("member", whole)
    }

    fn list(&mut self, items: &[Expr<'a>], check: &str, whole: Range<usize>) -> &mut Self {
        self.put("[").separated(items, |writer, item| _ = writer.expression(item).put(check));
        self.put("]").helper("bounded", whole).put(")")
    }

    fn binary(&mut self, operation: &BinOp<'a>, whole: Range<usize>) -> &mut Self {
        let BinOp { left, right, op } = operation;
        let operator = match operator(*op) {
            Operator::Logic => return self.put("(").logic(operation).put(")"),
            Operator::Comparison(comparison) => return self.comparisons(left, &[(comparison, right)], whole),
            Operator::Arithmetic(operator) => operator,
        };
        self.expression(left)
            .helper("arithmetic", whole)
            .index_in(&ARITHMETIC, &operator)
            .expression(right)
            .put(")")
    }

    fn logic(&mut self, operation: &BinOp<'a>) -> &mut Self {
        match &operation.left {
            Expr::BinOp(left) if discriminant(&left.op) == discriminant(&operation.op) => {
                self.logic(left).put("|__need")
            }
            left => self.needed(left),
        };
        self.put(if matches!(operation.op, BinOpKind::ScAnd) { " and " } else { " or " })
            .expression(&operation.right)
    }

    fn comparisons(
        &mut self,
        first: &Expr<'a>,
        links: &[(Comparison, &Expr<'a>)],
        whole: Range<usize>,
    ) -> &mut Self {
        self.expression(first).helper("compare", whole);
        self.separated(links, |writer, (how, operand)| {
            writer.index_in(&COMPARISONS, how).expression(operand);
        })
        .put(")")
    }

    fn index_in<T: PartialEq>(&mut self, all: &[T], one: &T) -> &mut Self {
        self.put(&all.iter().take_while(|other| *other != one).count().to_string()).put(", ")
    }

    fn choice(&mut self, choice: &IfExpr<'a>, without_else: &str) -> &mut Self {
        self.expression(&choice.true_expr).put(" if ").needed(&choice.test_expr);
        match &choice.false_expr {
            Some(Expr::IfExpr(next)) => self.put(" else ").choice(next, without_else),
            Some(otherwise) => self.put(" else ").expression(otherwise),
            None => self.put(without_else),
        }
    }

    fn filter(&mut self, filter: &Filter<'a>, whole: Range<usize>) -> &mut Self {
        match (&filter.expr, filter.name, filter.args.as_slice()) {
            // `(x if y) | default(z)` and `[x, y] | select('defined')` are common enough to serve.
            (Some(Expr::IfExpr(choice)), "default" | "d", _) => self.put("(").choice(choice, "").put(")"),
            (Some(Expr::List(list)), "select", [CallArg::Pos(Expr::Const(test))])
                if test.value.as_str() == Some("defined") =>
            {
                return self.list(&list.items, "", whole).put("|__present");
            }
            (Some(mapped @ Expr::Filter(inner)), name, [CallArg::Pos(Expr::Const(first)), ..])
                if short_name(inner.name) == "map"
                    && takes_missing_items(name, &first.value)
                    && let Some(subject) = &inner.expr =>
            {
                self.expression(subject).helper("map_keeping_missing", extent(mapped)).arguments(&inner.args)
            }
            (Some(subject), ..) => self.expression(subject),
            (None, ..) => self,
        };
        self.helper("filter", whole).string(filter.name).put(", ").arguments(&filter.args)
    }

    pub(super) fn call(&mut self, call: &Call<'a>, whole: Range<usize>) -> &mut Self {
        match &call.expr {
            Expr::Var(name) if self.macros.contains(name.id) => self.macro_call(call),
            Expr::Var(name) if name.id == "namespace" => self
                .put(NAMESPACE)
                .put("(none")
                .helper("function", whole.clone())
                .put("'dict', ")
                .arguments(&call.args)
                .as_mutable(whole)
                .put("|__need)"),
            Expr::Var(name) if FUNCTIONS.get(name.id).is_some() => {
                self.reads_any_name |= crate::expr::jinja::is_lookup(name.id) && !looks_up_no_name(call);
                self.put("none").helper("function", whole).string(name.id).put(", ").arguments(&call.args)
            }
            Expr::GetAttr(method) if !matches!(&method.expr, Expr::Var(name) if name.id == "self") => {
                self.changes_values |= is_changing_method(method.name);
                self.thaws |= self.changes_values;
                self.expression(&method.expr).helper("method", whole).string(method.name).put(", ");
                self.arguments(&call.args)
            }
            _ => self.macro_call(call),
        }
    }

    /// A call that minijinja makes itself.
    pub(super) fn macro_call(&mut self, call: &Call<'a>) -> &mut Self {
        self.site(extent(&call.expr));
        match &call.expr {
            Expr::Var(name) => self.put(name.id),
            Expr::GetAttr(method) if let Expr::Var(owner) = &method.expr => {
                self.put(owner.id).put(".").put(method.name)
            }
            other => self.put("(").needed(other).put(")"),
        };
        self.put("(").arguments(&call.args)
    }

    /// With the closing bracket.
    fn arguments(&mut self, arguments: &[CallArg<'a>]) -> &mut Self {
        self.separated(arguments, |writer, argument| {
            match argument {
                CallArg::Pos(value) => writer.expression(value),
                CallArg::Kwarg(name, value) => writer.put(name).put("=").expression(value),
                CallArg::PosSplat(values) => writer.put("*").needed(values),
                CallArg::KwargSplat(values) => writer.put("**").needed(values),
            };
        });
        self.put(")")
    }
}

fn looks_up_no_name(call: &Call) -> bool {
    let Some(CallArg::Pos(Expr::Const(lookup))) = call.args.first() else { return false };
    !["template", "vars", "varnames", "inventory_hostnames"]
        .iter()
        .any(|name| lookup.value.to_string().ends_with(name))
}
