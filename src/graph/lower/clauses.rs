//! Modifiers, and the play settings that share their words.

use super::Lowering;
use crate::diag::{Diagnostic, Span};
use crate::expr::{Conversion, Slot, Term, TermKind};
use crate::graph::{Modifiers, Node, NodeKind};
use crate::schema::Type;
use crate::syntax::{Clause, Expr, ExprKind, Keyword, Name};
use crate::value::Unknown;

/// What the modifiers follow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Module,
    /// A block, or a call of a task or flow.
    Region,
    Value,
    Set,
    /// A `set` in a mock.
    State,
    /// A call of a `fn` for its assertions.
    Assertion,
}

impl Owner {
    pub fn of(kind: &NodeKind) -> Self {
        match kind {
            NodeKind::Step(_) => Self::Module,
            // After an error in the call, its modifiers should raise no further errors.
            NodeKind::Let(Term { kind: TermKind::Literal(value), .. }) if Unknown::is(value) => Self::Module,
            NodeKind::Let(_) => Self::Value,
            _ => Self::Region,
        }
    }

    fn refusal(self, keyword: Keyword) -> Option<&'static str> {
        match (self, keyword) {
            (Self::Region, Keyword::Readonly) => Some("it belongs on one module call"),
            (Self::Module | Self::Region, _)
            | (Self::Value | Self::Set, Keyword::Secret)
            | (Self::State, Keyword::When | Keyword::On)
            | (Self::Set | Self::Assertion, Keyword::When | Keyword::Tags) => None,
            (Self::State, _) => Some("in a mock, `set` takes only `when` and `on`"),
            (Self::Value, _) => {
                Some("this is a value, not a step; for a choice, write `a if condition else b`")
            }
            (Self::Assertion, _) => Some("a call of a `fn` takes only `when` and `tags`"),
            (Self::Set, _) => Some("`set` takes only `when`, `tags` and `secret`"),
        }
    }
}

impl Lowering<'_> {
    /// `bound` is the slot of the statement's `let`.
    pub(super) fn modifiers(&mut self, clauses: &[Clause], owner: Owner, bound: Option<Slot>) -> Modifiers {
        let mut modifiers = Modifiers::default();
        for clause in clauses {
            // Under `use ansible`, a `set` is a task like any other.
            let is_task =
                owner == Owner::Set && self.uses_ansible() && !super::ansible::judges(clause.keyword);
            if let Some(why) = owner.refusal(clause.keyword).filter(|_| !is_task) {
                let message = format!("`{}` cannot be used here", clause.keyword.word());
                self.error_with("misplaced", message, &clause.span, Some(why.into()));
            }
            let previous = modifiers.written.last().map(|(keyword, _)| *keyword);
            self.note_clause(clause, &mut modifiers);
            match (clause.keyword, previous, &clause.value) {
                (Keyword::Per, Some(Keyword::Throttle), Some(key)) => {
                    modifiers.throttle_per = Some(self.term(key));
                }
                (Keyword::Per, Some(Keyword::Once), Some(word)) if word.span.text() == "batch" => {
                    modifiers.once_per_batch = true;
                }
                (Keyword::Per, ..) => self.misplaced_per(&clause.span),
                (keyword, _, Some(value)) => self.modifier(keyword, value, &mut modifiers, bound),
                (_, _, None) => {}
            }
        }
        if let (Some(delay), false) =
            (modifiers.find(Keyword::Delay), modifiers.has(Keyword::Until) || modifiers.has(Keyword::Retries))
        {
            let help = "add `until` or `retries`; to wait once, call `pause`";
            self.error_with(
                "misplaced",
                "`delay` is the wait between attempts, but there is only one",
                delay,
                Some(help.into()),
            );
        }
        modifiers
    }

    pub(super) fn misplaced_per(&mut self, span: &Span) {
        let help = "write `window N per key`, `throttle N per key` or `once per batch`";
        self.error_with("misplaced", "`per` cannot be used here", span, Some(help.into()));
    }

    pub(super) fn note_clause(&mut self, clause: &Clause, modifiers: &mut Modifiers) {
        let may_repeat = matches!(
            clause.keyword,
            Keyword::Notify | Keyword::Require | Keyword::Per | Keyword::Vars | Keyword::Defaults
        );
        self.require_dialect(clause);
        if let Some(first) = modifiers.find(clause.keyword).filter(|_| !may_repeat) {
            let error =
                Diagnostic::error("given-twice", format!("`{}` is given twice", clause.keyword.word()));
            let help = (clause.keyword == Keyword::When).then(|| "join the conditions with `and`".to_owned());
            self.errors.push(error.at(&clause.span).note(first, "first given").maybe_help(help));
        }
        let whole =
            clause.value.as_ref().map_or_else(|| clause.span.clone(), |value| clause.span.to(&value.span));
        modifiers.written.push((clause.keyword, whole));
    }

    pub(super) fn modifier(
        &mut self,
        keyword: Keyword,
        value: &Expr,
        into: &mut Modifiers,
        bound: Option<Slot>,
    ) {
        match keyword {
            _ if self.is_inherited(keyword) => self.ansible_modifier(keyword, value, into),
            Keyword::As => into.label = Some(self.converted(Conversion::Label, value)),
            Keyword::When => into.when = Some(self.condition(value)),
            Keyword::Until => {
                into.retry.get_or_insert_default().until = Some(self.judge(value, &mut into.result, bound));
            }
            Keyword::ChangedWhen => into.changed_when = Some(self.judge(value, &mut into.result, bound)),
            Keyword::FailedWhen => into.failed_when = Some(self.judge(value, &mut into.result, bound)),
            Keyword::Retries => {
                into.retry.get_or_insert_default().retries =
                    Some(self.converted(Conversion::Argument(Type::Int), value));
            }
            Keyword::Delay => {
                into.retry.get_or_insert_default().delay =
                    Some(self.converted(Conversion::Argument(Type::Duration), value));
            }
            Keyword::Timeout => {
                into.timeout = Some(self.converted(Conversion::Argument(Type::Duration), value));
            }
            Keyword::Throttle => into.throttle = Some(self.term(value)),
            Keyword::On => into.on = Some(self.term(value)),
            Keyword::Become => into.run_as = Some(self.term(value)),
            Keyword::Env => into.env = Some(self.term(value)),
            Keyword::Tags => {
                into.tags = self.literal_names(keyword, value).into_iter().map(|tag| tag.text).collect();
            }
            Keyword::Notify => into.notify.extend(self.literal_names(keyword, value)),
            Keyword::Require => into.requires.extend(self.requirement(value)),
            _ => {}
        }
    }

    fn requirement(&mut self, value: &Expr) -> Option<Node> {
        let errors = self.errors.len();
        if let ExprKind::Call(callee, arguments) = &value.kind {
            if let Some(target) = self.callee(callee) {
                let kind = self.call(target, callee, arguments);
                return Some(Node::new(self.new_id(), kind, Modifiers::default(), None, &value.span));
            }
            // An unknown name is the more useful error.
            self.term(value);
        }
        if self.errors.len() == errors {
            let help = Some("for a condition, write `require assert(…)`".into());
            self.error_with(
                "misplaced",
                "`require` takes a call of a module, a task or a flow",
                &value.span,
                help,
            );
        }
        None
    }

    /// A condition on the step's own result, which it may call `result` or by its `let` name.
    fn judge(&mut self, value: &Expr, result: &mut Option<Slot>, bound: Option<Slot>) -> Term {
        let slot = *result.get_or_insert_with(|| bound.unwrap_or_else(|| self.frame.allocate("result")));
        // There the result goes by the name of its `register`, and `result` may be any variable.
        if self.uses_ansible() && bound.is_none() {
            return self.condition(value);
        }
        let scope = self.frame.scope_start();
        self.frame.expose(slot, &value.span);
        self.frame.alias("result", slot, &value.span);
        let term = self.term(value);
        self.frame.remove_alias("result");
        self.frame.end_scope(scope);
        term
    }

    fn literal_names(&mut self, keyword: Keyword, value: &Expr) -> Vec<Name> {
        let items = if let ExprKind::List(items) = &value.kind {
            items.as_slice()
        } else {
            std::slice::from_ref(value)
        };
        let names = items
            .iter()
            .map(|item| Some(Name { text: item.plain_string()?.to_owned(), span: item.span.clone() }));
        names.collect::<Option<_>>().unwrap_or_else(|| {
            let message = format!(
                "`{}` is needed before the run, so it takes a plain string or a list of them",
                keyword.word()
            );
            self.error("type", message, &value.span);
            vec![]
        })
    }
}
