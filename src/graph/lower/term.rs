//! Expressions to terms.

use super::Lowering;
use crate::diag::{Span, did_you_mean};
use crate::expr::{Arguments, Clause, Comprehension, Conversion, Ref, Term, TermKind, jinja};
use crate::schema;
use crate::syntax::{self, Argument, ComprehensionClause, Expr, ExprKind, Literal, Name, Piece};
use crate::value::Unknown;

impl Lowering<'_> {
    pub(super) fn term(&mut self, expr: &Expr) -> Term {
        // After an error the term is unknown, which fits everywhere and so raises no second error.
        let kind = self.term_kind(expr).unwrap_or(TermKind::Literal(Unknown.into()));
        Term { kind, span: expr.span.clone() }
    }

    fn boxed(&mut self, expr: &Expr) -> Box<Term> {
        Box::new(self.term(expr))
    }

    fn term_kind(&mut self, expr: &Expr) -> Option<TermKind> {
        Some(match &expr.kind {
            ExprKind::Literal(literal) => TermKind::Literal(match *literal {
                Literal::None => ().into(),
                Literal::Bool(flag) => flag.into(),
                Literal::Int(number) => number.into(),
                Literal::Float(number) => number.into(),
                Literal::Duration(duration) => duration.into(),
            }),
            ExprKind::String(pieces) => match expr.plain_string() {
                Some(text) => TermKind::Literal(text.into()),
                None => TermKind::Text(pieces.iter().map(|piece| self.piece(piece, &expr.span)).collect()),
            },
            ExprKind::Name(name) if self.uses_ansible() && self.lookup(name).is_none() => {
                super::ansible::variable(name, &expr.span)
            }
            ExprKind::Name(name) => TermKind::Read(self.lookup(name).or_else(|| {
                self.unknown_name(name, &expr.span);
                None
            })?),
            ExprKind::List(items) => TermKind::List(items.iter().map(|item| self.term(item)).collect()),
            ExprKind::Map(entries) => {
                TermKind::Map(entries.iter().map(|(key, item)| (self.term(key), self.term(item))).collect())
            }
            ExprKind::Comprehension(whole) => TermKind::Comprehension(self.comprehension(whole).into()),
            ExprKind::Parenthesised(inner) => self.term(inner).kind,
            ExprKind::Attribute(subject, name) => match self.library_as_value(subject) {
                Some(library) => TermKind::Read(self.library_value(library, subject, name)?),
                None => TermKind::Member(
                    self.boxed(subject),
                    Term::literal(name.text.as_str(), &name.span).into(),
                ),
            },
            ExprKind::Index(subject, key) => TermKind::Member(self.boxed(subject), self.boxed(key)),
            ExprKind::Slice(subject, bounds) => {
                let [start, stop, step] = bounds.each_ref().map(|bound| {
                    bound.as_ref().map_or_else(|| Term::literal((), &expr.span), |bound| self.term(bound))
                });
                TermKind::Slice(Box::new([self.term(subject), start, stop, step]))
            }
            ExprKind::Call(callee, arguments) => self.function(callee, arguments)?,
            ExprKind::Filter(subject, name, arguments) => {
                let arguments = self.arguments(Some(subject), arguments);
                self.require_known(
                    "filter",
                    name,
                    &jinja::filter_names(),
                    ("test", "is", &jinja::test_names()),
                )?;
                TermKind::Filter(name.text.clone(), arguments)
            }
            ExprKind::Test { subject, name, arguments, negated } => {
                let mut arguments = self.arguments(Some(subject), arguments);
                self.compare_loosely(name, &mut arguments);
                self.require_known(
                    "test",
                    name,
                    &jinja::test_names(),
                    ("filter", "|", &jinja::filter_names()),
                )?;
                let kind = TermKind::Test(name.text.clone(), arguments);
                if *negated { TermKind::Not(Term { kind, span: expr.span.clone() }.into()) } else { kind }
            }
            ExprKind::Not(operand) => TermKind::Not(self.boxed(operand)),
            ExprKind::Negate(operand) => match operand.kind {
                ExprKind::Literal(Literal::Int(number)) => TermKind::Literal((-number).into()),
                _ => TermKind::Negate(self.boxed(operand)),
            },
            ExprKind::And(left, right) => TermKind::And(self.boxed(left), self.boxed(right)),
            ExprKind::Or(left, right) => TermKind::Or(self.boxed(left), self.boxed(right)),
            ExprKind::Arithmetic(left, operator, right) => {
                TermKind::Arithmetic(self.boxed(left), *operator, self.boxed(right))
            }
            ExprKind::Compare(first, chain) => TermKind::Compare(
                self.boxed(first),
                chain.iter().map(|(comparison, operand)| (*comparison, self.term(operand))).collect(),
            ),
            ExprKind::Conditional { condition, then, otherwise } => TermKind::Conditional {
                condition: self.condition(condition).into(),
                then: self.boxed(then),
                otherwise: self.boxed(otherwise),
            },
        })
    }

    fn comprehension(&mut self, written: &syntax::Comprehension) -> Comprehension {
        let scope = self.frame.scope_start();
        let clause = |clause: &ComprehensionClause| match clause {
            ComprehensionClause::For(names, items) => {
                let items = self.term(items);
                Clause::For(names.iter().map(|name| self.bind(name)).collect(), items)
            }
            ComprehensionClause::If(condition) => Clause::If(self.term(condition)),
        };
        let clauses = written.clauses.iter().map(clause).collect();
        let (key, item) = (written.key.as_ref().map(|key| self.term(key)), self.term(&written.item));
        self.frame.end_scope(scope);
        Comprehension { key, item, clauses }
    }

    fn piece(&mut self, piece: &Piece, string: &Span) -> Term {
        match piece {
            Piece::Text(text) => Term::literal(text.as_str(), string),
            Piece::Value(expr) => self.converted(Conversion::Printed, expr),
        }
    }

    /// The unit of the library that this expression names, if it names one.
    pub(super) fn library(&self, expr: &Expr) -> Option<usize> {
        let ExprKind::Name(name) = &expr.kind else { return None };
        self.here().libraries.get(name).map(|(unit, _)| *unit)
    }

    fn library_value(&mut self, library: usize, alias: &Expr, name: &Name) -> Option<Ref> {
        let globals = &self.globals[library];
        let constant = globals.constants.get(&name.text).map(|(id, _)| Ref::Constant(*id));
        let found = constant.or_else(|| globals.inputs.get(&name.text).map(|(id, _)| Ref::Input(*id)));
        if found.is_none() {
            let help = if globals.step_results.contains(&name.text) {
                Some("its `let` needs a step's result, and a library's own steps do not run".into())
            } else {
                did_you_mean(&name.text, globals.constants.keys().chain(globals.inputs.keys()))
            };
            let message = format!("`{}` has no constant `{}`", alias.span.text(), name.text);
            self.error_with("unknown-name", message, &name.span, help);
        }
        found
    }

    fn arguments(&mut self, subject: Option<&Expr>, written: &[Argument]) -> Arguments {
        let mut arguments = Arguments::default();
        arguments.positional.extend(subject.map(|subject| self.term(subject)));
        for Argument { name, value, is_spread } in written {
            if *is_spread {
                self.error("misplaced", "`**` is for a call of a module, task, flow or `fn`", &value.span);
            }
            let term = self.term(value);
            match name {
                Some(name) => arguments.named.push((name.text.clone(), term)),
                None => arguments.positional.push(term),
            }
        }
        arguments
    }

    fn function(&mut self, callee: &Expr, written: &[Argument]) -> Option<TermKind> {
        if let Some(function) = self.function_named(callee) {
            return Some(TermKind::Call(self.routine_call(function, callee, written).into()));
        }
        if self.callee(callee).is_some() {
            let message =
                format!("`{}` is a step, and steps do not nest inside expressions", callee.span.text());
            let help = format!("give it a line of its own: `let name = {}(…)`", callee.span.text());
            self.error_with("nested-step", message, &callee.span, Some(help));
            return None;
        }
        match (self.built_in(callee), &callee.kind) {
            (Some(name), _) if jinja::function_names().contains(&name) => {
                let arguments = self.arguments(None, written);
                let literal = |index: usize| arguments.positional.get(index)?.as_literal()?.as_str();
                let caller_scope = match literal(0).map(jinja::short_name) {
                    _ if name == "render" => self.caller_scope(None),
                    _ if self.uses_ansible() || !jinja::is_lookup(name) => self.directory_only(),
                    Some("template") => {
                        self.caller_scope(literal(1).filter(|_| arguments.positional.len() == 2))
                    }
                    Some("vars" | "varnames" | "merge_variables") | None => self.caller_scope(None),
                    Some("inventory_hostnames") => self.with_inventory(),
                    Some(_) => self.directory_only(),
                };
                Some(TermKind::Function(name.to_owned(), arguments, caller_scope))
            }
            (None, ExprKind::Attribute(receiver, method)) if self.library_as_value(receiver).is_none() => {
                Some(TermKind::Method(method.text.clone(), self.arguments(Some(receiver), written)))
            }
            _ => {
                for argument in written {
                    self.term(&argument.value);
                }
                self.unknown_callee(callee);
                None
            }
        }
    }

    fn unknown_callee(&mut self, callee: &Expr) {
        let written = callee.span.text();
        if written == "unconverted" {
            let help = "replace this with what the YAML in the comment above did";
            return self.error_with(
                "unconverted",
                "`rollplay import` could not convert this",
                &callee.span,
                Some(help.into()),
            );
        }
        let mut known: Vec<String> =
            self.here().step_names().take(self.suggestion_range()).cloned().collect();
        known.extend(
            schema::modules().map(|module| module.name).chain(jinja::function_names()).map(str::to_owned),
        );
        let mut in_library = None;
        for (alias, (library, _)) in &self.here().libraries {
            let library = &self.globals[*library];
            known.extend(
                library.step_names().take(self.suggestion_range()).map(|name| format!("{alias}.{name}")),
            );
            in_library =
                in_library.or(library.step(written).map(|_| format!("did you mean `{alias}.{written}`?")));
        }
        let help = in_library.or_else(|| did_you_mean(self.built_in(callee).unwrap_or(written), known));
        self.error_with(
            "unknown-name",
            format!("unknown module, task or function `{written}`"),
            &callee.span,
            help,
        );
    }

    /// `other` is the other kind of name, with the word that applies it.
    fn require_known(
        &mut self,
        kind: &str,
        name: &Name,
        known: &[&str],
        other: (&str, &str, &[&str]),
    ) -> Option<()> {
        let (text, (other_kind, operator, other_known)) = (name.text.as_str(), other);
        if known.contains(&text) {
            return Some(());
        }
        let is_function =
            |(id, _): &(usize, Span)| self.definitions[id].0.kind == syntax::DefinitionKind::Function;
        let own = self.here().routines.get(text).is_some_and(is_function);
        let own = own.then(|| format!("it is a `fn`: write `{text}(…)`"));
        let mixed_up =
            other_known.contains(&text).then(|| format!("it is a {other_kind}: write `… {operator} {text}`"));
        self.error_with(
            "unknown-name",
            format!("unknown {kind} `{text}`"),
            &name.span,
            own.or(mixed_up).or(did_you_mean(text, known)),
        );
        None
    }
}
