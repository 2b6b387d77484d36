//! Which parameters must, or cannot, be given together.

use rollplay_agent::schema::{Module, Rule};

use crate::diag::Diagnostic;

/// `given` says whether a parameter is there, and `None` if that is not yet known. `text` is its value.
pub fn broken_rules<'a>(
    module: &Module,
    given: impl Fn(&str) -> Option<bool>,
    text: impl Fn(&str) -> Option<&'a str>,
) -> Vec<Diagnostic> {
    let name = module.name;
    let present = |parameter: &str| given(parameter) == Some(true);
    let absent = |parameter: &str| given(parameter) == Some(false);
    let required = module.params.iter().filter(|field| field.required && absent(field.name));
    let breach = |rule: &Rule| match *rule {
        Rule::AtMostOne(choices) => {
            let both: Vec<&str> = choices.iter().copied().filter(|choice| present(choice)).collect();
            (both.len() > 1).then(|| format!("`{name}` cannot take `{}` together", both.join("` and `")))
        }
        Rule::AtLeastOne(choices) => choices
            .iter()
            .all(|choice| absent(choice))
            .then(|| format!("`{name}` needs `{}`", choices.join("` or `"))),
        Rule::Needs(first, second) => (present(first) && absent(second))
            .then(|| format!("`{name}` needs `{second}` when it has `{first}`")),
        Rule::RequiredIf(parameter, value, others) => {
            let missing =
                others.iter().find(|other| absent(other)).filter(|_| text(parameter) == Some(value))?;
            Some(format!("`{name}` needs `{missing}` when `{parameter}` is \"{value}\""))
        }
    };
    let rules = module.rules.iter().filter_map(|rule| {
        let code =
            if matches!(rule, Rule::AtMostOne(_)) { "conflicting-arguments" } else { "missing-argument" };
        Some(Diagnostic::error(code, breach(rule)?))
    });
    let required = required.map(|field| format!("`{name}` needs `{}`", field.name));
    required.map(|why| Diagnostic::error("missing-argument", why)).chain(rules).collect()
}
