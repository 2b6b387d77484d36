//! A template file. Only the expressions that must change are written again.

use minijinja::machinery::ast::Stmt;

use super::editor::Editor;
use super::translate::Translator;
use super::{Converted, Expression, Names, Search, parse};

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
    let prelude = editor.prelude()?;
    editor.edits.sort_by_key(|(place, _)| std::cmp::Reverse(place.start));
    let mut rewritten = text.to_owned();
    for (place, new) in editor.edits {
        rewritten.replace_range(start + place.start..start + place.end, &new);
    }
    rewritten.insert_str(start, &prelude);
    Ok(rewritten)
}
