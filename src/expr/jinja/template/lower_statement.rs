//! Writes statements out again. White space is already trimmed, and text becomes string literals.

use std::collections::HashSet;
use std::ops::Range;

use minijinja::machinery::ast::{Expr, ForLoop, IfCond, Macro, Stmt};

use super::lower_expression::extent;
use super::parse::range;
use super::spacing::Spacing;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    File,
    /// Inventory text.
    Inline,
    /// Inventory text that is just one `{{ }}`.
    Lone,
}

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "what it has met, each on its own")]
pub struct Writer<'a> {
    pub code: String,
    pub sites: Vec<(usize, Range<usize>)>,
    pub reads_any_name: bool,
    /// It calls a method such as `append`.
    pub changes_values: bool,
    /// It, or a file that it brings in, may do so. Its variables then hold lists and maps that can change.
    pub thaws: bool,
    /// The first thing that parses, but that minijinja would get wrong or panic on.
    pub refusal: Option<(&'static str, Range<usize>)>,
    is_loop_body: bool,
    spacing: Spacing,
    pub(super) text: &'a str,
    pub(super) form: Form,
    /// Ansible reads the strings in inventory text's `{{ }}` without escapes.
    pub(super) has_raw_strings: bool,
    /// They hide functions of the same name.
    pub(super) macros: HashSet<&'a str>,
}

impl<'a> Writer<'a> {
    pub fn lower(tree: &Stmt<'a>, text: &'a str, spacing: &Spacing, is_inline: bool) -> Self {
        let form = match tree {
            _ if !is_inline => Form::File,
            Stmt::Template(all) if matches!(all.children[..], [Stmt::EmitExpr(_)]) => Form::Lone,
            _ => Form::Inline,
        };
        let write = |thaws| {
            let mut writer = Self { thaws, text, form, spacing: spacing.clone(), ..Self::default() };
            writer.statement(tree);
            writer
        };
        let first = write(false);
        if first.thaws { write(true) } else { first }
    }

    pub(super) fn put(&mut self, code: &str) -> &mut Self {
        self.code.push_str(code);
        self
    }

    pub(super) fn string(&mut self, text: &str) -> &mut Self {
        self.put(&serde_json::Value::from(text).to_string())
    }

    /// Says which text the code from here on came from, and gives that a number.
    pub(super) fn site(&mut self, text: Range<usize>) -> usize {
        self.sites.push((self.code.len(), text));
        self.sites.len() - 1
    }

    fn tag(&mut self, keyword: &str, about: &Expr<'a>) -> &mut Self {
        self.site(extent(about));
        self.put("{% ").put(keyword).put(" ")
    }

    /// Ends the open tag, then writes its body and the closing tag.
    fn body(&mut self, statements: &[Stmt<'a>], closer: &str) -> &mut Self {
        self.put(" %}");
        for statement in statements {
            self.statement(statement);
        }
        self.put("{% ").put(closer)
    }

    fn scoped(&mut self, is_loop_body: bool, statements: &[Stmt<'a>], closer: &str) -> &mut Self {
        let outer = std::mem::replace(&mut self.is_loop_body, is_loop_body);
        self.body(statements, closer).is_loop_body = outer;
        self
    }

    fn refuse(&mut self, why: &'static str, text: Range<usize>) -> &mut Self {
        self.refusal.get_or_insert((why, text));
        self
    }

    fn jump(&mut self, keyword: &str, text: Range<usize>) -> &mut Self {
        if !self.is_loop_body {
            self.refuse("only `if` blocks may stand between this and its loop", text);
        }
        self.put("{% ").put(keyword)
    }

    fn statement(&mut self, statement: &Stmt<'a>) {
        match statement {
            Stmt::Template(all) => return all.children.iter().for_each(|child| self.statement(child)),
            Stmt::EmitRaw(raw) => return self.literal(raw.raw, range(raw.span()).start),
            Stmt::EmitExpr(emit) => return self.print(&emit.expr),
            Stmt::ForLoop(each) => self.for_loop(each),
            Stmt::IfCond(branch) => self.branches(branch),
            Stmt::WithBlock(with) => {
                self.put("{% with");
                for (target, value) in &with.assignments {
                    self.put(" %}").assignment(target, value);
                }
                self.scoped(false, &with.body, "endwith")
            }
            Stmt::Set(set) => self.assignment(&set.target, &set.expr),
            Stmt::SetBlock(set) => {
                self.capture(&set.body).tag("set", &set.target).target(&set.target).put(" = __value");
                set.filter.iter().fold(&mut *self, Self::needed)
            }
            Stmt::AutoEscape(block) if block.enabled.as_const().is_some_and(|enabled| !enabled.is_true()) => {
                self.put("{% if true").body(&block.body, "endif")
            }
            Stmt::AutoEscape(block) => {
                self.refuse("`autoescape` is not supported; use `| escape`", extent(&block.enabled))
            }
            Stmt::FilterBlock(block) => {
                return self
                    .capture(&block.body)
                    .put("{{ __value")
                    .needed(&block.filter)
                    .code
                    .push_str(" }}");
            }
            Stmt::Block(block) if block.required => {
                self.put("{% block ").put(block.name).put(" required").body(&[], "endblock")
            }
            Stmt::Block(block) => {
                self.put("{% block ").put(block.name).scoped(false, &block.body, "endblock")
            }
            Stmt::Extends(extends) => self.other_file("extends", &extends.name, false),
            Stmt::Include(include) => {
                self.other_file("include", &include.name, include.ignore_missing).put(" ignore missing")
            }
            Stmt::Import(import) => {
                self.other_file("import", &import.expr, false).put(" as ").target(&import.name)
            }
            Stmt::FromImport(import) => self
                .other_file("from", &import.expr, false)
                .put(" import ")
                .separated(&import.names, |writer, (name, alias)| {
                    let alias = alias.as_ref().unwrap_or(name);
                    if let Expr::Var(alias) = alias {
                        writer.macros.insert(alias.id);
                    }
                    writer.target(name).put(" as ").target(alias);
                }),
            Stmt::Macro(definition) => {
                self.macros.insert(definition.name);
                self.put("{% macro ").put(definition.name).parameters(definition).scoped(
                    false,
                    &definition.body,
                    "endmacro",
                )
            }
            Stmt::CallBlock(block) => {
                self.tag("call", &block.call.expr).parameters(&block.macro_decl).macro_call(&block.call);
                self.scoped(false, &block.macro_decl.body, "endcall")
            }
            Stmt::Do(action) => {
                self.put("{% set __done = ").call(&action.call, range(action.call.span())).put("|__need")
            }
            Stmt::Continue(jump) => self.jump("continue", range(jump.span())),
            Stmt::Break(jump) => self.jump("break", range(jump.span())),
        };
        self.put(" %}");
    }

    /// `start` is where it stands in the text.
    fn literal(&mut self, text: &str, start: usize) {
        let [opener, closer, ..] = self.spacing.delimiters();
        let follows_raw_tag = || {
            let tag = self.text.get(..start)?.strip_suffix('\n')?.strip_suffix(closer)?;
            let before = tag.trim_end().strip_suffix("raw")?.trim_end();
            before.trim_end_matches(['-', '+']).strip_suffix(opener)
        };
        // Jinja keeps the line end after `{% raw %}`, and minijinja trims it.
        let kept = if follows_raw_tag().is_some() { "\n" } else { "" };
        let text = format!("{kept}{text}").replace('\n', self.spacing.newline());
        self.put("{{ ").string(&text).put(" }}");
    }

    fn print(&mut self, expression: &Expr<'a>) {
        self.site(extent(expression));
        self.has_raw_strings = self.form != Form::File;
        self.put("{{ ").expression(expression);
        self.has_raw_strings = false;
        self.put(match self.form {
            Form::File | Form::Inline => "|__keep(true) }}",
            Form::Lone => "|__keep(false) }}",
        });
    }

    fn for_loop(&mut self, each: &ForLoop<'a>) -> &mut Self {
        self.tag("for", &each.target).target(&each.target).put(" in ").needed(&each.iter);
        self.helper("iterable", extent(&each.iter)).put(")");
        if let Some(condition) = &each.filter_expr {
            self.put(" if ").needed(condition);
        }
        self.put(if each.recursive { " recursive" } else { "" });
        self.scoped(true, &each.body, "else").body(&each.else_body, "endfor")
    }

    fn branches(&mut self, mut branch: &IfCond<'a>) -> &mut Self {
        self.tag("if", &branch.expr).needed(&branch.expr);
        while let [Stmt::IfCond(next)] = branch.false_body.as_slice() {
            self.body(&branch.true_body, "elif ").needed(&next.expr);
            branch = next;
        }
        self.body(&branch.true_body, "else").body(&branch.false_body, "endif")
    }

    fn other_file(&mut self, keyword: &str, name: &Expr<'a>, is_optional: bool) -> &mut Self {
        (self.reads_any_name, self.thaws) = (true, true);
        self.tag(keyword, name).needed(name).helper("locate", extent(name)).put(if is_optional {
            "true)"
        } else {
            "false)"
        })
    }

    fn parameters(&mut self, definition: &Macro<'a>) -> &mut Self {
        let required = definition.args.len().saturating_sub(definition.defaults.len());
        self.put("(").separated(definition.args.iter().enumerate(), |writer, (index, name)| {
            writer.target(name);
            if let Some(default) =
                index.checked_sub(required).and_then(|index| definition.defaults.get(index))
            {
                writer.put("=").expression(default);
            }
        });
        self.put(") ")
    }

    fn target(&mut self, target: &Expr<'a>) -> &mut Self {
        match target {
            Expr::Var(name) => self.put(name.id),
            Expr::GetAttr(attribute) => self.target(&attribute.expr).put(".").put(attribute.name),
            Expr::List(names) => {
                self.put("(").separated(&names.items, |writer, name| _ = writer.target(name)).put(",)")
            }
            other => self.refuse("expected a name", extent(other)),
        }
    }

    /// In two steps, or minijinja would not see that `set x = x + 1` reads an outer `x`.
    fn assignment(&mut self, target: &Expr<'a>, value: &Expr<'a>) -> &mut Self {
        self.put("{% set __value = ").expression(value);
        if !matches!(target, Expr::Var(_)) {
            // A copy, or a namespace could come to hold itself.
            self.helper("settle", extent(value)).put(")|__need");
        }
        self.as_mutable(extent(value)).put(" %}").tag("set", target).target(target).put(" = __value")
    }

    pub(super) fn as_mutable(&mut self, text: Range<usize>) -> &mut Self {
        if self.thaws { self.helper("thaw", text).put(")") } else { self }
    }

    fn capture(&mut self, statements: &[Stmt<'a>]) -> &mut Self {
        self.put("{% set __value").scoped(false, statements, "endset %}")
    }

    pub(super) fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            write(self.put(if index == 0 { "" } else { ", " }), item);
        }
        self
    }
}
