//! Ansible's Jinja as rollplay's expressions. Names stay as they are; what no expression can say goes to `render`.

mod expression;
mod parse;
mod plugins;
mod print;
mod quote;
#[cfg(test)]
pub(super) mod tests;

use minijinja::machinery::ast::Stmt;

use self::expression::Applied;
pub use self::expression::{Argument, Expression, Piece, SPREAD};
pub use self::plugins::{foreign_plugins, strings_in};
pub use self::print::is_name;
use crate::diag::{Diagnostic, Span};
pub use crate::expr::jinja::short_name;
use crate::value::yaml::{Kind, Node};

pub type Converted<T> = Result<T, Diagnostic>;

/// What they give is never text.
const NOT_TEXT: [&str; 18] = [
    "bool",
    "combine",
    "dict2items",
    "difference",
    "flatten",
    "float",
    "int",
    "intersect",
    "items2dict",
    "length",
    "list",
    "map",
    "reject",
    "rejectattr",
    "select",
    "selectattr",
    "union",
    "unique",
];

/// Any YAML value. A string that is one `{{ }}` keeps that value's type.
pub fn value(node: &Node) -> Converted<Expression> {
    match &node.kind {
        Kind::Scalar(scalar) if scalar.is_vault_encrypted() => {
            Err(unsupported("a `!vault` value is read only from variables; move it to `vars`").at(&node.span))
        }
        Kind::Scalar(scalar) => match scalar.value.as_str().filter(|_| !scalar.never_template) {
            Some(text) => placed(inline(text), &node.span),
            None => placed(Expression::constant(&scalar.value), &node.span),
        },
        Kind::List(items) => items.iter().map(value).collect::<Converted<_>>().map(Expression::List),
        Kind::Map(entries) => {
            let entries = entries.iter().map(|(key, item)| Ok((value(key)?, value(item)?)));
            entries.collect::<Converted<_>>().map(Expression::Map)
        }
    }
}

pub fn require_template(text: &str) -> Converted<()> {
    parse::statements(text).map(drop)
}

pub fn inline(text: &str) -> Converted<Expression> {
    if !["{{", "{%", "{#"].iter().any(|opener| text.contains(opener)) {
        return Ok(Expression::string(text));
    }
    let doubled = parse::double_backslashes(text);
    // Ansible renders it without its last newline, and gives that back to text that then lacks one.
    let body = doubled.strip_suffix('\n').unwrap_or(&doubled);
    let Some(mut parts) = printed(&parse::statements(body)?, false) else {
        return Ok(Expression::call("render", vec![Expression::string(text)]));
    };
    let ends_in_text = parts.last().is_some_and(|last| last.plain().is_some());
    let is_lone = parts.len() == 1;
    let whole = parts.pop_if(|_| is_lone);
    let whole =
        whole.unwrap_or_else(|| Expression::interpolation(parts.into_iter().map(Piece::Value).collect()));
    Ok(match &whole {
        _ if body == doubled => whole,
        Expression::Text(_) if ends_in_text => {
            Expression::interpolation(vec![Piece::Value(whole), Piece::Text("\n".into())])
        }
        _ if is_never_text(&whole) => whole,
        _ => Expression::call("as_line", vec![whole]),
    })
}

/// `None` unless it has only text and `{{ }}`s that expressions can say.
fn printed(tree: &Stmt, renders_strings: bool) -> Option<Vec<Expression>> {
    let Stmt::Template(all) = tree else { return None };
    let part = |statement: &Stmt| match statement {
        Stmt::EmitRaw(raw) => Some(Expression::string(raw.raw)),
        Stmt::EmitExpr(emit) => parse::expression(&emit.expr, renders_strings).ok(),
        _ => None,
    };
    all.children.iter().map(part).collect()
}

fn is_never_text(value: &Expression) -> bool {
    match value {
        Expression::Applied(Applied::Filter, _, name, _) => NOT_TEXT.contains(&name.as_str()),
        Expression::Applied(kind, ..) => *kind == Applied::Test,
        Expression::Binary("+" | "and" | "or", sides) => sides.iter().all(is_never_text),
        Expression::Binary(operator, _) => !matches!(*operator, "~" | "%" | "*"),
        Expression::Choice(parts) => parts[1..].iter().all(is_never_text),
        other => matches!(
            other,
            Expression::List(_) | Expression::Map(_) | Expression::Literal(_) | Expression::Not(_)
        ),
    }
}

/// The value of `when` and its kin: a bare expression, a boolean, or a list that must all hold.
pub fn condition(node: &Node) -> Converted<Expression> {
    match (&node.kind, node.scalar().and_then(|scalar| scalar.value.as_str())) {
        (Kind::List(items), _) => {
            let all = items.iter().map(condition).collect::<Converted<Vec<_>>>()?;
            Ok(all.into_iter().reduce(Expression::and).unwrap_or_else(|| Expression::boolean(true)))
        }
        (Kind::Map(_), _) => {
            Err(unsupported("YAML reads this condition as a map; put it in quotes").at(&node.span))
        }
        _ if node.is_null() || node.text().trim().is_empty() => Ok(Expression::boolean(true)),
        (_, Some(_)) => bare(node),
        (_, None) => value(node),
    }
}

/// An expression without `{{ }}` around it.
pub fn bare(node: &Node) -> Converted<Expression> {
    let text = format!("{{{{ {} }}}}", parse::braces_to_brackets(node.text().trim()));
    let was_filled_in = node.text().contains("{{");
    let tree =
        parse::statements(&text).map_err(|error| if was_filled_in { mistake(&error.message) } else { error });
    let parts = printed(&placed(tree, &node.span)?, true).and_then(|mut parts| parts.pop());
    Ok(parts.unwrap_or_else(|| Expression::call("render", vec![Expression::string(&text)])))
}

/// The list that `with_NAME` loops over.
pub fn looked_up(name: &str, terms: &Node) -> Converted<Expression> {
    let is_flat =
        |item: &Expression| matches!(item, Expression::Text(_) | Expression::Literal(_) | Expression::Map(_));
    let name = plugins::known_lookup(name).unwrap_or(name);
    let terms = match (name, value(terms)?) {
        ("list", list @ Expression::List(_)) => return Ok(list),
        ("items", Expression::List(items)) if items.iter().all(is_flat) => {
            return Ok(Expression::List(items));
        }
        ("first_found", terms) => vec![(Some("all".into()), where_defined(terms))],
        (_, Expression::List(terms)) => terms.into_iter().map(|term| (None, term)).collect(),
        (_, term) if is_flat(&term) || name == "dict" => vec![(None, term)],
        (_, terms) => vec![(Some("all".into()), terms)],
    };
    Ok(Expression::Call("query".into(), [vec![(None, Expression::string(name))], terms].concat()))
}

/// `first_found` passes over a name that it cannot work out.
pub fn where_defined(terms: Expression) -> Expression {
    let item = |item: Expression| match item {
        Expression::List(_) | Expression::Map(_) => where_defined(item),
        _ if item.literal().is_some() => item,
        _ => item.filter("default", vec![Expression::name("omit")]),
    };
    match terms {
        Expression::List(items) => Expression::List(items.into_iter().map(item).collect()),
        Expression::Map(entries) => {
            Expression::Map(entries.into_iter().map(|(key, value)| (key, where_defined(value))).collect())
        }
        other => other,
    }
}

pub fn unsupported(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("unsupported", message)
}

pub const MISTAKE: &str = "mistake";

/// One that Ansible would meet too, when it came to the task.
pub fn mistake(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(MISTAKE, message)
}

/// An error that has no place yet gets this one.
pub fn placed<T>(outcome: Converted<T>, span: &Span) -> Converted<T> {
    outcome.map_err(|error| if error.span.is_none() { error.at(span) } else { error })
}
