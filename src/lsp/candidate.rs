use serde_json::{Value as Json, json};

use crate::diag::Span;
use crate::manual::Declaration;

/// A name that could stand at the cursor.
pub struct Candidate {
    pub name: String,
    pub aliases: &'static [&'static str],
    pub kind: Kind,
    /// One line, shown beside the name.
    pub detail: String,
    /// Markdown.
    pub doc: String,
    /// Where it is declared.
    pub target: Option<Span>,
    /// What a `let` in the document binds it to.
    pub value: Option<Span>,
}

/// The numbers are the protocol's `CompletionItemKind`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Callable = 3,
    Field = 5,
    Variable = 6,
    Library = 9,
    Parameter = 10,
    Keyword = 14,
    Choice = 20,
}

impl Candidate {
    pub fn new(
        name: impl Into<String>,
        kind: Kind,
        detail: impl Into<String>,
        doc: impl Into<String>,
    ) -> Self {
        Self {
            name: name.into(),
            aliases: &[],
            kind,
            detail: detail.into(),
            doc: doc.into(),
            target: None,
            value: None,
        }
    }

    pub fn declared(declaration: &Declaration) -> Self {
        let Declaration { name, kind, signature, .. } = declaration;
        let detail = format!("{kind} {}{signature}", name.text);
        let kind = if matches!(*kind, "task" | "flow" | "module") { Kind::Callable } else { Kind::Variable };
        Self::new(&name.text, kind, detail, declaration.page()).at(&name.span)
    }

    pub fn at(self, target: &Span) -> Self {
        Self { target: Some(target.clone()), ..self }
    }

    pub fn completion(&self, range: &Json) -> Json {
        let label = if self.kind == Kind::Parameter { format!("{}=", self.name) } else { self.name.clone() };
        json!({
            "label": label,
            "kind": self.kind as u8,
            "detail": self.detail,
            "documentation": markdown(&self.doc),
            // Parameters and choices are the likeliest where they fit.
            "sortText": format!("{}{label}", u8::from(!matches!(self.kind, Kind::Parameter | Kind::Choice))),
            "textEdit": {"range": range, "newText": label},
        })
    }
}

pub fn markdown(text: &str) -> Json {
    json!({"kind": "markdown", "value": text})
}
