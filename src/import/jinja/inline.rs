//! A YAML string with templates in it.

use minijinja::machinery::ast::{Expr, ForLoop, IfCond, Stmt};

use super::expression::Applied;
use super::template::{Ending, rewrite};
use super::translate::Translator;
use super::{Converted, Expression, Form, Holds, Piece, parse};

/// Beyond this a template file is easier to read than inline `if`s.
const MOST_BRANCHES: usize = 8;

impl Translator<'_> {
    pub fn inline(&mut self, text: &str) -> Converted<Expression> {
        if !["{{", "{%", "{#"].iter().any(|opener| text.contains(opener)) {
            return Ok(Expression::string(text));
        }
        // Ansible renders it without its last newline, and gives that back to a string that then lacks one.
        let text = parse::bracket_loops(&parse::double_backslashes(text));
        let (body, ending) = text.strip_suffix('\n').map_or((text.as_str(), ""), |body| (body, "\n"));
        let (tree, _) = parse::statements(body)?;
        let statements = if let Stmt::Template(all) = &tree { all.children.as_slice() } else { &[] };
        let value = match branches(statements, 0) {
            Some(count) if count <= MOST_BRANCHES => spelt_boolean(self.printed(statements, true)?),
            _ => self.through_file(body, statements)?,
        };
        if ending.is_empty() || !value.holds.is_text() {
            return Ok(value);
        }
        let value = match last_newline(statements, LastNewline::NoText) {
            _ if matches!(statements.last(), Some(Stmt::EmitRaw(_))) => value,
            LastNewline::There => return Ok(value),
            LastNewline::Perhaps => {
                value.applied(Applied::Method, "removesuffix", vec![(None, Expression::string(ending))])
            }
            LastNewline::NoText | LastNewline::Missing => value,
        };
        Ok(Expression::interpolation(vec![Piece::Value(value), Piece::Text(ending.into())]))
    }

    /// With `is_all`, a lone value keeps its type.
    fn printed(&mut self, statements: &[Stmt], is_all: bool) -> Converted<Expression> {
        let is_lone = is_all && statements.len() == 1;
        let mut values = Vec::new();
        for statement in statements {
            values.push(match statement {
                Stmt::EmitRaw(raw) => Expression::string(raw.raw),
                Stmt::EmitExpr(emit) => self.value(&parse::expression(&emit.expr)?)?,
                Stmt::IfCond(branch) => self.chosen(branch, is_lone)?,
                Stmt::ForLoop(each) if let Some(separator) = separator(each) => self
                    .value(&parse::expression(&each.iter)?)?
                    .filter("join", vec![Expression::string(separator)]),
                _ => continue,
            });
        }
        if is_lone && let Some(only) = values.pop() {
            return Ok(only);
        }
        let text =
            Expression::interpolation(values.into_iter().map(|value| Piece::Value(shown(value))).collect());
        // A branch is printed in the end anyway.
        Ok(if statements.len() == 1 { text.unwrapped() } else { text })
    }

    fn chosen(&mut self, branch: &IfCond, is_all: bool) -> Converted<Expression> {
        let condition = self.condition(&parse::expression(&branch.expr)?)?;
        let then = self.printed(&branch.true_body, is_all)?;
        Ok(Expression::choice(condition, then, self.printed(&branch.false_body, is_all)?))
    }

    fn through_file(&mut self, body: &str, statements: &[Stmt]) -> Converted<Expression> {
        let gives_value = matches!(statements.split_last(), Some((Stmt::EmitExpr(_), before)) if before.iter().all(is_silent));
        let ending = if gives_value { Ending::Json } else { Ending::Text };
        let text = rewrite(body, ending, &self.locals, self.names)?;
        let path = Expression::string(&self.names.new_template(text));
        let rendered =
            Expression::call("lookup", vec![Expression::string("template"), path]).holding(Holds::Line);
        Ok(match statements {
            _ if gives_value => rendered.filter("from_json", vec![]),
            // Until Ansible 2.19, text that spelt a list became one.
            [Stmt::EmitRaw(first), Stmt::ForLoop(_), .., Stmt::EmitRaw(last)]
                if first.raw.starts_with('[') && last.raw.trim_end().ends_with(']') =>
            {
                rendered.filter("from_yaml", vec![]).holding(Holds::list(Holds::Unknown))
            }
            _ => rendered,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LastNewline {
    NoText,
    There,
    Missing,
    Perhaps,
}

/// Whether the text ends in a newline once the statements have added to it.
fn last_newline(statements: &[Stmt], before: LastNewline) -> LastNewline {
    let either =
        |one: &[Stmt], other: &[Stmt], before| match (last_newline(one, before), last_newline(other, before))
        {
            (one, LastNewline::NoText) | (LastNewline::NoText, one) => one,
            (one, other) if one == other => one,
            _ => LastNewline::Perhaps,
        };
    statements.iter().fold(before, |before, statement| match statement {
        Stmt::EmitRaw(raw) if raw.raw.ends_with('\n') => LastNewline::There,
        Stmt::EmitRaw(_) | Stmt::EmitExpr(_) => LastNewline::Missing,
        Stmt::IfCond(branch) => either(&branch.true_body, &branch.false_body, before),
        Stmt::ForLoop(each) => either(&each.body, &each.else_body, before),
        _ => before,
    })
}

/// Until Ansible 2.19, branches that printed `True` or `False` gave a boolean.
fn spelt_boolean(value: Expression) -> Expression {
    let is_choice = matches!(value.form, Form::Choice(_));
    let converted = value.clone().each_outcome(&|word| match word.plain() {
        Some(spelt @ ("True" | "False")) => Expression::boolean(spelt == "True"),
        _ => word,
    });
    if is_choice && matches!(converted.holds, Holds::Bool) { converted } else { value }
}

/// Ansible prints `none` as nothing.
fn shown(value: Expression) -> Expression {
    match (&value.holds, &value.form) {
        (_, Form::Literal(_)) => value,
        (Holds::Optional, _) => {
            value.filter("default", vec![Expression::string(""), Expression::boolean(true)])
        }
        _ => value,
    }
}

/// How many `if`s the statements have; `None` if no expression can say them.
fn branches(statements: &[Stmt], depth: usize) -> Option<usize> {
    let count = |statement: &Stmt| match statement {
        Stmt::EmitRaw(_) | Stmt::EmitExpr(_) => Some(0),
        Stmt::IfCond(branch) if depth <= MOST_BRANCHES => {
            Some(1 + branches(&branch.true_body, depth + 1)? + branches(&branch.false_body, depth + 1)?)
        }
        Stmt::ForLoop(each) => separator(each).map(|_| 0),
        _ => None,
    };
    statements.iter().map(count).sum()
}

/// What stands between the items of a loop that only prints them.
fn separator<'a>(each: &ForLoop<'a>) -> Option<&'a str> {
    let is_plain = each.filter_expr.is_none() && each.else_body.is_empty();
    let (Expr::Var(target), [Stmt::EmitExpr(item), rest @ ..], true) =
        (&each.target, &each.body[..], is_plain)
    else {
        return None;
    };
    match rest {
        _ if !matches!(&item.expr, Expr::Var(name) if name.id == target.id) => None,
        [] => Some(""),
        [Stmt::IfCond(branch)] if branch.false_body.is_empty() => {
            let is_between =
                parse::expression(&branch.expr).is_ok_and(|test| test.to_string() == "not loop.last");
            if let [Stmt::EmitRaw(raw)] = &branch.true_body[..] {
                is_between.then_some(raw.raw)
            } else {
                None
            }
        }
        _ => None,
    }
}

/// Whether it only builds up a value.
fn is_silent(statement: &Stmt) -> bool {
    const MUTATORS: [&str; 4] = ["append", "extend", "insert", "update"];
    match statement {
        Stmt::Set(_)
        | Stmt::SetBlock(_)
        | Stmt::Do(_)
        | Stmt::Macro(_)
        | Stmt::Continue(_)
        | Stmt::Break(_) => true,
        Stmt::EmitRaw(raw) => raw.raw.trim().is_empty(),
        Stmt::EmitExpr(emit) => {
            matches!(&emit.expr, Expr::Call(call) if matches!(&call.expr, Expr::GetAttr(method) if MUTATORS.contains(&method.name)))
        }
        Stmt::IfCond(branch) => branch.true_body.iter().chain(&branch.false_body).all(is_silent),
        Stmt::ForLoop(each) => each.body.iter().chain(&each.else_body).all(is_silent),
        _ => false,
    }
}
