//! A module's arguments, against its schema.

use super::checker::Checker;
use super::finding::Finding;
use super::shape::{Form, Origin, Record};
use super::spreads::Entries;
use super::terms::written_value;
use super::{Kind, Reach, Shape};
use crate::diag::{Diagnostic, Span, closest};
use crate::expr::{Term, TermKind};
use crate::graph::spread::Matcher;
use crate::graph::{Argument, ArgumentValue, Step};
use crate::schema::{self, Field, Transfer, Type};
use crate::value::Value;

impl Checker<'_> {
    pub fn step(&mut self, step: &Step, span: &Span) -> Shape {
        let module = step.module;
        let shapes: Vec<Shape> =
            step.arguments.iter().map(|argument| self.argument(step, argument)).collect();
        let given = |name: &str| {
            step.arguments
                .iter()
                .position(|argument| argument.parameter.name == name)
                .map(|index| &shapes[index])
        };
        let entries = self.spreads(step.spreads(), Matcher::of_step(step));
        for (index, shape, map) in &entries.known {
            if let Some(parameter) = module.params.get(*index) {
                self.shape_against(parameter, shape, map);
            }
        }
        let callee = span.text().split('(').next().unwrap_or_default().trim_end();
        self.rules(step, &given, &entries, &span.source.span(span.start..span.start + callee.len()));
        if let (Transfer::Render, Some(path)) = (module.transfer, given("src").and_then(Shape::text)) {
            self.template(&path, &step.caller_scope, given("vars"), span);
        }
        let action = module.params.first().and_then(|first| given(first.name)).and_then(Shape::text);
        let result = Shape::result_of(module, action.as_deref());
        self.may_fail(if module.name == "await" { &Shape::UNKNOWN } else { &result });
        match (module.name, step.argument("job").zip(given("job"))) {
            ("end", _) => {
                self.frame.summary.may_end |= self.reach() != Reach::Never;
                Shape::never()
            }
            ("fail", _) => Shape::never(),
            ("await", job) => job.map_or(Shape::UNKNOWN, |(argument, job)| self.awaited(job, &argument.span)),
            _ => {
                let taints = |(argument, shape): (&Argument, &Shape)| {
                    shape.is_secret() && !matches!(argument.parameter.kind, Type::Secret)
                };
                result.secret_if(step.arguments.iter().zip(&shapes).any(taints))
            }
        }
    }

    fn awaited(&mut self, job: &Shape, span: &Span) -> Shape {
        let value = job.each(|form| match form {
            Form::Job(value) => value.or(&Shape::skipped()),
            Form::Map(record) if record.origin == Origin::Flags || record.rest.is_some() => Shape::skipped(),
            _ => Shape::never(),
        });
        if value.is_never() && !job.is_never() {
            self.report(
                "type",
                format!("`await` takes the value of an `async` step, not {}", job.describe()),
                span,
            );
            return Shape::UNKNOWN;
        }
        value
    }

    /// The rules that depend on whether a computed argument is there. Lowering has applied the others.
    fn rules<'s>(
        &mut self,
        step: &Step,
        shape: &dyn Fn(&str) -> Option<&'s Shape>,
        entries: &Entries,
        span: &Span,
    ) {
        if step.module.rules.is_empty() && step.spread.is_none() {
            return;
        }
        let is_given = |name: &str| {
            let is_spread = entries
                .known
                .iter()
                .any(|(index, ..)| step.module.params.get(*index).is_some_and(|it| it.name == name));
            let Some(shape) = shape(name) else { return (!is_spread && !entries.is_open).then_some(false) };
            let takes_none =
                step.argument(name).is_some_and(|given| matches!(given.parameter.kind, Type::Any));
            let is_left_out = |form: &Form| form.kind() == Kind::Omit || form.is_nothing() && !takes_none;
            [true, false].into_iter().find(|given| shape.is_all(|form| is_left_out(form) != *given))
        };
        let names = step.arguments.iter().map(|argument| argument.parameter.name);
        let texts: Vec<_> = names.filter_map(|name| Some((name, shape(name)?.text()?))).collect();
        let text = |name: &str| texts.iter().find(|(known, _)| *known == name).map(|(_, text)| text.as_str());
        let written = schema::broken_rules(
            step.module,
            |name| (shape(name).is_none() && step.spread.is_none()).then_some(false),
            |_| None,
        );
        for error in schema::broken_rules(step.module, is_given, text) {
            if written.iter().all(|known| known.message != error.message) {
                self.find(Finding::new(error.at(span)));
            }
        }
    }

    fn argument(&mut self, step: &Step, argument: &Argument) -> Shape {
        let parameter = argument.parameter;
        match (&argument.value, parameter.kind) {
            (ArgumentValue::Line(_), _) => {
                let secret =
                    argument.value.terms().into_iter().filter(|term| self.word(term).is_secret()).count();
                Shape::from(Kind::String).secret_if(secret > 0)
            }
            (ArgumentValue::Term(term), Type::List(Type::Bool)) if step.module.name == "assert" => {
                self.assertions(term)
            }
            // Lowering has refused it.
            (ArgumentValue::Term(term), Type::Script) => self.term(term),
            (ArgumentValue::Term(term), _) => {
                // `assert` reads a message only if it shows it.
                let reach = if step.module.name == "assert" { Reach::Maybe } else { Reach::Sure };
                self.under(reach, |checker| {
                    checker.each_choice(term, &|checker, term, shape| checker.against(parameter, term, shape))
                })
            }
        }
    }

    fn word(&mut self, term: &Term) -> Shape {
        let shape = self.term(term);
        if shape.is_all(|form| matches!(form.kind(), Kind::None | Kind::Map)) {
            let message = format!("{} cannot be part of a command", shape.describe());
            let help = "name one of its fields, or make text of it, as with `to_json`";
            self.find(Finding::new(Diagnostic::error("type", message).at(&term.span).help(help)));
        }
        shape
    }

    /// Each condition guards those after it.
    fn assertions(&mut self, that: &Term) -> Shape {
        let conditions = if let TermKind::List(all) = &that.kind { all } else { std::slice::from_ref(that) };
        let mut reach = Reach::Sure;
        for condition in conditions {
            let shape = self.under(reach, |checker| {
                checker.each_choice(condition, &|checker, term, shape| {
                    let items = shape.each(|form| {
                        if let Form::List(item, _) = form { item.clone() } else { form.clone().into() }
                    });
                    checker.require_boolean(term, &items);
                })
            });
            reach =
                reach.max(if shape.literal() == Some(false.into()) { Reach::Never } else { Reach::Likely });
        }
        Kind::List.into()
    }

    fn against(&mut self, parameter: &Field, term: &Term, shape: &Shape) {
        let is_computed_line = matches!(parameter.kind, Type::CommandLine) && shape.kind() == Kind::String;
        let Some(written) = written_value(term).filter(|_| !is_computed_line) else {
            return self.shape_against(parameter, shape, &term.span);
        };
        if let Err(why) = schema::to_wire(parameter.kind, &written)
            && !shape.is_all(|form| is_left_out(parameter, form))
        {
            self.report_always(refused(parameter, &why, &term.span));
        }
    }

    fn shape_against(&mut self, parameter: &Field, shape: &Shape, span: &Span) {
        if matches!(parameter.kind, Type::CommandLine | Type::Script) && shape.kind() == Kind::String {
            self.find(Finding::new(Argument::computed_command(span)));
        } else if let Some(why) = misspelt_choice(parameter.kind, shape) {
            self.find(Finding { is_typo: true, ..Finding::new(refused(parameter, &why, span)) });
        } else if let Some(why) =
            shape.refusal(|form| mismatch(parameter.kind, form).filter(|_| !is_left_out(parameter, form)))
        {
            self.find(Finding::new(refused(parameter, &why, span)));
        }
    }
}

fn is_left_out(parameter: &Field, form: &Form) -> bool {
    form.is_nothing() && !parameter.required
}

fn refused(parameter: &Field, why: &str, span: &Span) -> Diagnostic {
    Diagnostic::error("type", format!("`{}`: {why}", parameter.name)).at(span)
}

/// One of the words that a value may be, if it is nearly one of those allowed.
fn misspelt_choice(kind: Type, shape: &Shape) -> Option<String> {
    let Type::Choice(words) = kind else { return None };
    let is_near = |word: &Value| word.as_str().is_some_and(|word| closest(word, words).is_some());
    let mut literals = shape.forms()?.iter().filter_map(Form::literal).filter(is_near);
    literals.find_map(|word| schema::to_wire(kind, &word).err())
}

/// Why no value of this form can be sent as that type.
fn mismatch(kind: Type, form: &Form) -> Option<String> {
    let refused = |kind: Type, shape: &Shape| shape.refusal(|form| mismatch(kind, form));
    match (kind, form) {
        (_, Form::Scalar(Kind::Omit, _))
        | (Type::Choice(_), Form::Scalar(Kind::String | Kind::Int | Kind::Version, None))
        | (Type::CommandLine, Form::List(_, None)) => None,
        (Type::CommandLine, Form::List(_, Some(words))) => words.iter().find_map(|word| {
            word.refusal(|form| schema::to_wire(kind, &Value::from_iter([form.sample()])).err())
        }),
        (Type::List(kind), Form::List(_, Some(items))) => items.iter().find_map(|item| refused(*kind, item)),
        (Type::List(kind), Form::List(item, None)) => refused(*kind, item),
        (Type::List(kind), single) => mismatch(*kind, single),
        (Type::Map(kind), Form::Map(Record { fields, .. })) => {
            fields.values().find_map(|(value, _)| refused(*kind, value))
        }
        (Type::Record(known), Form::Map(Record { fields, .. })) => {
            fields.iter().find_map(|(key, (value, _))| {
                match known.iter().find(|field| field.name == key || field.aliases.contains(&key.as_str())) {
                    Some(field) => refused(field.kind, value).map(|why| format!("`{key}`: {why}")),
                    None => {
                        schema::to_wire(kind, &Value::from_pairs([(key.as_str(), Value::from(""))])).err()
                    }
                }
            })
        }
        _ => schema::to_wire(kind, &form.witness()).err(),
    }
}
