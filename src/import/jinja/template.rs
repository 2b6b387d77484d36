//! A template file. Only the expressions that must change are written again.

use std::ops::Range;

use minijinja::machinery::ast::{Call, Expr, Macro, Spanned, Stmt};

use super::extent::{extent, range};
use super::lookups::joined;
use super::print::Dialect;
use super::translate::Translator;
use super::{Converted, Expression, Holds, Names, Search, parse};

/// What becomes of the last `{{ }}`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Text,
    /// It is the template's value, and must survive being text.
    Json,
}

/// What a template file is rendered with, besides the variables.
#[derive(Default)]
pub struct Rendering {
    /// Names from the template that includes it, or from `template_vars`.
    pub(super) given: Vec<(String, Expression)>,
    /// As a `#jinja2:` line would write them.
    pub settings: Vec<String>,
    /// Ansible drops the last newline of a file that another includes.
    pub(super) is_included: bool,
}

/// Has the templates that the path may name converted for this rendering.
pub fn template_file(path: Expression, rendering: Rendering, names: &mut dyn Names) -> Converted<Expression> {
    let outer = std::mem::replace(names.rendering(), rendering);
    let path = names.local_file(Search::Templates, path);
    *names.rendering() = outer;
    path
}

pub fn template(text: &str, names: &mut dyn Names) -> Converted<String> {
    let Rendering { given, settings, is_included } = names.rendering();
    let text = text.strip_suffix('\n').filter(|_| *is_included).unwrap_or(text);
    let (given, settings) = (given.clone(), settings.join(", "));
    let text = match text.strip_prefix("#jinja2:") {
        _ if settings.is_empty() => text.to_owned(),
        Some(own) => format!("#jinja2: {settings},{own}"),
        None => format!("#jinja2: {settings}\n{text}"),
    };
    rewrite(&parse::bracket_loops(&text), Ending::Text, &given, names)
}

pub fn rewrite(
    text: &str,
    ending: Ending,
    given: &[(String, Expression)],
    names: &mut dyn Names,
) -> Converted<String> {
    let (tree, start) = parse::statements(text)?;
    let statements = if let Stmt::Template(all) = &tree { all.children.as_slice() } else { &[] };
    let mut translator = Translator::new(names);
    (translator.in_template, translator.locals) = (true, given.to_vec());
    // Another file sees this one's names, and may need ours.
    let has_other_files = ["include", "import", "extends"].iter().any(|keyword| text.contains(keyword));
    let renamed = if has_other_files { vec!["host", "inventory"] } else { vec![] };
    let mut editor = Editor { translator, text: &text[start..], edits: vec![], renamed };
    editor.file(statements, ending)?;
    // A loop's `host` must not hide ours.
    if !editor.translator.hidden.is_empty() {
        editor.renamed.append(&mut editor.translator.hidden);
        editor.edits.clear();
        editor.translator.locals.truncate(given.len());
        editor.file(statements, ending)?;
    }
    editor.edits.sort_by_key(|(place, _)| std::cmp::Reverse(place.start));
    let mut rewritten = text.to_owned();
    for (place, new) in editor.edits {
        rewritten.replace_range(start + place.start..start + place.end, &new);
    }
    Ok(rewritten)
}

struct Editor<'a> {
    translator: Translator<'a>,
    text: &'a str,
    edits: Vec<(Range<usize>, String)>,
    /// The template's own names that must give way to ours.
    renamed: Vec<&'static str>,
}

impl Editor<'_> {
    fn file(&mut self, statements: &[Stmt], ending: Ending) -> Converted<()> {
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
                self.all(&branch.true_body)?;
                self.all(&branch.false_body)?;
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
