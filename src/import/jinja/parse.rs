//! From minijinja's syntax tree to an [`Expression`] that still says what Ansible's text said.

use std::ops::Range;

use minijinja::machinery::ast::{BinOpKind, CallArg, CompareOpKind, Expr, Stmt, UnaryOpKind};
use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;

use super::expression::{Applied, Argument};
use super::{Converted, Expression, Form, Holds, short_name, unsupported};
use crate::expr::jinja::{parse_template, range};

/// Translating and printing recurse.
const MAX_DEPTH: usize = 100;
const NO_SPREADING: &str = "arguments cannot be spread with `*` or `**`";

/// The statements, and where in the text their offsets start.
pub fn statements(text: &str) -> Converted<(Stmt<'_>, usize)> {
    parse_template(text).map_err(|error| unsupported(error.message.clone()))
}

/// An expression that has no `{{ }}` around it.
pub fn bare(text: &str) -> Converted<Expression> {
    let wrapped = format!("{{{{ {text} }}}}");
    match &statements(&wrapped)?.0 {
        Stmt::Template(all) if let [Stmt::EmitExpr(emit)] = all.children.as_slice() => expression(&emit.expr),
        _ => Err(unsupported(format!("`{text}` is not one expression"))),
    }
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

/// Jinja takes `for x in a, b`, and minijinja wants brackets there.
pub fn bracket_loops(text: &str) -> String {
    let mut places = Vec::new();
    let (mut is_head, mut start, mut depth, mut has_comma, mut end) = (false, None, 0, false, 0);
    for (token, span) in tokenize(text, false, SyntaxConfig::default()).map_while(Result::ok) {
        match token {
            Token::Ident("for") => (is_head, start, depth, has_comma) = (true, None, 0, false),
            _ if !is_head => {}
            Token::Ident("in") if start.is_none() => start = Some(range(span).end),
            Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => depth += 1,
            Token::ParenClose | Token::BracketClose | Token::BraceClose => depth -= 1,
            Token::Comma if depth == 0 => has_comma = start.is_some(),
            Token::BlockEnd | Token::VariableEnd | Token::Ident("if" | "recursive") if depth == 0 => {
                is_head = false;
                places.extend(start.filter(|_| has_comma).map(|start| start..end));
            }
            _ => {}
        }
        end = range(span).end;
    }
    let mut mended = text.to_owned();
    for place in places.into_iter().rev() {
        mended.replace_range(place.clone(), &format!(" [{}]", text[place].trim_start()));
    }
    mended
}

pub fn expression(tree: &Expr) -> Converted<Expression> {
    Reader(MAX_DEPTH).read(tree)
}

/// It may go this many levels deeper.
#[derive(Clone, Copy)]
struct Reader(usize);

impl Reader {
    fn read(self, tree: &Expr) -> Converted<Expression> {
        let deeper = self.0.checked_sub(1).map(Self);
        let inner =
            deeper.ok_or_else(|| unsupported(format!("this expression is more than {MAX_DEPTH} deep")))?;
        let all = |items: &[Expr]| items.iter().map(|item| inner.read(item)).collect::<Converted<Vec<_>>>();
        let optional = |part: &Option<Expr>| part.as_ref().map(|part| inner.read(part)).transpose();
        Ok(match tree {
            Expr::Var(name) => Expression::name(name.id, Holds::Unknown),
            Expr::Const(constant) => Expression::constant(&constant.value)?,
            Expr::List(list) => Expression::list(all(&list.items)?),
            Expr::Tuple(tuple) => Expression::list(all(&tuple.items)?),
            Expr::Map(map) => Expression::map(all(&map.keys)?.into_iter().zip(all(&map.values)?).collect()),
            Expr::GetAttr(read) => inner.read(&read.expr)?.attribute(read.name),
            Expr::GetItem(read) => inner.read(&read.expr)?.index(inner.read(&read.subscript_expr)?),
            Expr::Slice(slice) => {
                let bounds = [optional(&slice.start)?, optional(&slice.stop)?, optional(&slice.step)?];
                Form::Slice(inner.read(&slice.expr)?.into(), bounds.into()).holding(Holds::Unknown)
            }
            Expr::UnaryOp(operation) => match operation.op {
                UnaryOpKind::Not => Form::Not(inner.read(&operation.expr)?.into()).holding(Holds::Bool),
                UnaryOpKind::Neg => Form::Negate(inner.read(&operation.expr)?.into()).holding(Holds::Number),
            },
            Expr::BinOp(operation) => {
                inner.read(&operation.left)?.binary(operator(operation.op), inner.read(&operation.right)?)
            }
            Expr::Compare(chain) if chain.ops.len() < inner.0 => {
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
                optional(&choice.false_expr)?.unwrap_or_else(|| Expression::name(NO_ELSE, Holds::Text)),
            ),
            Expr::Filter(filter) => {
                let subject = optional(&filter.expr)?.unwrap_or_else(|| Expression::string(""));
                subject.applied(Applied::Filter, filter.name, inner.arguments(&filter.args)?)
            }
            Expr::Test(test) => {
                inner.read(&test.expr)?.applied(Applied::Test, test.name, inner.arguments(&test.args)?)
            }
            Expr::Call(call) => match &call.expr {
                // The usual way to read what `varnames` has found.
                Expr::Var(name)
                    if let ("query" | "q", [CallArg::Pos(lookup), CallArg::PosSplat(terms)]) =
                        (name.id, &call.args[..]) =>
                {
                    let (lookup, terms) = (inner.read(lookup)?, inner.read(terms)?);
                    if lookup.plain().map(short_name) != Some("vars") {
                        return Err(unsupported(NO_SPREADING));
                    }
                    Expression::call(name.id, vec![lookup, terms])
                }
                Expr::Var(name) => {
                    Form::Call(name.id.into(), inner.arguments(&call.args)?).holding(Holds::Unknown)
                }
                Expr::GetAttr(method) => inner.read(&method.expr)?.applied(
                    Applied::Method,
                    method.name,
                    inner.arguments(&call.args)?,
                ),
                _ => return Err(unsupported("only a function or a method can be called")),
            },
        })
    }

    fn arguments(self, written: &[CallArg]) -> Converted<Vec<Argument>> {
        let read = |argument: &CallArg| match argument {
            CallArg::Pos(value) => Ok((None, self.read(value)?)),
            CallArg::Kwarg(name, value) => Ok((Some((*name).to_owned()), self.read(value)?)),
            CallArg::PosSplat(_) | CallArg::KwargSplat(_) => Err(unsupported(NO_SPREADING)),
        };
        written.iter().map(read).collect()
    }
}

/// The name that stands for the `else` that an inline `if` lacks. It prints as what that gives.
pub const NO_ELSE: &str = "''";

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
        CompareOpKind::NotIn => return left.binary("in", right).negated(),
    };
    left.binary(operator, right)
}
