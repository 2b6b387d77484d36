//! What `use ansible` changes in a file.

use super::Lowering;
use crate::diag::Span;
use crate::expr::{Arguments, Builtin, Conversion, Ref, Term, TermKind};
use crate::graph::{ArgumentValue, LinePiece, Modifiers, Node, NodeKind};
use crate::schema::{self, Field, Type};
use crate::syntax::{Clause, Expr, ExprKind, Keyword, Name, ansible_form};
use crate::value;

/// A name that the file does not declare.
pub(super) fn variable(name: &str, span: &Span) -> TermKind {
    let all = Term { kind: TermKind::Read(Ref::Builtin(Builtin::Variables)), span: span.clone() };
    TermKind::Member(all.into(), Term::literal(name, span).into())
}

/// Whether the modifier is about the attempts or the result of one whole statement.
pub(super) fn judges(keyword: Keyword) -> bool {
    use Keyword::{Async, ChangedWhen, Delay, FailedWhen, Readonly, Require, Retries, Until};
    matches!(keyword, Until | Retries | Delay | ChangedWhen | FailedWhen | Readonly | Async | Require)
}

impl Lowering<'_> {
    pub(super) fn uses_ansible(&self) -> bool {
        self.here().uses_ansible
    }

    /// `host`, `inventory` and `run` are common names of Ansible's variables.
    pub(super) fn sees(&self, builtin: Builtin) -> bool {
        !self.uses_ansible() || matches!(builtin, Builtin::Groups | Builtin::Omit)
    }

    /// A role and one of its variables often share a name, so there a library's name counts only in a call.
    pub(super) fn library_as_value(&self, expr: &Expr) -> Option<usize> {
        self.library(expr).filter(|_| !self.uses_ansible())
    }

    /// The plain term in a file without `use ansible`.
    pub(super) fn converted(&mut self, conversion: Conversion, expr: &Expr) -> Term {
        let term = self.term(expr);
        let kind = match (conversion, term.as_literal()) {
            _ if !self.uses_ansible() => return term,
            (Conversion::Truth, Some(literal)) => TermKind::Literal(literal.is_true().into()),
            (Conversion::Label | Conversion::Pattern, Some(_)) => return term,
            (Conversion::Argument(kind), Some(literal)) if let Ok(value) = schema::coerce(kind, literal) => {
                let item = |item| Term::literal(item, &expr.span);
                value::items(&value).map_or(TermKind::Literal(value), |items| {
                    TermKind::List(items.into_iter().map(item).collect())
                })
            }
            _ => TermKind::Convert(conversion, term.into()),
        };
        Term { kind, span: expr.span.clone() }
    }

    pub(super) fn condition(&mut self, expr: &Expr) -> Term {
        self.converted(Conversion::Truth, expr)
    }

    /// Ansible's `version` test is loose unless it is told otherwise.
    pub(super) fn compare_loosely(&self, test: &Name, arguments: &mut Arguments) {
        let has_type =
            arguments.positional.len() > 4 || arguments.named.iter().any(|(name, _)| name == "version_type");
        if self.uses_ansible() && test.text.starts_with("version") && !has_type {
            arguments.named.push(("version_type".into(), Term::literal("loose", &test.span)));
        }
    }

    pub(super) fn ansible_argument(&mut self, parameter: &Field, expr: &Expr) -> ArgumentValue {
        let term = match (parameter.kind, &expr.kind) {
            (Type::Any | Type::Text, _) => self.term(expr),
            (_, ExprKind::List(conditions)) if parameter.name == "that" => {
                let conditions = conditions.iter().map(|condition| self.condition(condition)).collect();
                Term { kind: TermKind::List(conditions), span: expr.span.clone() }
            }
            _ if parameter.name == "that" => self.condition(expr),
            (kind, _) => self.converted(Conversion::Argument(kind), expr),
        };
        match (parameter.kind, &term.kind) {
            (Type::Script, TermKind::Literal(text)) => {
                ArgumentValue::Line(vec![LinePiece::Text(text.to_string())])
            }
            (Type::Script, _) | (Type::CommandLine, TermKind::Convert(..)) => {
                ArgumentValue::Line(vec![LinePiece::Raw(term)])
            }
            _ => ArgumentValue::Term(term),
        }
    }

    pub(super) fn require_dialect(&mut self, clause: &Clause) {
        if Keyword::ANSIBLE.contains(&clause.keyword) && !self.uses_ansible() {
            let message = format!("`{}` is only for a file that has `use ansible`", clause.keyword.word());
            self.error_with("misplaced", message, &clause.span, ansible_form(clause.keyword.word()));
        }
    }

    /// Whether the modifier's value goes among the [`crate::graph::AnsibleModifiers`].
    pub(super) fn is_inherited(&self, keyword: Keyword) -> bool {
        let is_shared = matches!(keyword, Keyword::On | Keyword::Become | Keyword::Env | Keyword::Notify);
        self.uses_ansible() && (is_shared || Keyword::ANSIBLE.contains(&keyword))
    }

    pub(super) fn ansible_modifier(&mut self, keyword: Keyword, value: &Expr, into: &mut Modifiers) {
        let ansible = into.ansible.get_or_insert_default();
        let term = match (keyword, &value.kind) {
            (Keyword::Register, ExprKind::Name(name)) => {
                self.assigned.insert(name.clone());
                ansible.register = Some(name.clone());
                return;
            }
            (Keyword::Register, _) => return self.error("type", "`register` takes a name", &value.span),
            (Keyword::BreakWhen, _) => self.condition(value),
            _ => self.term(value),
        };
        ansible.terms.push((keyword, term));
    }

    /// Notes whether the statement is a task, or passes its modifiers on to the tasks inside.
    pub(super) fn placed(&mut self, mut node: Node) -> Node {
        let holds_tasks = match &node.kind {
            NodeKind::Call(call) => self.ansible_routines.contains(&call.routine),
            NodeKind::Let(_) | NodeKind::Constant(_) | NodeKind::Barrier => return node,
            kind => matches!(kind, NodeKind::Do { .. } | NodeKind::Play(_)),
        };
        let is_whole = |(keyword, _): &(Keyword, Span)| {
            judges(*keyword) || matches!(keyword, Keyword::Dynamic | Keyword::Loop | Keyword::Register)
        };
        let is_let = |term: &Term| term.known_reads().iter().any(|name| matches!(name, Ref::Slot(_)));
        let terms = node.modifiers.ansible.iter().flat_map(|ansible| &ansible.terms);
        for (keyword, term) in terms.filter(|(keyword, term)| *keyword != Keyword::Loop && is_let(term)) {
            let message =
                format!("`{}` is worked out anew for each task, so it cannot read a `let`", keyword.word());
            self.error_with("misplaced", message, &term.span, Some("store the value with `set`".into()));
        }
        let is_static = holds_tasks
            && !node.modifiers.terms().any(is_let)
            && !node.modifiers.written.iter().any(is_whole);
        self.complete(&mut node.modifiers, is_static);
        node
    }

    pub(super) fn complete(&self, modifiers: &mut Modifiers, is_static: bool) {
        if self.uses_ansible() {
            let ansible = modifiers.ansible.get_or_insert_default();
            ansible.is_static = is_static;
            ansible.directory = self.unit().directory.on_disk(".").unwrap_or_default();
        }
    }
}
