use super::{Builder, Pair, Parsed, Rule, child, children, doc_text, error};
use crate::diag::{Diagnostic, Span};
use crate::syntax::{
    Action, ActionKind, Annotation, Block, Clause, CustomModule, Definition, DefinitionKind, Expr, ExprKind,
    Keyword, Literal, Name, Parameter, RecordDeclaration, Statement, StatementKind,
};

impl Builder<'_> {
    fn block(&self, pair: &Pair) -> Parsed<Block> {
        self.nested(pair, 1, || Ok(self.statements(pair)))
    }

    /// The statements directly inside a file, block or play. One with a mistake is noted and left out.
    pub(super) fn statements(&self, pair: &Pair) -> Block {
        let mut statements = Vec::new();
        let mut lines = Vec::new();
        for inner in pair.clone().into_inner() {
            match inner.as_rule() {
                Rule::COMMENT => lines.extend(inner.as_str().strip_prefix("##")),
                Rule::statement => {
                    let doc = doc_text(lines.drain(..));
                    let kind = self.noting(self.first(&inner).and_then(|first| self.statement(&first)));
                    statements.extend(kind.map(|kind| Statement { kind, span: self.span(&inner), doc }));
                }
                _ => {}
            }
        }
        statements
    }

    fn noting<T>(&self, built: Parsed<T>) -> Option<T> {
        built.map_err(|error| self.errors.borrow_mut().push(error)).ok()
    }

    /// An expression before a block, whose mistake must not hide those in the block.
    fn head(&self, pair: &Pair) -> Parsed<Expr> {
        let value = self.noting(self.expr(&self.part(pair, Rule::expr)?));
        Ok(value.unwrap_or_else(|| Expr { kind: ExprKind::Literal(Literal::None), span: self.span(pair) }))
    }

    fn statement(&self, pair: &Pair) -> Parsed<StatementKind> {
        let name = || Ok::<_, Diagnostic>(self.name(&self.part(pair, Rule::name)?));
        let value = || self.expr(&self.part(pair, Rule::expr)?);
        Ok(match pair.as_rule() {
            Rule::import => StatementKind::Use {
                path: self.plain_string(pair, "a library's path")?,
                alias: child(pair, Rule::name).map(|alias| self.name(&alias)),
            },
            Rule::use_ansible => StatementKind::UseAnsible,
            Rule::input => StatementKind::Input(self.parameter(&self.part(pair, Rule::parameter)?)?),
            Rule::definition => StatementKind::Definition(Definition {
                kind: match self.first(pair)?.as_rule() {
                    Rule::kw_task => DefinitionKind::Task,
                    Rule::kw_flow => DefinitionKind::Flow,
                    _ => DefinitionKind::Function,
                },
                name: name()?,
                parameters: self.parameters(&self.part(pair, Rule::parameters)?),
                result: child(pair, Rule::annotation).map(|result| self.annotation(&result)).transpose()?,
                body: self.body(pair)?,
            }),
            Rule::record => StatementKind::Record(RecordDeclaration {
                name: name()?,
                fields: self.parameters(&self.part(pair, Rule::fields)?),
            }),
            Rule::module => {
                let options = self.part(pair, Rule::options)?;
                StatementKind::Module(CustomModule {
                    name: name()?,
                    parameters: self.parameters(&options),
                    takes_any: child(&options, Rule::spread).is_some(),
                    result: child(pair, Rule::parameters)
                        .map(|list| self.parameters(&list))
                        .unwrap_or_default(),
                    is_ansible: child(pair, Rule::module_kind).is_some(),
                    program: self.plain_string(pair, "a module's path")?,
                    flag: child(pair, Rule::module_flag).map(|flag| self.name(&flag)),
                })
            }
            Rule::handler => StatementKind::Handler {
                name: self.plain_string(pair, "a handler's name")?,
                body: self.body(pair)?,
                modifiers: self.modifiers(pair)?,
            },
            Rule::binding => StatementKind::Let(name()?, self.action(&self.part(pair, Rule::action)?)?),
            Rule::assignment => {
                StatementKind::Set { name: name()?, value: value()?, modifiers: self.modifiers(pair)? }
            }
            Rule::yielding => StatementKind::Yield(value()?),
            Rule::test_case => StatementKind::Test {
                title: self.plain_string(pair, "a test's name")?,
                body: self.body(pair)?,
            },
            Rule::mock => StatementKind::Mock {
                target: self.name(&self.part(pair, Rule::mocked)?),
                body: self.body(pair)?,
            },
            Rule::invariant => StatementKind::Invariant {
                title: self.plain_string(pair, "an invariant's name")?,
                condition: value()?,
            },
            Rule::test_hosts => StatementKind::Inventory(value()?),
            Rule::kw_barrier => StatementKind::Barrier,
            Rule::kw_flush => StatementKind::Flush,
            Rule::action => StatementKind::Action(self.action(pair)?),
            Rule::setting => {
                let Clause { keyword, span, .. } = self.clause(pair)?;
                return Err(error(format!("`{}` is out of place here", keyword.word()), &span)
                    .help("a play's settings come first in the play, before its statements"));
            }
            _ => return Err(self.unexpected(pair)),
        })
    }

    fn body(&self, pair: &Pair) -> Parsed<Block> {
        self.block(&self.part(pair, Rule::block)?)
    }

    fn plain_string(&self, pair: &Pair, what: &str) -> Parsed<Name> {
        let string = self.string(&self.part(pair, Rule::string)?)?;
        match string.plain_string() {
            Some(text) => Ok(Name { text: text.to_owned(), span: string.span.clone() }),
            None => Err(error(
                format!("{what} is needed before the run, so it cannot hold `{{{{ }}}}`"),
                &string.span,
            )),
        }
    }

    fn parameters(&self, list: &Pair) -> Vec<Parameter> {
        let (mut parameters, mut lines) = (Vec::new(), Vec::new());
        for inner in list.clone().into_inner() {
            match inner.as_rule() {
                Rule::COMMENT => lines.extend(inner.as_str().strip_prefix("##")),
                Rule::parameter | Rule::option => {
                    let doc = doc_text(lines.drain(..));
                    parameters
                        .extend(self.noting(self.parameter(&inner)).map(|one| Parameter { doc, ..one }));
                    // The comments between a parameter and its comma are parsed as a part of it.
                    let parts: Vec<_> = inner.into_inner().flatten().collect();
                    let end =
                        parts.iter().rposition(|part| part.as_rule() != Rule::COMMENT).map_or(0, |at| at + 1);
                    lines.extend(parts[end..].iter().filter_map(|part| part.as_str().strip_prefix("##")));
                }
                _ => {}
            }
        }
        parameters
    }

    fn parameter(&self, pair: &Pair) -> Parsed<Parameter> {
        Ok(Parameter {
            name: self.name(&self.first(pair)?),
            annotation: self.annotation(&self.part(pair, Rule::annotation)?)?,
            default: child(pair, Rule::expr).map(|default| self.expr(&default)).transpose()?,
            doc: String::new(),
        })
    }

    fn annotation(&self, pair: &Pair) -> Parsed<Annotation> {
        let item = child(pair, Rule::annotation).map(|item| self.nested(&item, 1, || self.annotation(&item)));
        Ok(Annotation {
            name: self.name(&self.part(pair, Rule::type_name)?),
            item: item.transpose()?.map(Box::new),
            is_optional: child(pair, Rule::or_none).is_some(),
            span: self.span(pair),
        })
    }

    fn action(&self, pair: &Pair) -> Parsed<Action> {
        let head = self.first(pair)?;
        let optional = |rule| child(&head, rule).map(|clause| self.body(&clause)).transpose();
        let kind = match head.as_rule() {
            Rule::play => ActionKind::Play {
                label: self.string(&self.part(&head, Rule::string)?)?,
                settings: children(&head, Rule::setting)
                    .flat_map(|setting| [Some(setting.clone()), child(&setting, Rule::grouping)])
                    .flatten()
                    .filter_map(|setting| self.noting(self.clause(&setting)))
                    .collect(),
                body: self.block(&head)?,
            },
            Rule::branch => ActionKind::If {
                arms: children(&head, Rule::arm)
                    .map(|arm| Ok((self.head(&arm)?, self.body(&arm)?)))
                    .collect::<Parsed<_>>()?,
                otherwise: child(&head, Rule::block).map(|block| self.block(&block)).transpose()?,
            },
            Rule::repetition => ActionKind::For {
                names: children(&head, Rule::name).map(|name| self.name(&name)).collect(),
                items: self.head(&head)?,
                body: self.body(&head)?,
            },
            Rule::guard => ActionKind::Do {
                body: self.body(&head)?,
                rescue: optional(Rule::rescue)?,
                always: optional(Rule::always)?,
            },
            _ => ActionKind::Expr(self.expr(&head)?),
        };
        Ok(Action { kind, modifiers: self.modifiers(pair)?, span: self.span(&head) })
    }

    fn modifiers(&self, owner: &Pair) -> Parsed<Vec<Clause>> {
        let start = owner.as_span().start();
        let owner_start = self.source.span(start..start);
        children(owner, Rule::modifier)
            .map(|modifier| {
                let clause = self.clause(&modifier)?;
                let on_own_line = child(&modifier, Rule::continuation).is_some();
                if on_own_line && indentation(&clause.span) <= indentation(&owner_start) {
                    return Err(unattached(&clause.span));
                }
                Ok(clause)
            })
            .collect()
    }

    fn clause(&self, pair: &Pair) -> Parsed<Clause> {
        let word = self.first(pair)?;
        let keyword =
            Keyword::all().find(|keyword| keyword.word().split(' ').eq(word.as_str().split_whitespace()));
        Ok(Clause {
            keyword: keyword.ok_or_else(|| self.unexpected(&word))?,
            value: child(pair, Rule::expr).map(|value| self.expr(&value)).transpose()?,
            span: self.span(&word),
        })
    }
}

pub(super) fn indentation(span: &Span) -> usize {
    span.line_text().chars().take_while(|character| matches!(character, ' ' | '\t')).count()
}

pub(super) fn unattached(word: &Span) -> Diagnostic {
    let mut help = "to modify the statement above, indent this line deeper than that statement".to_owned();
    if matches!(word.text(), "become" | "env" | "tags") {
        help.push_str("; as a play's setting, it goes before the play's statements");
    }
    error(format!("`{}` cannot start a statement", word.text()), word).help(help)
}
