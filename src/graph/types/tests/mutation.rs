//! Misspells the shipped playbooks one word at a time, and counts what `check` notices.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::diag::{Source, Span};
use crate::expr::{Directory, Term, TermKind};
use crate::graph::{Block, Node, NodeKind, Program, Unit, analyse, examine};
use crate::syntax;

const FIELD: &str = "field";
const GUARDED: &str = "field under a guard";

/// By kind: the file, and the offset at which the word ends.
#[derive(Default)]
struct Words(BTreeMap<&'static str, BTreeSet<(String, usize)>>);

impl Words {
    fn add(&mut self, kind: &'static str, span: &Span, end: usize) {
        self.0.entry(kind).or_default().insert((span.source.name.clone(), end));
    }

    fn program(&mut self, program: &Program) {
        program.routines.iter().chain([&program.main]).for_each(|routine| self.block(&routine.body));
        program.constants.iter().for_each(|constant| self.term(&constant.value));
    }

    fn block(&mut self, block: &Block) {
        block.nodes.iter().for_each(|node| self.node(node));
        block.value.iter().for_each(|term| self.term(term));
    }

    fn node(&mut self, node: &Node) {
        node.terms().into_iter().for_each(|term| self.term(term));
        node.blocks().into_iter().for_each(|block| self.block(block));
        let arguments: Vec<&Span> = match &node.kind {
            NodeKind::Step(step) => step.arguments.iter().map(|argument| &argument.span).collect(),
            NodeKind::Call(call) => call.arguments.iter().flatten().map(|term| &term.span).collect(),
            _ => vec![],
        };
        for span in arguments.into_iter().filter(|span| span.source.text[..span.start].ends_with('=')) {
            self.add("parameter", span, span.start - 1);
        }
    }

    fn term(&mut self, whole: &Term) {
        let mut guards: Vec<&Span> = Vec::new();
        whole.walk(&mut |term| match &term.kind {
            TermKind::Read(_) if !term.span.text().ends_with(')') => {
                self.add("name", &term.span, term.span.end);
            }
            // Only an inventory shows which groups there are.
            TermKind::Member(subject, _) if subject.span.text() == "groups" => {}
            TermKind::Member(_, key)
                if key.as_literal().is_some_and(|name| name.as_str() == Some(key.span.text())) =>
            {
                let is_guarded =
                    guards.iter().any(|guard| guard.start <= key.span.start && key.span.end <= guard.end);
                self.add(if is_guarded { GUARDED } else { FIELD }, &key.span, key.span.end);
            }
            TermKind::Filter(name, arguments) | TermKind::Test(name, arguments) => {
                if ["default", "defined", "undefined"].contains(&name.as_str()) {
                    guards.push(&arguments.positional[0].span);
                }
                let option = |wanted: &str| {
                    arguments.named.iter().find(|(name, _)| name == wanted).map(|(_, term)| term)
                };
                let path =
                    arguments.positional.get(1).filter(|_| name.ends_with("ectattr")).or(option("attribute"));
                if let Some(path) = path.filter(|path| path.as_literal().is_some()) {
                    let is_guarded = option("default").is_some() || term.span.text().ends_with("defined\")");
                    self.add(if is_guarded { GUARDED } else { FIELD }, &path.span, path.span.end - 1);
                }
            }
            _ => {}
        });
    }
}

/// Doubles the word's last letter. `None` if the playbook does not use that file.
fn is_caught(units: &mut [Unit], file: &str, end: usize) -> Option<bool> {
    let index = units.iter().position(|unit| unit.source.name == file)?;
    let text = &units[index].source.text;
    let mutant = Source::new(file, &format!("{}{}", &text[..end], &text[end - 1..]));
    let original = std::mem::replace(&mut units[index].file, syntax::parse(&mutant).unwrap());
    let (_, errors) = examine(units);
    units[index].file = original;
    Some(!errors.is_empty())
}

#[test]
#[ignore = "a measurement that takes minutes; docs/check.md has the command"]
fn share_of_misspellings_caught() {
    let (mut words, mut playbooks) = (Words::default(), Vec::new());
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("playbooks");
    for path in directory.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect::<BTreeSet<_>>() {
        if path.extension().is_some_and(|ending| ending == "play") {
            let analysis = analyse(&Source::read(&path).unwrap(), Directory::Disk(directory.clone()));
            assert!(analysis.errors.is_empty(), "{:?}", analysis.errors);
            words.program(&analysis.program.unwrap());
            playbooks.push(analysis.units);
        }
    }
    for (kind, all) in &words.0 {
        let stride = if *kind == FIELD { 3 } else { all.len().div_ceil(30) };
        let (mut tried, mut caught) = (0, 0);
        for (file, end) in all.iter().step_by(stride) {
            tried += 1;
            if playbooks.iter_mut().any(|units| is_caught(units, file, *end) == Some(true)) {
                caught += 1;
            } else if let Some(unit) = playbooks.iter().flatten().find(|unit| unit.source.name == *file) {
                let span = unit.source.span(*end..*end);
                println!("missed {kind} at {span}: {}", &span.line_text()[..span.column() - 1].trim());
            }
        }
        println!("{kind}: caught {caught} of {tried}, sampled from {}", all.len());
        assert!(*kind == GUARDED || caught * 10 >= tried * 7);
    }
}
