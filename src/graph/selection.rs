//! Which nodes run under `--tags` and `--skip-tags`.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::{Block, Node, NodeId, NodeKind, Program};
use crate::expr::{Ref, Slot};
use crate::syntax::Keyword;

type Tags = BTreeSet<String>;

#[derive(Debug, Default, Clone)]
pub struct TagFilter {
    pub only: Vec<String>,
    pub skip: Vec<String>,
}

impl TagFilter {
    pub const SPECIAL: [&str; 5] = ["all", "always", "never", "tagged", "untagged"];

    /// Ansible's rules.
    fn selects(&self, tags: &Tags) -> bool {
        let (always, never) = (tags.contains("always"), tags.contains("never"));
        let wanted = |tag: &String| match tag.as_str() {
            "all" => !never,
            "tagged" => !tags.is_empty() && !never,
            "untagged" => tags.is_empty(),
            _ => tags.contains(tag),
        };
        let unwanted = |tag: &String| match tag.as_str() {
            "all" => !always,
            "tagged" => !tags.is_empty(),
            "untagged" => tags.is_empty(),
            _ => tags.contains(tag),
        };
        let chosen = always || if self.only.is_empty() { !never } else { self.only.iter().any(wanted) };
        chosen && !self.skip.iter().any(unwanted)
    }
}

/// The nodes of one routine that run, for one call of it: tags are inherited through calls.
#[derive(Debug, Default)]
pub struct Selection {
    left_out: HashSet<NodeId>,
    /// The blocks, by their `yield`'s offset, whose value nobody needs and which may lack what it reads.
    unneeded_yields: HashSet<usize>,
    calls: HashMap<NodeId, Rc<Selection>>,
    /// The slots that the nodes which run read.
    needed: HashSet<Slot>,
    runs_something: bool,
    /// Nothing reads the routine's value, so parts of it may be left out.
    value_is_unneeded: bool,
}

impl Selection {
    pub fn new(program: &Program, filter: &TagFilter) -> Rc<Self> {
        if filter.only.is_empty() && filter.skip.is_empty() && !Self::tags_in(program).contains("never") {
            return Rc::default();
        }
        Selector { program, filter, done: HashMap::new() }.routine(
            &program.main.body,
            &Tags::new(),
            Demand::default(),
        )
    }

    pub fn tags_in(program: &Program) -> Tags {
        let nodes =
            program.routines.iter().chain([&program.main]).flat_map(|routine| routine.body.descendants());
        nodes.flat_map(own_tags).cloned().collect()
    }

    pub fn gives_value(&self) -> bool {
        !self.value_is_unneeded
    }

    pub fn runs(&self, node: &Node) -> bool {
        !self.left_out.contains(&node.id)
    }

    pub fn yields(&self, block: &Block) -> bool {
        block.value.as_ref().is_some_and(|value| !self.unneeded_yields.contains(&value.span.start))
    }

    /// For the body of the routine that the node calls.
    pub fn inside(self: &Rc<Self>, call: &Node) -> Rc<Self> {
        Rc::clone(self.calls.get(&call.id).unwrap_or(self))
    }
}

fn own_tags(node: &Node) -> impl Iterator<Item = &String> {
    let of_play = if let NodeKind::Play(play) = &node.kind { play.settings.tags.as_slice() } else { &[] };
    node.modifiers.tags.iter().chain(of_play)
}

#[derive(Default, Clone, Copy, PartialEq, Eq, Hash)]
struct Demand {
    /// Something that runs reads the value.
    value: bool,
    /// A handler, or what a step requires, runs whole, whatever its tags.
    everything: bool,
}

struct Selector<'a> {
    program: &'a Program,
    filter: &'a TagFilter,
    done: HashMap<(usize, Tags, Demand), Rc<Selection>>,
}

impl Selector<'_> {
    fn routine(&mut self, body: &Block, tags: &Tags, demand: Demand) -> Rc<Selection> {
        let mut selection = Selection { value_is_unneeded: !demand.value, ..Selection::default() };
        selection.runs_something = self.block(body, tags, demand, &mut selection);
        Rc::new(selection)
    }

    /// Backwards, so that a node is judged after all that might read it. Tells whether anything runs.
    fn block(&mut self, block: &Block, tags: &Tags, demand: Demand, into: &mut Selection) -> bool {
        match &block.value {
            Some(value) if demand.value => need(&value.reads(), into),
            Some(value) => _ = into.unneeded_yields.insert(value.span.start),
            None => {}
        }
        // Without a `yield`, the block's value sums up all of its steps.
        let all_needed = demand.value && block.value.is_none();
        let mut runs = false;
        for node in block.nodes.iter().rev() {
            let value = all_needed || node.modifiers.result.is_some() && self.wanted(node, tags, demand);
            let value = value || node.binds.is_some_and(|slot| into.needed.contains(&slot));
            runs |= self.node(node, tags, Demand { value, ..demand }, into);
        }
        runs
    }

    fn wanted(&self, node: &Node, inherited: &Tags, demand: Demand) -> bool {
        demand.everything || self.filter.selects(&inherited.iter().chain(own_tags(node)).cloned().collect())
    }

    fn node(&mut self, node: &Node, inherited: &Tags, demand: Demand, into: &mut Selection) -> bool {
        let wanted = self.wanted(node, inherited, demand);
        let is_dynamic = node.modifiers.has(Keyword::Dynamic);
        let tags: Tags = inherited.iter().chain(own_tags(node).filter(|_| !is_dynamic)).cloned().collect();
        let runs = match &node.kind {
            _ if is_dynamic && !wanted => false,
            NodeKind::Flush if wanted && node.modifiers.ansible.is_some() => true,
            // They follow the rest: they run where anything does.
            NodeKind::Barrier | NodeKind::Flush => return false,
            NodeKind::Step(step) => {
                wanted || demand.value && (step.only_reads() || node.modifiers.has(Keyword::Readonly))
            }
            NodeKind::Set(..) | NodeKind::Constant(_) => wanted,
            // One that binds nothing calls a `fn` for its assertions.
            NodeKind::Let(_) => demand.value || wanted && node.binds.is_none(),
            NodeKind::Call(call) => {
                let key = (call.routine, tags.clone(), demand);
                let callee = self.done.get(&key).cloned();
                let callee = callee.unwrap_or_else(|| {
                    self.routine(&self.program.routines[call.routine].body, &key.1, demand)
                });
                self.done.insert(key, Rc::clone(&callee));
                let runs = callee.runs_something || demand.value;
                into.calls.insert(node.id, callee);
                runs
            }
            kind => {
                if let NodeKind::Play(play) = kind {
                    self.handlers(play, &tags, into);
                }
                let blocks = node.blocks().into_iter().rev();
                blocks.fold(demand.value, |runs, block| self.block(block, &tags, demand, into) | runs)
            }
        };
        if runs {
            need(node.reads(), into);
            for required in &node.modifiers.requires {
                self.node(required, &tags, Demand { value: false, everything: true }, into);
            }
        } else {
            into.left_out.insert(node.id);
        }
        runs
    }

    fn handlers(&mut self, play: &super::Play, tags: &Tags, into: &mut Selection) {
        for handler in &play.handlers {
            self.node(&handler.node, tags, Demand { value: false, everything: true }, into);
        }
    }
}

fn need(reads: &[Ref], into: &mut Selection) {
    into.needed
        .extend(reads.iter().filter_map(|name| if let Ref::Slot(slot) = name { Some(slot) } else { None }));
}
