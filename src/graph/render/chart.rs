//! The graph as a flow chart: regions are boxes, solid arrows are order, and dashed ones carry values.

use std::fmt::Write;

use super::item::Item;
use super::outline::Outline;
use crate::diag::printable;

enum Mark<'a> {
    Open(&'a Item),
    Close,
    Node(&'a Item),
    Order(&'a str, &'a str),
    Value { from: &'a str, to: &'a str, name: &'a str },
    Call(&'a str, &'a str),
}

/// Arrows come last, because either language would draw a node where it is first mentioned.
fn marks(outline: &Outline) -> Vec<Mark<'_>> {
    let (mut shapes, mut arrows) = (Vec::new(), Vec::new());
    for routine in outline.routines() {
        draw(routine, &mut shapes, &mut arrows);
    }
    shapes.extend(arrows);
    shapes
}

/// Gives the nodes from which the next item follows.
fn draw<'a>(item: &'a Item, shapes: &mut Vec<Mark<'a>>, arrows: &mut Vec<Mark<'a>>) -> Vec<&'a str> {
    arrows.extend(item.waits_for.iter().map(|value| Mark::Value {
        from: &value.id,
        to: &item.id,
        name: &value.name,
    }));
    arrows.extend(item.calls.iter().map(|routine| Mark::Call(&item.id, routine)));
    let boxed = !item.nodes.is_empty() && item.kind != "branch";
    shapes.extend(boxed.then_some(Mark::Open(item)));
    shapes.push(Mark::Node(item));
    let mut ends = if item.kind == "if" && item.nodes.last().is_some_and(|arm| arm.label == "else") {
        vec![]
    } else {
        vec![item.id.as_str()]
    };
    for inner in &item.nodes {
        if inner.is_alternative() {
            arrows.push(Mark::Order(&item.id, &inner.id));
            ends.extend(draw(inner, shapes, arrows));
        } else {
            arrows.extend(ends.iter().map(|end| Mark::Order(end, &inner.id)));
            ends = draw(inner, shapes, arrows);
        }
    }
    shapes.extend(boxed.then_some(Mark::Close));
    ends
}

pub fn dot(outline: &Outline) -> String {
    let quote = |text: &str| printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    let mut out =
        String::from("digraph rollplay {\n  node [shape=box, fontname=\"monospace\", fontsize=10];\n");
    for mark in marks(outline) {
        let _ = match mark {
            Mark::Open(item) => {
                writeln!(out, "  subgraph cluster_{} {{\n  style=rounded; color=gray;", item.id)
            }
            Mark::Close => writeln!(out, "  }}"),
            Mark::Node(item) => {
                let label: Vec<String> = item.lines().iter().map(|line| quote(line)).collect();
                let style =
                    if item.nodes.is_empty() { "" } else { ", style=\"rounded,filled\", fillcolor=gray92" };
                writeln!(out, "  {} [label=\"{}\"{style}];", item.id, label.join("\\n"))
            }
            Mark::Order(from, to) => writeln!(out, "  {from} -> {to};"),
            Mark::Value { from, to, name } => {
                writeln!(
                    out,
                    "  {from} -> {to} [style=dashed, color=blue, constraint=false, xlabel=\"{}\"];",
                    quote(name)
                )
            }
            Mark::Call(from, to) => writeln!(out, "  {from} -> {to} [style=dotted];"),
        };
    }
    out + "}\n"
}

pub fn mermaid(outline: &Outline) -> String {
    let quote = |text: &str| -> String {
        let entity =
            |c: char| if "\"#&<>`|\\%$".contains(c) { format!("#{};", u32::from(c)) } else { c.to_string() };
        printable(text).chars().map(entity).collect()
    };
    let mut out = String::from("flowchart TD\n");
    for mark in marks(outline) {
        let _ = match mark {
            Mark::Open(item) => writeln!(out, "  subgraph box_{} [\" \"]", item.id),
            Mark::Close => writeln!(out, "  end"),
            Mark::Node(item) => {
                let label: Vec<String> = item.lines().iter().map(|line| quote(line)).collect();
                let (open, close) = if item.nodes.is_empty() { ("[", "]") } else { ("([", "])") };
                writeln!(out, "  {}{open}\"{}\"{close}", item.id, label.join("<br/>"))
            }
            Mark::Order(from, to) => writeln!(out, "  {from} --> {to}"),
            Mark::Value { from, to, name } => writeln!(out, "  {from} -. \"{}\" .-> {to}", quote(name)),
            Mark::Call(from, to) => writeln!(out, "  {from} -.-> {to}"),
        };
    }
    out
}
