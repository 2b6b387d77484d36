//! The comments that speak to `check`: `# allow(RULE, …): why` and `# quorum(UNIT, …)`.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::diag::{Source, Span};
use crate::graph::Unit;
use crate::syntax::Statement;

#[derive(Default)]
pub struct Comments<'a> {
    pub allows: Vec<Allow<'a>>,
    pub quorum_services: Vec<&'a str>,
    /// By file, rule and start, the end of each outermost statement that allows the rule.
    allowed: BTreeMap<(*const Source, String, usize), usize>,
}

pub struct Allow<'a> {
    pub comment: &'a Span,
    /// `None` if the bracket is not closed.
    pub rules: Option<Vec<Span>>,
    pub statement: Option<&'a Span>,
}

impl<'a> Comments<'a> {
    pub fn of(units: &'a [Unit]) -> Self {
        let mut comments = Self::default();
        for unit in units {
            let mut statements = Vec::new();
            flatten(&unit.file.body, &mut statements);
            for comment in &unit.file.comments {
                match comment.text().trim_start_matches(['#', ' ', '\t']).split_once('(') {
                    Some(("allow", _)) => {
                        let statement = statement_of(comment, &statements);
                        comments.allow(Allow { comment, rules: listed(comment), statement });
                    }
                    Some(("quorum", _)) => {
                        let names = listed(comment).unwrap_or_default();
                        comments
                            .quorum_services
                            .extend(names.iter().map(|name| &unit.source.text[name.start..name.end]));
                    }
                    _ => {}
                }
            }
        }
        comments
    }

    fn allow(&mut self, allow: Allow<'a>) {
        if let (Some(rules), Some(statement)) = (&allow.rules, allow.statement) {
            for rule in rules.iter().map(Span::text) {
                if self.allows(rule, statement) {
                    continue;
                }
                let key = |start| (Arc::as_ptr(&statement.source), rule.to_owned(), start);
                // A comment after a block's last brace comes later than those inside the block.
                let inner: Vec<_> = self
                    .allowed
                    .range(key(statement.start)..key(statement.end))
                    .map(|(key, _)| key.clone())
                    .collect();
                for key in inner {
                    self.allowed.remove(&key);
                }
                self.allowed.insert(key(statement.start), statement.end);
            }
        }
        self.allows.push(allow);
    }

    pub fn allows(&self, rule: &str, place: &Span) -> bool {
        let key = |start| (Arc::as_ptr(&place.source), rule.to_owned(), start);
        !self.allowed.is_empty()
            && self
                .allowed
                .range(key(0)..=key(place.start))
                .next_back()
                .is_some_and(|(_, end)| place.start < *end)
    }
}

/// The names between the comment's first brackets.
fn listed(comment: &Span) -> Option<Vec<Span>> {
    let (head, rest) = comment.text().split_once('(')?;
    let mut at = comment.start + head.len() + 1;
    let names = rest.split_once(')')?.0.split(',').map(|written| {
        let start = at + written.len() - written.trim_start().len();
        at += written.len() + 1;
        comment.source.span(start..start + written.trim().len())
    });
    Some(names.collect())
}

/// Each statement before those inside it, which is the order of their starts.
fn flatten<'a>(block: &'a [Statement], spans: &mut Vec<&'a Span>) {
    for statement in block {
        spans.push(&statement.span);
        for inner in statement.blocks() {
            flatten(inner, spans);
        }
    }
}

/// The statement that starts on the comment's line or next below it, or else the innermost one around that line.
fn statement_of<'a>(comment: &Span, statements: &[&'a Span]) -> Option<&'a Span> {
    let text = &comment.source.text;
    let line_start = text[..comment.start].rfind('\n').map_or(0, |newline| newline + 1);
    let mut code = text[line_start..].trim_start();
    let stands_alone = code.starts_with('#');
    while code.starts_with('#') {
        code = code.split_once('\n').map_or("", |(_, rest)| rest).trim_start();
    }
    if code.is_empty() || (stands_alone && code.starts_with('}')) {
        return None;
    }
    let start = text.len() - code.len();
    let (earlier, later) =
        statements.split_at(statements.partition_point(|statement| statement.start < start));
    let starting = later.first().filter(|statement| statement.start == start);
    starting.or_else(|| earlier.iter().rev().find(|statement| statement.end > start)).copied()
}
