use lsp_types::{
    CompletionItem, CompletionItemKind, Documentation, MarkupContent, MarkupKind, Range, TextEdit,
};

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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Callable,
    Field,
    Variable,
    Library,
    Parameter,
    Keyword,
    Choice,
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

    pub fn completion(&self, range: Range) -> CompletionItem {
        let label = if self.kind == Kind::Parameter { format!("{}=", self.name) } else { self.name.clone() };
        // Parameters and choices are the likeliest where they fit.
        let rank = u8::from(!matches!(self.kind, Kind::Parameter | Kind::Choice));
        CompletionItem {
            kind: Some(match self.kind {
                Kind::Callable => CompletionItemKind::FUNCTION,
                Kind::Field => CompletionItemKind::FIELD,
                Kind::Variable => CompletionItemKind::VARIABLE,
                Kind::Library => CompletionItemKind::MODULE,
                Kind::Parameter => CompletionItemKind::PROPERTY,
                Kind::Keyword => CompletionItemKind::KEYWORD,
                Kind::Choice => CompletionItemKind::ENUM_MEMBER,
            }),
            documentation: Some(Documentation::MarkupContent(markdown(&self.doc))),
            sort_text: Some(format!("{rank}{label}")),
            text_edit: Some(TextEdit::new(range, label.clone()).into()),
            ..CompletionItem::new_simple(label, self.detail.clone())
        }
    }
}

pub fn markdown(text: &str) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value: text.into() }
}
