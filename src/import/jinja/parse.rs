//! From minijinja's syntax tree to an [`Expression`].

use std::ops::Range;

use minijinja::machinery::ast::{BinOpKind, CallArg, CompareOpKind, Expr, Stmt, UnaryOpKind};
use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;

use super::expression::{Applied, Argument};
use super::plugins::known;
use super::{Converted, Expression, Piece, unsupported};
use crate::expr::jinja::{entries, function_names, is_lookup, parse_template, range};

/// Reading and printing recurse.
const MAX_DEPTH: usize = 100;

pub fn statements(text: &str) -> Converted<Stmt<'_>> {
    parse_template(text).map(|(tree, _)| tree).map_err(|error| unsupported(error.message.clone()))
}

/// In a YAML value, a backslash in a string inside `{{ }}` is just a backslash. In a template file it is not.
pub fn double_backslashes(text: &str) -> String {
    let (mut doubled, mut copied, mut is_printing) = (String::new(), 0, false);
    for (token, span) in tokenize(text, false, SyntaxConfig::default()).map_while(Result::ok) {
        let Range { start, end } = range(span);
        match (token, text.get(copied..start), text.get(start..end)) {
            (Token::VariableStart, ..) => is_printing = true,
            (Token::VariableEnd, ..) => is_printing = false,
            (Token::String(_), Some(before), Some(literal))
                if is_printing && literal.matches(&literal[..1]).count() == 2 =>
            {
                doubled.extend([before, &literal.replace('\\', "\\\\")]);
                copied = end;
            }
            _ => {}
        }
    }
    doubled + &text[copied..]
}

/// With `renders_strings`, a string that has `{{ }}` of its own is filled in, as in a condition.
pub fn expression(tree: &Expr, renders_strings: bool) -> Converted<Expression> {
    Reader { depth: MAX_DEPTH, renders_strings }.read(tree)
}

#[derive(Clone, Copy)]
struct Reader {
    /// It may go this many levels deeper.
    depth: usize,
    renders_strings: bool,
}

impl Reader {
    fn read(self, tree: &Expr) -> Converted<Expression> {
        let deeper = self.depth.checked_sub(1).map(|depth| Self { depth, ..self });
        let inner =
            deeper.ok_or_else(|| unsupported(format!("this expression is more than {MAX_DEPTH} deep")))?;
        let all = |items: &[Expr]| items.iter().map(|item| inner.read(item)).collect::<Converted<Vec<_>>>();
        let optional = |part: &Option<Expr>| part.as_ref().map(|part| inner.read(part)).transpose();
        Ok(match tree {
            Expr::Var(name) => Expression::name(name.id),
            Expr::Const(constant) => match constant.value.as_str() {
                Some(text) if self.renders_strings && text.contains("{{") => {
                    Expression::interpolation(vec![Piece::Value(super::inline(text)?)])
                }
                _ => Expression::constant(&constant.value)?,
            },
            Expr::List(list) => Expression::List(all(&list.items)?),
            Expr::Tuple(tuple) => Expression::List(all(&tuple.items)?),
            Expr::Map(map) => Expression::Map(all(&map.keys)?.into_iter().zip(all(&map.values)?).collect()),
            Expr::GetAttr(read) => inner.read(&read.expr)?.index(Expression::string(read.name)),
            Expr::GetItem(read) => inner.read(&read.expr)?.index(inner.read(&read.subscript_expr)?),
            Expr::Slice(slice) => {
                let bounds = [optional(&slice.start)?, optional(&slice.stop)?, optional(&slice.step)?];
                Expression::Slice(inner.read(&slice.expr)?.into(), bounds.into())
            }
            Expr::UnaryOp(operation) => match operation.op {
                UnaryOpKind::Not => Expression::Not(inner.read(&operation.expr)?.into()),
                UnaryOpKind::Neg => Expression::Negate(inner.read(&operation.expr)?.into()),
            },
            Expr::BinOp(operation) => {
                inner.read(&operation.left)?.binary(operator(operation.op), inner.read(&operation.right)?)
            }
            Expr::Compare(chain) if chain.ops.len() < inner.depth => {
                let mut left = inner.read(&chain.expr)?;
                let mut links = Vec::new();
                for link in &chain.ops {
                    let right = inner.read(&link.expr)?;
                    links.push(compared(std::mem::replace(&mut left, right.clone()), link.op, right));
                }
                links.into_iter().reduce(Expression::and).unwrap_or(left)
            }
            Expr::Compare(_) => return Err(unsupported("this chain of comparisons is too long")),
            Expr::IfExpr(choice) => Expression::choice(
                inner.read(&choice.test_expr)?,
                inner.read(&choice.true_expr)?,
                optional(&choice.false_expr)?.unwrap_or_else(|| Expression::name(NO_ELSE)),
            ),
            Expr::Filter(filter) => {
                let subject = optional(&filter.expr)?.unwrap_or_else(|| Expression::string(""));
                filtered(subject, known(Applied::Filter, filter.name)?, inner.arguments(&filter.args)?)
            }
            Expr::Test(test) => filtered(
                inner.read(&test.expr)?,
                known(Applied::Test, test.name)?,
                inner.arguments(&test.args)?,
            ),
            Expr::Call(call) => inner.call(&call.expr, &call.args)?,
        })
    }

    fn call(self, callee: &Expr, arguments: &[CallArg]) -> Converted<Expression> {
        let is_method = |name| {
            entries().iter().any(|entry| entry.kind.ends_with("method") && entry.names.contains(&name))
        };
        match callee {
            Expr::Var(name) if is_lookup(name.id) => {
                let terms = Self { renders_strings: true, ..self };
                let arguments = match arguments {
                    [CallArg::Pos(plugin), CallArg::PosSplat(all), options @ ..] => {
                        let first = [(None, self.read(plugin)?), (Some("all".into()), self.read(all)?)];
                        first.into_iter().chain(terms.arguments(options)?).collect()
                    }
                    _ => terms.arguments(arguments)?,
                };
                Ok(Expression::Call(name.id.into(), arguments))
            }
            Expr::Var(name) if function_names().contains(&name.id) => {
                Ok(Expression::Call(name.id.into(), self.arguments(arguments)?))
            }
            Expr::GetAttr(method) if is_method(method.name) => {
                Ok(self.read(&method.expr)?.applied(Applied::Method, method.name, self.arguments(arguments)?))
            }
            _ => Err(unsupported("only a template can make this call")),
        }
    }

    fn arguments(self, written: &[CallArg]) -> Converted<Vec<Argument>> {
        let read = |argument: &CallArg| match argument {
            CallArg::Pos(value) => Ok((None, self.read(value)?)),
            CallArg::Kwarg(name, value) => Ok((Some((*name).to_owned()), self.read(value)?)),
            CallArg::PosSplat(_) | CallArg::KwargSplat(_) => {
                Err(unsupported("only a template can spread arguments"))
            }
        };
        written.iter().map(read).collect()
    }
}

fn filtered(subject: Expression, (kind, name): (Applied, &str), arguments: Vec<Argument>) -> Expression {
    match (name, subject, arguments.as_slice()) {
        // Ansible does not mind that the other one is undefined.
        ("ternary", subject, [(None, then), (None, otherwise)]) => {
            Expression::choice(subject, then.clone(), otherwise.clone())
        }
        ("default" | "d", Expression::Choice(mut parts), [(None, fallback), ..]) if matches!(&parts[2], Expression::Name(name) if name == NO_ELSE) =>
        {
            parts[2] = fallback.clone();
            Expression::Choice(parts).applied(kind, name, arguments)
        }
        (_, subject, _) => subject.applied(kind, name, arguments),
    }
}

/// The name that stands for the `else` that an inline `if` lacks. It prints as what that gives.
const NO_ELSE: &str = "''";

fn operator(kind: BinOpKind) -> &'static str {
    match kind {
        BinOpKind::Eq => "==",
        BinOpKind::Ne => "!=",
        BinOpKind::Lt => "<",
        BinOpKind::Lte => "<=",
        BinOpKind::Gt => ">",
        BinOpKind::Gte => ">=",
        BinOpKind::ScAnd => "and",
        BinOpKind::ScOr => "or",
        BinOpKind::Add => "+",
        BinOpKind::Sub => "-",
        BinOpKind::Mul => "*",
        BinOpKind::Div => "/",
        BinOpKind::FloorDiv => "//",
        BinOpKind::Rem => "%",
        BinOpKind::Pow => "**",
        BinOpKind::Concat => "~",
        BinOpKind::In => "in",
    }
}

fn compared(left: Expression, kind: CompareOpKind, right: Expression) -> Expression {
    let operator = match kind {
        CompareOpKind::Eq => "==",
        CompareOpKind::Ne => "!=",
        CompareOpKind::Lt => "<",
        CompareOpKind::Lte => "<=",
        CompareOpKind::Gt => ">",
        CompareOpKind::Gte => ">=",
        CompareOpKind::In => "in",
        CompareOpKind::NotIn => return Expression::Not(left.binary("in", right).into()),
    };
    left.binary(operator, right)
}

/// Ansible once filled in a condition's `{{ }}` before it read the condition.
pub fn braces_to_brackets(text: &str) -> String {
    let (mut out, mut quote, mut is_open) = (String::new(), None, false);
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        match (letter, quote) {
            ('\\', Some(_)) => out.extend(std::iter::once(letter).chain(letters.next())),
            ('{', None) if !is_open && letters.next_if_eq(&'{').is_some() => {
                is_open = true;
                out.push('(');
            }
            ('}', None) if is_open && letters.next_if_eq(&'}').is_some() => {
                is_open = false;
                out.push(')');
            }
            _ => {
                quote = match quote {
                    None if matches!(letter, '\'' | '"') => Some(letter),
                    _ => quote.filter(|open| *open != letter),
                };
                out.push(letter);
            }
        }
    }
    out
}
