//! The graph reduced to what every rendering shows. It is also the JSON form.

use std::collections::HashMap;

use indexmap::IndexSet;
use serde::Serialize;

use super::item::{Dependency, Item};
use crate::diag::Span;
use crate::expr::{Ref, Slot};
use crate::graph::{Block, Node, NodeKind, Program, Routine, RoutineKind};
use crate::syntax::Keyword;

const LONGEST_LABEL: usize = 72;

#[derive(Serialize)]
pub struct Outline {
    doc: String,
    inputs: Vec<Input>,
    main: Item,
    /// The tasks and flows that the playbook can reach.
    routines: Vec<Item>,
}

#[derive(Serialize)]
struct Input {
    name: String,
    r#type: String,
    required: bool,
    doc: String,
}

impl Outline {
    pub fn of(program: &Program) -> Self {
        let mut reached = IndexSet::new();
        let main = Builder::routine(program, &program.main, "main".into(), &mut reached);
        let mut routines = Vec::new();
        while let Some(&next) = reached.get_index(routines.len()) {
            routines.push(Builder::routine(
                program,
                &program.routines[next],
                format!("r{next}"),
                &mut reached,
            ));
        }
        let inputs = program.inputs.iter().map(|input| Input {
            name: input.parameter.name.clone(),
            r#type: input.parameter.kind.to_string(),
            required: input.parameter.default.is_none(),
            doc: input.doc.clone(),
        });
        Self { doc: program.doc.clone(), inputs: inputs.collect(), main, routines }
    }

    pub fn routines(&self) -> impl Iterator<Item = &Item> {
        std::iter::once(&self.main).chain(&self.routines)
    }
}

struct Builder<'a> {
    program: &'a Program,
    routine: &'a Routine,
    reached: &'a mut IndexSet<usize>,
    binders: HashMap<Slot, String>,
    secret: bool,
}

impl<'a> Builder<'a> {
    fn routine(
        program: &'a Program,
        routine: &'a Routine,
        id: String,
        reached: &'a mut IndexSet<usize>,
    ) -> Item {
        let parameters: Vec<&str> =
            routine.parameters.iter().map(|parameter| parameter.name.as_str()).collect();
        let signature = format!("{}({})", routine.name, parameters.join(", "));
        let kind = routine.kind.word();
        let label = if routine.kind == RoutineKind::File {
            routine.name.clone()
        } else {
            format!("{kind} {signature}")
        };
        let nodes = Self { program, routine, reached, binders: HashMap::new(), secret: false }
            .block(&routine.body, &id);
        Item { doc: routine.doc.clone(), ..Item::new(id, kind, label, &routine.span, nodes) }
    }

    fn block(&mut self, block: &Block, owner: &str) -> Vec<Item> {
        let mut items: Vec<Item> = block.nodes.iter().map(|node| self.node(node)).collect();
        if let Some(value) = &block.value {
            let item = Item::new(
                format!("{owner}y"),
                "yield",
                format!("yield {}", self.quote(&value.span)),
                &value.span,
                vec![],
            );
            items.push(self.reading(item, &value.reads()));
        }
        items
    }

    fn part(&mut self, id: String, kind: &'static str, label: String, node: &Node, block: &Block) -> Item {
        let nodes = self.block(block, &id);
        Item::new(id, kind, label, &node.span, nodes)
    }

    fn node(&mut self, node: &Node) -> Item {
        let outer = self.secret;
        self.secret |= node.modifiers.has(Keyword::Secret);
        let mut item = self.bare(node, &format!("n{}", node.id));
        let settings =
            if let NodeKind::Play(play) = &node.kind { play.settings.written.as_slice() } else { &[] };
        let required: Vec<Item> =
            node.modifiers.requires.iter().map(|required| self.node(required)).collect();
        item.nodes.splice(
            0..0,
            required.into_iter().map(|inner| Item { label: format!("require {}", inner.label), ..inner }),
        );
        item.modifiers = (settings.iter().chain(&node.modifiers.written))
            .filter(|(keyword, _)| *keyword != Keyword::Require)
            .map(|(keyword, span)| if self.secret { keyword.word().into() } else { self.quote(span) })
            .collect();
        self.secret = outer;
        if let Some(slot) = node.binds {
            item.binds = Some(self.routine.slots[slot].clone());
            self.binders.insert(slot, item.id.clone());
        }
        match &node.kind {
            NodeKind::Constant(constant) => {
                let constant = &self.program.constants[*constant];
                self.reading(Item { binds: Some(constant.name.clone()), ..item }, &constant.value.reads())
            }
            _ => self.reading(item, node.reads()),
        }
    }

    fn bare(&mut self, node: &Node, id: &str) -> Item {
        let written = self.quote(&node.span);
        let item = |kind, label, nodes| Item::new(id.into(), kind, label, &node.span, nodes);
        let called = |name: &str| if self.secret { format!("{name}(…)") } else { written.clone() };
        match &node.kind {
            NodeKind::Step(step) => {
                Item { module: Some(step.module.name), ..item("step", called(step.module.name), vec![]) }
            }
            NodeKind::Call(call) => {
                self.reached.insert(call.routine);
                Item { calls: Some(format!("r{}", call.routine)), ..item("call", called(&call.name), vec![]) }
            }
            NodeKind::Let(_) | NodeKind::Constant(_) => item("let", written, vec![]),
            NodeKind::Set(name, value) => {
                item("set", format!("set {name} = {}", self.quote(&value.span)), vec![])
            }
            NodeKind::Barrier | NodeKind::Flush => item("sync", written, vec![]),
            NodeKind::If { arms, otherwise } => {
                let conditions =
                    arms.iter().map(|(condition, _)| format!("when {}", self.quote(&condition.span)));
                let labels: Vec<String> =
                    conditions.chain(otherwise.as_ref().map(|_| "else".into())).collect();
                let arms = labels.into_iter().zip(node.blocks()).enumerate();
                let arms = arms.map(|(arm, (label, block))| {
                    self.part(format!("{id}b{arm}"), "branch", label, node, block)
                });
                item("if", "if".into(), arms.collect())
            }
            NodeKind::For { names, items, body, .. } => {
                let names: Vec<&str> = names.iter().map(|(name, _)| name.as_str()).collect();
                item(
                    "for",
                    format!("for {} in {}", names.join(", "), self.quote(&items.span)),
                    self.block(body, id),
                )
            }
            NodeKind::Do { body, rescue, always, .. } => {
                let mut nodes = self.block(body, id);
                for (kind, block) in [("rescue", rescue), ("always", always)] {
                    nodes.extend(
                        block
                            .as_ref()
                            .map(|block| self.part(format!("{id}{kind}"), kind, kind.into(), node, block)),
                    );
                }
                item("do", "do".into(), nodes)
            }
            NodeKind::Play(play) => {
                let mut nodes = self.block(&play.body, id);
                for handler in &play.handlers {
                    let label = format!("handler {}", self.quote(&handler.node.span));
                    nodes.push(Item { kind: "handler", label, ..self.node(&handler.node) });
                }
                item("play", format!("play {}", self.quote(&play.label.span)), nodes)
            }
        }
    }

    fn reading(&self, mut item: Item, reads: &[Ref]) -> Item {
        for name in reads.iter().collect::<IndexSet<_>>() {
            let text = self.program.name_of(*name, self.routine).to_owned();
            if let Ref::Slot(slot) = name {
                item.waits_for.extend(
                    self.binders.get(slot).map(|id| Dependency { id: id.clone(), name: text.clone() }),
                );
            }
            item.reads.push(text);
        }
        item
    }

    /// Source text on one line.
    fn quote(&self, span: &Span) -> String {
        if self.secret {
            return "…".into();
        }
        let words = span.text().split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
        let line: Vec<char> = words.skip(1).take(LONGEST_LABEL + 1).collect();
        if line.len() > LONGEST_LABEL {
            line[..LONGEST_LABEL - 1].iter().chain(&['…']).collect()
        } else {
            line.iter().collect()
        }
    }
}
