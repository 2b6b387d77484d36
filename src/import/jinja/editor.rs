//! Walks a template's statements, and notes the expressions that must be written again.

use std::ops::Range;

use minijinja::machinery::ast::{Call, Expr, Macro, Spanned, Stmt};

use super::extent::extent;
use super::lookups::joined;
use super::print::Dialect;
use super::template::{Ending, Rendering, template_file};
use super::translate::Translator;
use super::{Converted, Expression, Holds, parse};
use crate::expr::jinja::range;

pub struct Editor<'a> {
    pub translator: Translator<'a>,
    pub text: &'a str,
    pub edits: Vec<(Range<usize>, String)>,
    /// The template's own names that must give way to ours.
    pub renamed: Vec<&'static str>,
}

impl Editor<'_> {
    pub fn file(&mut self, statements: &[Stmt], ending: Ending) -> Converted<()> {
        match statements.split_last() {
            Some((Stmt::EmitExpr(last), before)) if ending == Ending::Json => {
                self.all(before)?;
                self.edit(&last.expr, |translator, written| {
                    Ok(translator.value(written)?.filter("to_json", vec![]))
                })?;
                Ok(())
            }
            _ => self.all(statements),
        }
    }

    fn all(&mut self, statements: &[Stmt]) -> Converted<()> {
        statements.iter().try_for_each(|statement| {
            // An `elif` is one level deeper than the last.
            stacker::maybe_grow(1 << 20, 4 << 20, || self.statement(statement))
        })
    }

    /// What `bind` and the statements bind ends with them.
    fn scoped(
        &mut self,
        statements: &[Stmt],
        bind: impl FnOnce(&mut Self) -> Converted<()>,
    ) -> Converted<()> {
        let outer = self.translator.locals.len();
        bind(self)?;
        self.all(statements)?;
        self.translator.locals.truncate(outer);
        Ok(())
    }

    fn statement(&mut self, statement: &Stmt) -> Converted<()> {
        match statement {
            Stmt::EmitExpr(emit) => _ = self.value(&emit.expr)?,
            Stmt::IfCond(branch) => {
                self.value(&branch.expr)?;
                self.branches([branch.true_body.as_slice(), branch.false_body.as_slice()])?;
            }
            Stmt::ForLoop(each) => {
                let item = self.edit(&each.iter, Translator::subject)?.item();
                self.scoped(&each.body, |editor| {
                    editor.bind(&each.target, item);
                    editor.bind_name("loop", Holds::Unknown);
                    each.filter_expr.iter().try_for_each(|condition| editor.value(condition).map(drop))
                })?;
                self.all(&each.else_body)?;
            }
            Stmt::Set(set) => self.assign(&set.target, &set.expr)?,
            Stmt::SetBlock(set) => {
                self.scoped(&set.body, |_| Ok(()))?;
                self.bind(&set.target, Holds::Text);
            }
            Stmt::WithBlock(with) => self.scoped(&with.body, |editor| {
                with.assignments.iter().try_for_each(|(target, value)| editor.assign(target, value))
            })?,
            Stmt::AutoEscape(block) => self.all(&block.body)?,
            Stmt::FilterBlock(block) => {
                self.translator.value(&parse::expression(&block.filter)?)?;
                self.all(&block.body)?;
            }
            Stmt::Block(block) => self.scoped(&block.body, |_| Ok(()))?,
            Stmt::Extends(other) => self.other_file(&other.name, false)?,
            Stmt::Include(other) => self.other_file(&other.name, true)?,
            Stmt::Import(import) => {
                self.other_file(&import.expr, false)?;
                self.bind(&import.name, Holds::Unknown);
            }
            Stmt::FromImport(import) => {
                self.other_file(&import.expr, false)?;
                for (name, alias) in &import.names {
                    self.bind(alias.as_ref().unwrap_or(name), Holds::Unknown);
                }
            }
            Stmt::Macro(definition) => self.definition(definition)?,
            Stmt::CallBlock(block) => {
                self.call(&block.call)?;
                self.definition(&block.macro_decl)?;
            }
            Stmt::Do(action) => self.call(&action.call)?,
            Stmt::Template(_) | Stmt::EmitRaw(_) | Stmt::Continue(_) | Stmt::Break(_) => {}
        }
        Ok(())
    }

    fn branches(&mut self, bodies: [&[Stmt]; 2]) -> Converted<()> {
        let (outer, before) = (self.translator.locals.len(), self.translator.uncertain.clone());
        let mut outcomes = Vec::new();
        for body in bodies {
            self.all(body)?;
            let uncertain = std::mem::replace(&mut self.translator.uncertain, before.clone());
            outcomes.push((self.translator.locals.split_off(outer), uncertain));
        }
        let Translator { locals, uncertain, .. } = &mut self.translator;
        for (name, read) in outcomes.iter().flat_map(|(bound, _)| bound) {
            let is_certain = outcomes.iter().all(|(bound, doubtful)| {
                locals[..outer].iter().chain(bound).any(|(own, _)| own == name) && !doubtful.contains(name)
            });
            uncertain.retain(|own| own != name);
            uncertain.extend((!is_certain).then(|| name.clone()));
            locals.push((name.clone(), read.clone()));
        }
        Ok(())
    }

    /// Binds first what only some branches bind, if the variable of that name is now written otherwise.
    pub fn prelude(&mut self) -> Converted<String> {
        let mut lines = Vec::new();
        self.translator.locals.clear();
        for name in std::mem::take(&mut self.translator.inherited) {
            let value = self.translator.under_guard(true, &Expression::name(&name, Holds::Unknown))?;
            if !value.is_named(&name) {
                lines.push(format!("{{% set {name} = {} %}}\n", value.written(Dialect::Template)));
            }
        }
        Ok(lines.concat())
    }

    fn assign(&mut self, target: &Expr, value: &Expr) -> Converted<()> {
        let holds = self.edit(value, Translator::subject)?;
        self.bind(target, holds);
        Ok(())
    }

    fn definition(&mut self, definition: &Macro) -> Converted<()> {
        definition.defaults.iter().try_for_each(|default| self.value(default).map(drop))?;
        self.scoped(&definition.body, |editor| {
            definition.args.iter().for_each(|parameter| editor.bind(parameter, Holds::Unknown));
            for name in ["varargs", "kwargs", "caller"] {
                editor.bind_name(name, Holds::Unknown);
            }
            Ok(())
        })
    }

    fn call(&mut self, call: &Spanned<Call>) -> Converted<()> {
        use minijinja::machinery::ast::CallArg::{Kwarg, KwargSplat, Pos, PosSplat};
        if let Expr::GetAttr(method) = &call.expr {
            self.value(&method.expr)?;
        }
        call.args.iter().try_for_each(|argument| {
            let (Pos(value) | Kwarg(_, value) | PosSplat(value) | KwargSplat(value)) = argument;
            self.value(value).map(drop)
        })
    }

    fn other_file(&mut self, name: &Expr, is_included: bool) -> Converted<()> {
        self.edit(name, |translator, written| {
            let path = joined(&translator.value(written)?);
            // The file must come along. It is found as before: beside this one, or the outermost.
            let rendering = Rendering { given: translator.locals.clone(), settings: vec![], is_included };
            template_file(path.clone(), rendering, translator.names)?;
            Ok(path)
        })
        .map(drop)
    }

    fn bind(&mut self, target: &Expr, holds: Holds) {
        match target {
            Expr::Var(name) => {
                let new = self.bind_name(name.id, holds);
                if new != name.id {
                    self.edits.push((range(name.span()), new));
                }
            }
            Expr::List(names) => names.items.iter().for_each(|name| self.bind(name, Holds::Unknown)),
            Expr::Tuple(names) => names.items.iter().for_each(|name| self.bind(name, Holds::Unknown)),
            Expr::GetAttr(field) => self.bind(&field.expr, Holds::Unknown),
            _ => {}
        }
    }

    fn bind_name(&mut self, name: &str, holds: Holds) -> String {
        let new = if self.renamed.contains(&name) { format!("that_{name}") } else { name.to_owned() };
        // It may be bound again on a branch, so only what decides how it is read is kept.
        let holds = if matches!(holds, Holds::Bool | Holds::Number) { Holds::Unknown } else { holds };
        self.translator.uncertain.retain(|own| own != name);
        self.translator.locals.push((name.into(), Expression::name(&new, holds)));
        new
    }

    fn value(&mut self, tree: &Expr) -> Converted<Holds> {
        self.edit(tree, Translator::value)
    }
}

impl<'a> Editor<'a> {
    fn edit(
        &mut self,
        tree: &Expr,
        translate: impl FnOnce(&mut Translator<'a>, &Expression) -> Converted<Expression>,
    ) -> Converted<Holds> {
        let place = extent(self.text, tree);
        let before = &self.text[..place.start];
        let on_line = |mut error: crate::diag::Diagnostic| {
            let line = before.matches('\n').count() + 1;
            error.message = format!("{} (line {line} of the template)", error.message);
            error
        };
        let written = parse::expression(tree).map_err(on_line)?;
        let translated = translate(&mut self.translator, &written).map_err(on_line)?;
        let new = translated.written(Dialect::Template);
        if new != written.written(Dialect::Template) {
            // After `if` and `in`, Jinja takes no inline `if` outside brackets.
            let needs_brackets = new.contains(" else ") && !self.text[place.clone()].contains(" if ");
            self.edits.push((place, if needs_brackets { format!("({new})") } else { new }));
        }
        Ok(translated.holds)
    }
}
