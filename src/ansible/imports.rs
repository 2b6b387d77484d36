//! The `import` statements of a Python file.

use std::sync::LazyLock;

use fancy_regex::Regex;

static STRING_OR_COMMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?s)"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'|#[^\n]*|\\\r?\n"#).ok()
});

static STATEMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?m)(^[ \t]*|[:;][ \t]*)(?:from[ \t]+(\.*)([A-Za-z0-9_.]*)[ \t]+)?import(?:[ \t]*(\([^)]*)|[ \t]+([^\n;]*))").ok()
});

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Import {
    /// Absolute.
    pub name: String,
    /// It must be a module, and the file cannot load without it.
    pub is_required: bool,
}

/// `package` is where the file's relative imports start. `from a import b` gives `a`, and `a.b` as that may be a module.
pub(super) fn imports(text: &str, package: &str) -> Vec<Import> {
    let (Some(noise), Some(statement)) = (&*STRING_OR_COMMENT, &*STATEMENT) else { return vec![] };
    let code = noise.try_replacen(text, 0, " ").unwrap_or_default();
    let mut found = Vec::new();
    for parts in statement.captures_iter(&*code).flatten() {
        let part = |index| parts.get(index).map_or("", |it| it.as_str());
        let is_required = part(1).is_empty();
        let list = if part(4).is_empty() { part(5) } else { part(4) };
        let names = list.trim_start_matches('(').split(',').filter_map(|item| item.split_whitespace().next());
        if parts.get(2).is_none() {
            found.extend(names.map(|name| Import { name: name.into(), is_required }));
            continue;
        }
        let start = part(2).len().checked_sub(1).and_then(|up| package.rsplitn(up + 1, '.').nth(up));
        let from = start
            .into_iter()
            .chain(Some(part(3)).filter(|rest| !rest.is_empty()))
            .collect::<Vec<_>>()
            .join(".");
        let inside = names
            .filter(|name| *name != "*")
            .map(|name| Import { name: format!("{from}.{name}"), is_required: false });
        found.extend(inside);
        found.push(Import { name: from, is_required });
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_is_found_and_no_text_is_taken_for_one() {
        let text = r#"
DOCUMENTATION = r'''
from not.this import x
'''
import os, a.b as c  # import d
from ..utils.e import (
    f,  # why ) not
    g as h,
)
from . import \
    i
try: from j import *
except ImportError: pass
important = "from k import l"
"#;
        let found = imports(text, "p.q");
        let shown: Vec<_> =
            found.iter().map(|it| it.name.clone() + if it.is_required { "!" } else { "" }).collect();
        assert_eq!(shown.join(" "), "os! a.b! p.utils.e.f p.utils.e.g p.utils.e! p.q.i p.q! j");
    }
}
