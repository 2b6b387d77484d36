//! The name that a step is shown by when it has no `as`.

use crate::expr::{Term, display, evaluate, shown};
use crate::graph::{ArgumentValue, LinePiece, Node, NodeKind, Step};
use crate::run::walk::{Context, Walker};
use crate::schema::{self, Module, Type};
use crate::value::{mask_credentials, mask_written};

const LONGEST_LABEL: usize = 100;

impl Walker {
    /// Never fails, connects or waits: a value that is not at hand is shown as its source.
    pub(super) fn default_label(&self, node: &Node, cx: &Context) -> String {
        let label = match &node.kind {
            NodeKind::Step(step) if cx.secret => step.module.name.to_owned(),
            NodeKind::Step(step) => self.call_label(step, cx),
            NodeKind::Call(call) => call.name.clone(),
            _ if cx.secret => node.span.text().chars().take_while(char::is_ascii_alphabetic).collect(),
            _ => node.span.text().lines().next().unwrap_or_default().trim_end_matches(['{', ' ']).to_owned(),
        };
        one_line(&label)
    }

    pub(super) fn label_without_waiting(&self, label: &Term, cx: &Context) -> Option<String> {
        self.compute_without_waiting(cx, |names| shown(label, names)).filter(|_| !label.is_impure())
    }

    fn call_label(&self, step: &Step, cx: &Context) -> String {
        let name = step.module.name;
        let subject = match step.first_argument() {
            Some(argument) if matches!(name, "assert" | "await") => argument.span.text().to_owned(),
            // The others on the controller say what they have to say in their message.
            _ if schema::runs_on_controller(step.module) && !matches!(name, "add_host" | "group_by") => {
                String::new()
            }
            Some(argument) if !matches!(argument.parameter.kind, Type::Secret) => {
                self.argument_label(&argument.value, cx)
            }
            _ => String::new(),
        };
        let state =
            step.argument("state").map(|state| format!("({})", self.argument_label(&state.value, cx)));
        format!("{name} {subject} {}", state.unwrap_or_default())
    }

    fn argument_label(&self, value: &ArgumentValue, cx: &Context) -> String {
        let show = |term: &Term| {
            let words = |names: &dyn crate::expr::Bindings| match crate::value::items(&evaluate(term, names)?)
            {
                Some(items) => Ok(items
                    .iter()
                    .map(|item| display(item, false))
                    .collect::<Result<Vec<_>, _>>()?
                    .join(" ")),
                None => shown(term, names),
            };
            let shown = if term.is_impure() { None } else { self.compute_without_waiting(cx, words) };
            shown.unwrap_or_else(|| term.span.text().to_owned())
        };
        match value {
            ArgumentValue::Term(term) => show(term),
            ArgumentValue::Line(pieces) => pieces
                .iter()
                .map(|piece| match piece {
                    LinePiece::Text(text) => text.clone(),
                    LinePiece::Value(term) | LinePiece::Raw(term) => show(term),
                })
                .collect(),
        }
    }
}

/// The default label as the playbook has it, without the values that a run fills in.
pub(super) fn written(node: &Node, module: &Module, cx: &Context) -> String {
    let first = if let NodeKind::Step(step) = &node.kind { step.first_argument() } else { None };
    let subject = first.filter(|argument| !cx.secret && !matches!(argument.parameter.kind, Type::Secret));
    one_line(&format!(
        "{} {}",
        module.name,
        subject.map_or("", |it| it.span.text().trim_matches(['"', '\'']))
    ))
}

fn one_line(label: &str) -> String {
    let line = mask_credentials(&mask_written(label)).split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(LONGEST_LABEL) {
        Some((cut, _)) => format!("{}…", &line[..cut]),
        None => line,
    }
}
