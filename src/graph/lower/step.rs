//! A module call, checked against the module's schema.

use super::Lowering;
use crate::diag::{Span, closest};
use crate::expr::{Conversion, Term, TermKind, quoting};
use crate::graph::{Argument, ArgumentValue, GroupForm, LinePiece, Spread, Step, group_name};
use crate::schema::{self, Field, Module, Transfer, Type};
use crate::syntax::{self, Expr, ExprKind, Keyword, Name, Piece};
use crate::value;

impl Lowering<'_> {
    pub(super) fn step(
        &mut self,
        module: &'static Module,
        written: &[syntax::Argument],
        span: &Span,
    ) -> Step {
        let mut step = Step {
            module,
            arguments: vec![],
            spread: None,
            caller_scope: self.directory_only(),
            custom: None,
        };
        let mut variables = Vec::new();
        let errors = self.errors.len();
        let (spreads, written): (Vec<_>, Vec<_>) = written.iter().partition(|argument| argument.is_spread);
        if !spreads.is_empty() {
            let maps =
                spreads.iter().map(|map| self.converted(Conversion::Arguments(module), &map.value)).collect();
            step.spread = Some(Spread::new(maps, self.frame.allocate("**")).into());
        }
        for (position, syntax::Argument { name, value, .. }) in written.into_iter().enumerate() {
            let parameter = match name {
                Some(name) => schema::parameter(module, &name.text),
                None => module.params.first().filter(|_| position == 0),
            };
            match (parameter, name) {
                (Some(parameter), Some(name)) if step.argument(parameter.name).is_some() => {
                    self.given_twice(parameter.name, name);
                }
                (Some(parameter), _) => step.arguments.push(self.argument(parameter, value)),
                (None, Some(name))
                    if module.name == "add_host" && closest(&name.text, ["groups", "vars"]).is_none() =>
                {
                    variables.push((Term::literal(name.text.as_str(), &name.span), self.term(value)));
                }
                (None, Some(name)) => self.stray_argument(module, name, value),
                (None, None) => {
                    let help = module
                        .params
                        .get(position)
                        .map(|next| format!("name this one, as in `{}=…`", next.name));
                    let message =
                        format!("only the first argument of `{}` may go without its name", module.name);
                    self.error_with("unknown-argument", message, &value.span, help);
                }
            }
        }
        if self.errors.len() == errors {
            self.check_rules(&step, span);
        }
        // Ansible expands `~` and `$NAME` in a command's words unasked, and does not watch a service start.
        for (name, default) in [("expand_argument_vars", true), ("verify", false)] {
            let parameter =
                schema::parameter(module, name).filter(|_| self.uses_ansible() && !module.is_ansible);
            if let Some(parameter) = parameter.filter(|_| step.argument(name).is_none()) {
                let value = ArgumentValue::Term(Term::literal(default, span));
                step.arguments.push(Argument { parameter, value, span: span.clone() });
            }
        }
        if module.name == "add_host" {
            self.add_host(&mut step, variables, span);
        }
        if module.name == "group_by" {
            self.group_by(&step);
        }
        if module.transfer == Transfer::Render {
            step.caller_scope =
                self.caller_scope(step.argument("src").and_then(|source| source.value.literal_text()));
        }
        step
    }

    fn stray_argument(&mut self, module: &Module, name: &Name, value: &Expr) {
        let accepts = |field: &&Field| matches!(field.kind, Type::Choice(words) if value.plain_string().is_some_and(|word| words.contains(&word)));
        let help = if Keyword::MODIFIERS.iter().any(|keyword| keyword.word() == name.text) {
            format!(
                "`{0}` is a modifier, and follows the closing bracket: `{1}(…) {0} …`",
                name.text, module.name
            )
        } else if let Some(field) = module.params.iter().find(accepts) {
            format!("did you mean `{}={}`?", field.name, value.span.text())
        } else {
            return self.unknown_parameter(
                module.name,
                name,
                &module.params.iter().map(|field| field.name).collect::<Vec<_>>(),
            );
        };
        self.error_with(
            "unknown-argument",
            format!("`{}` has no parameter `{}`", module.name, name.text),
            &name.span,
            Some(help),
        );
    }

    fn argument(&mut self, parameter: &'static Field, expr: &Expr) -> Argument {
        let value = match (parameter.kind, &expr.kind) {
            _ if self.uses_ansible() => self.ansible_argument(parameter, expr),
            (Type::CommandLine | Type::Script, ExprKind::String(pieces)) => {
                self.line(parameter, pieces, &expr.span)
            }
            (Type::CommandLine | Type::Script, _) if is_raw(expr) => {
                ArgumentValue::Line(vec![LinePiece::Raw(self.term(expr))])
            }
            (Type::Script, _) => {
                let term = self.term(expr);
                self.errors.push(Argument::computed_command(&term.span));
                ArgumentValue::Term(term)
            }
            _ => ArgumentValue::Term(self.term(expr)),
        };
        Argument { parameter, value, span: expr.span.clone() }
    }

    fn line(&mut self, parameter: &Field, written: &[Piece], span: &Span) -> ArgumentValue {
        let pieces: Vec<LinePiece> = written
            .iter()
            .map(|piece| match piece {
                Piece::Text(text) => LinePiece::Text(text.clone()),
                Piece::Value(expr) if is_raw(expr) => LinePiece::Raw(self.term(expr)),
                Piece::Value(expr) => LinePiece::Value(self.term(expr)),
            })
            .collect();
        let outline: Vec<_> = pieces.iter().map(|piece| piece.outline("raw")).collect();
        if matches!(parameter.kind, Type::Script) {
            let values = pieces
                .iter()
                .filter_map(|piece| if let LinePiece::Value(term) = piece { Some(term) } else { None });
            for (term, quoting) in values.zip(quoting::shell_quotings(&outline)) {
                if let Err(why) = quoting {
                    self.error("unsafe-quoting", why, &term.span);
                }
            }
        } else if let [LinePiece::Value(only)] = pieces.as_slice() {
            let help = format!(
                "for a whole command line write `{} | raw`; for a program alone, a list: `[{0}]`",
                only.span.text()
            );
            self.error_with(
                "computed-command",
                "this value would be one word, whatever spaces it holds",
                span,
                Some(help),
            );
        } else {
            match quoting::split_words(&outline) {
                Ok(words) if words.is_empty() => self.error("type", "the command is empty", span),
                Ok(_) => {}
                Err(why) => self.error("unsafe-quoting", why, span),
            }
        }
        ArgumentValue::Line(pieces)
    }

    /// A computed argument may be `none` or `omit`, so only `types` can tell whether it is there.
    fn check_rules(&mut self, step: &Step, span: &Span) {
        let is_there = |term: &Term| term.as_literal().is_some_and(|value| !value.is_none());
        let given = |name: &str| match step.argument(name) {
            Some(argument) => argument.value.term().is_none_or(is_there).then_some(true),
            None => step.spread.is_none().then_some(false),
        };
        let broken =
            schema::broken_rules(step.module, given, |name| step.argument(name)?.value.literal_text());
        self.errors.extend(broken.into_iter().map(|error| error.at(span)));
    }

    /// Notes the groups that the call may make.
    fn group_by(&mut self, step: &Step) {
        self.adds_hosts = true;
        self.group_forms.extend(step.spreads().first().map(GroupForm::of));
        for group in items_of(step, "key").iter().chain(items_of(step, "parents")) {
            match group.as_literal().and_then(value::Value::as_str) {
                Some(names) => self.added_groups.extend(names.split(',').map(|name| group_name(name.trim()))),
                None => self.group_forms.push(GroupForm::of(group)),
            }
        }
    }

    /// Folds its free arguments into `vars`, and notes what the call may add to the inventory.
    fn add_host(&mut self, step: &mut Step, variables: Vec<(Term, Term)>, span: &Span) {
        self.adds_hosts = true;
        for group in items_of(step, "groups") {
            let names = group
                .as_literal()
                .and_then(value::Value::as_str)
                .into_iter()
                .flat_map(|names| names.split(','));
            self.added_groups.extend(names.map(|name| name.trim().to_owned()));
        }
        self.assigned
            .extend(variables.iter().filter_map(|(name, _)| name.as_literal().map(ToString::to_string)));
        match (schema::parameter(step.module, "vars"), step.argument("vars")) {
            _ if variables.is_empty() => {}
            (Some(parameter), None) => {
                let value = ArgumentValue::Term(Term { kind: TermKind::Map(variables), span: span.clone() });
                step.arguments.push(Argument { parameter, value, span: span.clone() });
            }
            _ => self.error(
                "given-twice",
                "give the host's variables either in `vars` or as arguments, not both",
                span,
            ),
        }
    }
}

/// The items of an argument that is written as a list, or else the argument itself.
fn items_of<'a>(step: &'a Step, parameter: &str) -> &'a [Term] {
    match step.argument(parameter).and_then(|argument| argument.value.term()) {
        Some(Term { kind: TermKind::List(items), .. }) => items,
        Some(term) => std::slice::from_ref(term),
        None => &[],
    }
}

fn is_raw(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Parenthesised(inner) => is_raw(inner),
        ExprKind::Filter(_, name, _) => name.text == "raw",
        _ => false,
    }
}
