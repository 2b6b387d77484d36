//! Questions about how a node or a term is written.

use std::fmt::Write;

use crate::expr::jinja::Purity;
use crate::expr::{Term, TermKind};
use crate::graph::{Node, NodeKind, Step};
use crate::syntax::Comparison::{Equal, NotEqual};
use crate::value::Unknown;

/// The node and all that is inside it, handlers included, in source order.
pub fn descend<'a>(node: &'a Node, visit: &mut impl FnMut(&'a Node)) {
    visit(node);
    for child in node.children() {
        descend(child, visit);
    }
}

/// The step, if the node calls one of these modules.
pub fn step_of<'a>(node: &'a Node, modules: &[&str]) -> Option<&'a Step> {
    match &node.kind {
        NodeKind::Step(step) if modules.contains(&step.module.name) => Some(step),
        _ => None,
    }
}

/// The conditions, if the node is an `assert`.
pub fn asserted(node: &Node) -> &[Term] {
    step_of(node, &["assert"]).map_or(&[], Step::assertions)
}

/// The two parts of `subject.name`.
pub fn field(term: &Term) -> Option<(&Term, &str)> {
    let TermKind::Member(subject, key) = &term.kind else { return None };
    Some((subject, key.as_literal()?.as_str()?))
}

pub fn any_part<'a>(term: &'a Term, mut is_wanted: impl FnMut(&'a Term) -> bool) -> bool {
    let mut found = false;
    term.walk(&mut |part| found = found || is_wanted(part));
    found
}

/// Whether a part of it has been reported as an error.
pub fn has_mistake(term: &Term) -> bool {
    any_part(term, |part| part.as_literal().is_some_and(Unknown::is))
}

/// Whether more than its names decides it, as with a lookup or `is file`.
pub fn looks_outside(term: &Term) -> bool {
    term.purity() != Purity::Pure
}

/// The name that a read is written with.
pub fn name_read(term: &Term) -> Option<&str> {
    matches!(term.kind, TermKind::Read(_)).then(|| term.span.text().trim_matches(['(', ')', ' ']))
}

/// Whether two terms say the same, however they are laid out.
pub fn same(one: &Term, other: &Term) -> bool {
    std::mem::discriminant(&one.kind) == std::mem::discriminant(&other.kind)
        && signature(one) == signature(other)
}

pub fn signature(term: &Term) -> String {
    let mut text = String::new();
    term.walk(&mut |part| {
        let _ = match &part.kind {
            TermKind::Literal(value) => write!(text, "{value:?} "),
            TermKind::Read(_) => write!(text, "${} ", name_read(part).unwrap_or_default()),
            TermKind::Function(name, arguments, _)
            | TermKind::Method(name, arguments)
            | TermKind::Filter(name, arguments)
            | TermKind::Test(name, arguments) => {
                let keywords: Vec<&String> = arguments.named.iter().map(|(keyword, _)| keyword).collect();
                write!(text, "{name}/{}{keywords:?} ", arguments.positional.len())
            }
            TermKind::Call(call) => write!(text, "call/{} ", call.routine),
            TermKind::Arithmetic(_, operator, _) => write!(text, "{operator:?} "),
            TermKind::Compare(_, chain) => chain.iter().try_for_each(|(sign, _)| write!(text, "{sign:?} ")),
            TermKind::Text(parts) => write!(text, "text/{} ", parts.len()),
            TermKind::List(parts) => write!(text, "list/{} ", parts.len()),
            other => write!(text, "{:?} ", std::mem::discriminant(other)),
        };
    });
    text
}

/// The sides of `a == b` or `a != b`, and whether it is the first.
pub fn equality(term: &Term) -> Option<(&Term, &Term, bool)> {
    let TermKind::Compare(left, chain) = &term.kind else { return None };
    match chain.as_slice() {
        [(sign @ (Equal | NotEqual), right)] => Some((left, right, *sign == Equal)),
        _ => None,
    }
}
