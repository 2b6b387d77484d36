//! One box of a drawing, with those inside it.

use serde::Serialize;

use crate::diag::Span;

#[derive(Serialize)]
pub struct Item {
    pub id: String,
    pub kind: &'static str,
    pub label: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub doc: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module: Option<&'static str>,
    /// The id of the routine that it calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binds: Option<String>,
    /// Modifiers, and a play's settings.
    pub modifiers: Vec<String>,
    pub reads: Vec<String>,
    /// The nodes whose values it waits for, with the name of each value.
    pub waits_for: Vec<Dependency>,
    pub location: Span,
    pub nodes: Vec<Item>,
}

#[derive(Serialize)]
pub struct Dependency {
    pub id: String,
    pub name: String,
}

impl Item {
    pub fn new(id: String, kind: &'static str, label: String, location: &Span, nodes: Vec<Self>) -> Self {
        let (modifiers, reads, waits_for) = (vec![], vec![], vec![]);
        let (doc, location) = (String::new(), location.clone());
        Self {
            id,
            kind,
            label,
            doc,
            module: None,
            calls: None,
            binds: None,
            modifiers,
            reads,
            waits_for,
            location,
            nodes,
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let head =
            self.binds.as_ref().map_or_else(|| self.label.clone(), |name| format!("{name} = {}", self.label));
        std::iter::once(head).chain(self.modifiers.iter().cloned()).collect()
    }

    /// Whether it is one of several ways through its parent, rather than a step in a row.
    pub fn is_alternative(&self) -> bool {
        matches!(self.kind, "branch" | "rescue" | "handler")
    }
}
