//! Recognises YAML and Ansible's keywords, and shows what rollplay has in their place.

use std::fmt::Write;
use std::sync::Arc;

use super::error;
use crate::diag::{Diagnostic, Source, Span};
use crate::syntax::scanner::next_code;
use crate::syntax::{Keyword, Scanner, first_word, is_keyword, is_word, last_word};

const STEP: &str = "a step is written `package(\"nginx\", state=\"present\") as \"Install nginx\"`";

const PLAY: &str = "a playbook is written like this:\n  \
    play \"Set up\" {\n    hosts \"web\"\n    package(\"nginx\", state=\"present\") as \"Install nginx\"\n  }";

/// Ansible's keywords, and what to do instead. `EXPR` and `TEXT` stand for the value that was given.
const FORMS: [(&[&str], &str); 37] = [
    (&["name"], "write `as TEXT` after the step"),
    (&["hosts"], "write `hosts TEXT`"),
    (&["when"], "write `when EXPR`"),
    (&["until"], "write `until EXPR`"),
    (&["changed_when"], "write `changed_when EXPR`"),
    (&["failed_when"], "write `failed_when EXPR`"),
    (&["register"], "start the step with `let EXPR =`"),
    (&["loop", "with_items", "with_list"], "write `for item in EXPR { … }` around the step"),
    (&["with_dict"], "write `for key, value in EXPR { … }` around the step"),
    (&["with_"], "write `for item in … { … }` around the step"),
    (&["become"], "write `become \"root\"`"),
    (&["become_user"], "write `become TEXT`"),
    (&["delegate_to"], "write `on TEXT`"),
    (&["local_action"], "write `on \"localhost\"` after the step"),
    (&["run_once"], "write `once`"),
    (&["ignore_errors"], "write `ignore_errors`"),
    (&["no_log"], "write `secret`"),
    (&["check_mode"], "write `readonly` after a step that is to run in a dry run too"),
    (&["async", "poll"], "write `let job = … async`, and later `await(job)`"),
    (&["notify"], "write `notify TEXT`"),
    (&["tags"], "write `tags TEXT`"),
    (&["retries"], "write `retries EXPR`"),
    (&["delay"], "write `delay` and a duration, as in `delay 5s`"),
    (&["environment"], "write `env {NAME: \"value\"}`"),
    (&["serial"], "write `serial 1`, or `serial \"25%\"`"),
    (&["throttle"], "write `throttle EXPR`"),
    (&["max_fail_percentage"], "write `max_fail \"EXPR%\"`"),
    (&["any_errors_fatal"], "leave it out: one failed host stops the play, unless `max_fail` allows more"),
    (&["gather_facts"], "leave it out: facts are gathered when `host.facts` is first read"),
    (&["block", "rescue", "always"], "write `do { … } rescue { … } always { … }`"),
    (&["tasks", "pre_tasks", "post_tasks"], "write the steps directly in the play"),
    (&["handlers"], "write `handler \"name\" { … }` in the play"),
    (&["vars"], "write `let name = …`, or `input name: type = …` for what an inventory may override"),
    (&["vars_files"], "declare each `input name: type`, and run with `-e @FILE`"),
    (&["set_fact"], "write `let name = …`, or `set name = …` to keep it for later plays"),
    (
        &["roles", "include_role", "import_role", "include_tasks", "import_tasks"],
        "`use` a file, and call its tasks",
    ),
    (&["import_playbook"], "`use` a file, and call its flows"),
];

/// What to write in place of an Ansible keyword that rollplay lacks, such as `register`.
pub fn ansible_form(word: &str) -> Option<String> {
    if is_keyword(word) || word == "name" { None } else { form(word, "") }
}

/// The one error for a whole file of YAML, each line of which would otherwise have its own.
pub(super) fn yaml_file(source: &Arc<Source>) -> Option<Diagnostic> {
    let whole = source.span(next_code(&source.text, 0)..source.text.len());
    is_yaml(whole.text()).then(|| yaml("this file is YAML, and a rollplay playbook is not", PLAY, &whole))
}

/// `found` is where the parser gave up on the statement.
pub(super) fn ansible_hint(statement: &Span, found: &Span) -> Option<Diagnostic> {
    if is_yaml(statement.text()) {
        return Some(yaml("this is YAML, not a statement", STEP, statement));
    }
    let open = Scanner::open_after(&found.source.text[..found.start], statement.start);
    let braces = open
        .windows(2)
        .find(|pair| pair[0].mark == "{" && pair[1].mark == "{" && pair[1].at == pair[0].at + 1);
    keyword(statement, found, open.is_empty()).or_else(|| bare_template(&found.source, braces?[0].at))
}

fn is_yaml(text: &str) -> bool {
    let line = text.lines().next().unwrap_or_default();
    line.starts_with("---") || line.starts_with("%YAML") || line.starts_with("- ") && key_of(line).is_some()
}

/// The key and value of a line such as `- key: value`.
fn key_of(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.trim_start_matches([' ', '\t', '-']).split_once(':')?;
    let plain = !key.is_empty() && key.chars().all(|character| is_word(character) || character == '.');
    plain.then(|| (key.strip_prefix("ansible.builtin.").unwrap_or(key), value))
}

fn yaml(message: &str, example: &str, text: &Span) -> Diagnostic {
    let mut help = example.to_owned();
    // The example shows `name`, which is also many modules' parameter.
    let mut shown = vec!["name"];
    for (key, value) in text.text().lines().filter_map(key_of) {
        if let Some(form) = form(key, value).filter(|_| !shown.contains(&key) && shown.len() <= FORMS.len()) {
            shown.push(key);
            let _ = write!(help, "\nfor `{key}:`, {form}");
        }
    }
    let first_line = text.text().lines().next().unwrap_or_default();
    error(message, &text.source.span(text.start..text.start + first_line.len())).help(help)
}

fn keyword(statement: &Span, found: &Span, outside_brackets: bool) -> Option<Diagnostic> {
    let (source, before) = (&found.source, &found.source.text[statement.start..found.start]);
    let value_at =
        |at: usize| source.text[at..].lines().next().unwrap_or_default().trim_start_matches([':', '=']);
    let key = last_word(before);
    let key_start = found.start - key.len();
    let ahead = source.text[statement.start..key_start].trim_end();
    let stands_alone = ahead.is_empty() || ahead.ends_with([')', '"', '}']) || Keyword::is_modifier(key);
    if found.text() == ":" && outside_brackets && stands_alone {
        let message = format!("`{key}:` is Ansible's YAML");
        return Some(
            error(message, &source.span(key_start..found.end)).help(form(key, value_at(found.end))?),
        );
    }
    let first = source.span(statement.start..statement.start + first_word(statement.text()).len());
    let leads = source.text[first.end..].starts_with(' ') && found.text() != "=";
    let places = [(found, outside_brackets), (&first, leads)];
    let (word, _) = places.into_iter().find(|(word, fits)| *fits && ansible_form(word.text()).is_some())?;
    let message = format!("`{}` is Ansible's word, not rollplay's", word.text());
    Some(error(message, word).help(form(word.text(), value_at(word.end))?))
}

fn bare_template(source: &Arc<Source>, at: usize) -> Option<Diagnostic> {
    let (inside, _) = source.text[at + 2..].lines().next()?.split_once("}}")?;
    let span = source.span(at..at + inside.len() + 4);
    Some(error("`{{ }}` belongs only inside strings", &span).help(format!("write `{}` alone", inside.trim())))
}

fn form(key: &str, value: &str) -> Option<String> {
    let find = |key: &str| FORMS.iter().find(|(keys, _)| keys.contains(&key));
    let (_, form) =
        find(key).or_else(|| find(key.get(.."with_".len()).filter(|start| *start == "with_")?))?;
    let value = value.split(" #").next().unwrap_or_default().trim();
    let switched_off = matches!(value, "false" | "False" | "no");
    Some(match key {
        "become" if switched_off => "write `become none`".into(),
        "run_once" | "ignore_errors" | "no_log" if switched_off => "leave it out".into(),
        _ if form.contains("TEXT") => form.replace("TEXT", &text(value)),
        _ => form.replace("EXPR", expression(value)),
    })
}

fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    text.strip_prefix(open)?.strip_suffix(close).filter(|inside| !inside.contains(close))
}

fn unquoted(value: &str) -> &str {
    between(value, "\"", "\"").or(between(value, "'", "'")).unwrap_or(value)
}

fn expression(value: &str) -> &str {
    let plain = unquoted(value);
    match between(plain, "{{", "}}").unwrap_or(plain).trim() {
        "" | ">" | ">-" | "|" => "…",
        written => written,
    }
}

fn text(value: &str) -> String {
    let quoted = |item: &str| match unquoted(item.trim()) {
        "" => "\"…\"".to_owned(),
        plain => format!("\"{}\"", plain.replace('"', "\\\"")),
    };
    match between(value, "[", "]") {
        Some(items) => format!("[{}]", items.split(',').map(quoted).collect::<Vec<_>>().join(", ")),
        None => quoted(value),
    }
}
