//! The graph as text, JSON, Graphviz or Mermaid.

mod chart;
mod item;
mod outline;

use std::fmt::Write;

use self::item::Item;
use self::outline::Outline;
use super::Program;
use crate::diag::printable;

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Dot,
    Mermaid,
    Json,
}

pub fn render(program: &Program, format: Format) -> String {
    let outline = Outline::of(program);
    match format {
        Format::Text => text(&outline),
        Format::Dot => chart::dot(&outline),
        Format::Mermaid => chart::mermaid(&outline),
        Format::Json => serde_json::to_string_pretty(&outline).unwrap_or_default() + "\n",
    }
}

fn text(outline: &Outline) -> String {
    let mut out = String::new();
    for routine in outline.routines() {
        let _ = writeln!(out, "{}{}", if out.is_empty() { "" } else { "\n" }, routine.label);
        branches(&routine.nodes, "", &mut out);
    }
    printable(&out)
}

fn branches(items: &[Item], margin: &str, out: &mut String) {
    for (index, item) in items.iter().enumerate() {
        let (twig, below) = if index + 1 == items.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        let reads =
            if item.reads.is_empty() { String::new() } else { format!("  ← {}", item.reads.join(", ")) };
        let _ = writeln!(out, "{margin}{twig}{}{reads}", item.lines().join("  · "));
        branches(&item.nodes, &format!("{margin}{below}"), out);
    }
}
