//! Asks on the terminal for the inputs that a run lacks.

use std::io::{self, IsTerminal};

use super::shared::Setting;
use crate::cli::{console, extra_variables};
use crate::diag::Diagnostic;
use crate::graph::{Input, Place, Program};
use crate::inventory::Variable;
use crate::report::one_line;
use crate::run::{MISSING_INPUT, Question};

/// Sets the answers, and gives them as arguments for `-e`. `None` if the errors stand.
pub fn ask(program: &Program, setting: &mut Setting, errors: &[Diagnostic]) -> Option<Vec<String>> {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return None;
    }
    let missing = errors.iter().map(|error| {
        let place = Place::of(error.span.as_ref().filter(|_| error.code == MISSING_INPUT)?);
        let input = program.inputs.iter().find(|input| Place::of(&input.parameter.span) == place)?;
        let name = &input.parameter.name;
        // An answer is for all hosts, and would override those that have a value of their own.
        let is_set = |host: &std::sync::Arc<str>| setting.inventory.variable(host, name).is_some();
        let is_known = setting.inventory.host_names().iter().any(is_set);
        (!is_known && !setting.options.variables.contains_key(name)).then_some(input)
    });
    let missing: Vec<&Input> = missing.collect::<Option<_>>()?;
    let answers = missing.into_iter().map(|Input { parameter, doc }| {
        let (name, about) = (&parameter.name, one_line(doc));
        let about = if about.is_empty() { about } else { about + "\n" };
        let text = format!("{about}{name} ({}):", parameter.kind);
        let question = Question { text, echo: !extra_variables::is_secret(name, program) };
        let answer = console::ask(&question).ok().filter(|answer| !answer.is_empty())?;
        setting.options.variables.insert(name.clone(), Variable::data(answer.as_str().into()));
        Some(serde_json::json!({name: answer}).to_string())
    });
    answers.collect()
}
