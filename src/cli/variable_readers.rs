//! Whether anything can read a variable: as an input, in the inventory, or through a host's `vars`.

use std::cell::OnceCell;
use std::collections::HashSet;

use indexmap::IndexSet;

use crate::expr::jinja::is_lookup;
use crate::expr::{Term, TermKind};
use crate::graph::{NodeKind, Program};
use crate::inventory::Inventory;
use crate::schema::Transfer;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Certain,
    /// Something reads variables by names that only the run will know.
    Possible,
    Never,
}

pub struct Readers<'a> {
    program: &'a Program,
    inventory: &'a Inventory,
    mentions: OnceCell<Mentions>,
}

/// What the playbook, its libraries and its templates say of `vars`.
#[derive(Default)]
struct Mentions {
    names: HashSet<String>,
    /// All words of the lines that use `vars` in any other way.
    words: HashSet<String>,
    is_open: bool,
}

impl<'a> Readers<'a> {
    pub fn new(program: &'a Program, inventory: &'a Inventory) -> Self {
        Self { program, inventory, mentions: OnceCell::new() }
    }

    pub fn reading(&self, name: &str) -> Reading {
        let is_declared = self.program.input_named(name).is_some() || name.starts_with("ansible_");
        if is_declared || self.inventory.knows_variable(name) {
            return Reading::Certain;
        }
        match self.mentions.get_or_init(|| Mentions::in_program(self.program)) {
            mentions if mentions.names.contains(name) || mentions.words.contains(name) => Reading::Certain,
            Mentions { is_open: true, .. } => Reading::Possible,
            _ => Reading::Never,
        }
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl Mentions {
    fn in_program(program: &Program) -> Self {
        let (mut mentions, routines) = (Self::default(), || program.routines.iter().chain([&program.main]));
        let constants = program.constants.iter().map(|constant| &constant.value.span);
        let inputs = program.inputs.iter().map(|input| &input.parameter.span);
        let spans = routines().map(|routine| &routine.span).chain(constants).chain(inputs);
        let texts: IndexSet<&str> = spans.map(|span| &*span.source.text).collect();
        texts.into_iter().for_each(|text| mentions.scan(text));
        for node in program.nodes() {
            if let NodeKind::Step(step) = &node.kind
                && step.module.transfer == Transfer::Render
            {
                let path = step.argument("src").and_then(|source| source.value.literal_text());
                match path.and_then(|path| step.caller_scope.directory.read_regular(path).ok()) {
                    Some(text) if !step.caller_scope.reads_any => mentions.scan(&text),
                    _ => mentions.is_open = true,
                }
            }
        }
        for term in routines().flat_map(crate::graph::Routine::terms) {
            term.walk(&mut |term| mentions.is_open |= renders_a_template(term));
        }
        mentions
    }

    fn scan(&mut self, text: &str) {
        let code = text.lines().filter(|line| !line.trim_start().starts_with('#') || line.contains("{{"));
        for (line, at) in code.flat_map(|line| line.match_indices("vars").map(move |(at, _)| (line, at))) {
            let (before, after) = (&line[..at], &line[at + "vars".len()..]);
            // The last is a module's parameter of that name.
            if before.ends_with(is_in_name) || after.starts_with(is_in_name) || after.starts_with('=') {
                continue;
            }
            let name = after
                .strip_prefix('.')
                .map(|rest| rest.split_at(rest.find(|it| !is_in_name(it)).unwrap_or(rest.len())));
            if let Some((name, _)) = name.filter(|(_, rest)| !rest.starts_with('(')) {
                self.names.insert(name.into());
            } else {
                self.is_open = true;
                self.words.extend(line.split(|it| !is_in_name(it)).map(String::from));
            }
        }
    }
}

fn renders_a_template(term: &Term) -> bool {
    let TermKind::Function(function, arguments, _) = &term.kind else { return false };
    let name = arguments.positional.first().and_then(Term::as_literal).and_then(|name| name.as_str());
    is_lookup(function) && name.is_none_or(|name| name.ends_with("template"))
}
