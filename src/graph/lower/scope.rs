//! Which names are visible, and what they stand for.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;

use super::Lowering;
use crate::diag::{Diagnostic, Span, did_you_mean};
use crate::expr::{Builtin, Ref, Slot, Surroundings};
use crate::syntax::{Name, ansible_form};

const NEARBY: usize = 100;

/// Ansible's names for what rollplay keeps elsewhere.
const ANSIBLE_NAMES: [(&str, &str); 7] = [
    ("inventory_hostname", "host.name"),
    ("group_names", "host.groups"),
    ("hostvars", "inventory[name].vars"),
    ("ansible_facts", "host.facts"),
    ("ansible_host", "host.address"),
    ("ansible_check_mode", "run.dry"),
    ("item", "for item in … { }"),
];

/// The routine being lowered.
#[derive(Default)]
pub(super) struct Frame {
    pub place: Place,
    pub slots: Vec<String>,
    /// The visible slots in the order of their binding, so that a scope ends by truncation.
    bound: Vec<Slot>,
    /// A stack for each name, because `result`, `error` and `loop` may hide an outer one.
    by_name: HashMap<String, Vec<(Slot, Span)>>,
}

#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    #[default]
    File,
    Flow,
    Play,
    Task,
}

impl Frame {
    pub fn new(place: Place) -> Self {
        Self { place, ..Self::default() }
    }

    pub fn allocate(&mut self, name: &str) -> Slot {
        self.slots.push(name.to_owned());
        self.slots.len() - 1
    }

    /// Makes the slot visible, even over another of its name.
    pub fn expose(&mut self, slot: Slot, span: &Span) {
        self.by_name.entry(self.slots[slot].clone()).or_default().push((slot, span.clone()));
        self.bound.push(slot);
    }

    pub fn scope_start(&self) -> usize {
        self.bound.len()
    }

    pub fn end_scope(&mut self, start: usize) {
        for slot in self.bound.drain(start..) {
            self.by_name.get_mut(&self.slots[slot]).and_then(Vec::pop);
        }
    }

    /// Lets a second name stand for the slot until `remove_alias`.
    pub fn alias(&mut self, name: &str, slot: Slot, span: &Span) {
        self.by_name.entry(name.to_owned()).or_default().push((slot, span.clone()));
    }

    pub fn remove_alias(&mut self, name: &str) {
        self.by_name.get_mut(name).and_then(Vec::pop);
    }

    fn find(&self, name: &str) -> Option<&(Slot, Span)> {
        self.by_name.get(name)?.last()
    }
}

impl Lowering<'_> {
    pub(super) fn lookup(&self, name: &str) -> Option<Ref> {
        let here = self.here();
        (self.frame.find(name).map(|(slot, _)| Ref::Slot(*slot)))
            .or_else(|| here.constants.get(name).map(|(id, _)| Ref::Constant(*id)))
            .or_else(|| here.inputs.get(name).map(|(id, _)| Ref::Input(*id)))
            .or_else(|| Builtin::named(name).map(Ref::Builtin))
    }

    pub(super) fn bind(&mut self, name: &Name) -> Slot {
        let slot = self.frame.allocate(&name.text);
        self.publish(name, slot);
        slot
    }

    pub(super) fn publish(&mut self, name: &Name, slot: Slot) {
        self.require_unbound(name);
        self.frame.expose(slot, &name.span);
    }

    pub(super) fn require_unbound(&mut self, name: &Name) {
        let (here, text) = (self.here(), name.text.as_str());
        // A task may reuse the name of a constant that stands below it.
        let constant = here.constants.get(text).filter(|(_, span)| span.start < name.span.start);
        let earlier =
            self.frame.find(text).or(constant).or(here.inputs.get(text)).or(here.libraries.get(text));
        let error = match earlier {
            Some((_, span)) => Diagnostic::error("name-bound-twice", format!("`{text}` is already bound"))
                .note(span, "first bound")
                .help("a name keeps its value; choose another"),
            None if Builtin::named(text).is_some() => {
                Diagnostic::error("name-bound-twice", format!("`{text}` is built in"))
                    .help("choose another name")
            }
            None => return,
        };
        self.errors.push(error.at(&name.span));
    }

    /// At most `most` of the slots, of the constants and of the inputs: those bound last.
    fn visible(&self, most: usize) -> impl Iterator<Item = &str> {
        let here = self.here();
        let locals = self.frame.bound.iter().skip(self.frame.bound.len().saturating_sub(most));
        let globals = [&here.constants, &here.inputs]
            .into_iter()
            .flat_map(move |names| names[names.len().saturating_sub(most)..].keys());
        let bound = locals.map(|slot| &self.frame.slots[*slot]).chain(globals);
        bound.map(String::as_str).chain(Builtin::ALL.map(Builtin::name))
    }

    /// How many names to search for a suggestion. With errors all over a file, searching all would be quadratic.
    pub(super) fn suggestion_range(&self) -> usize {
        if self.errors.len() < NEARBY { usize::MAX } else { NEARBY }
    }

    /// For a call that reads local files but no names.
    pub(super) fn folder_only(&self) -> Arc<Surroundings> {
        self.seeing(&[])
    }

    pub(super) fn with_inventory(&self) -> Arc<Surroundings> {
        self.seeing(&[Builtin::Inventory])
    }

    fn seeing(&self, builtins: &[Builtin]) -> Arc<Surroundings> {
        Arc::new(Surroundings {
            folder: self.unit().folder.clone(),
            names: builtins.iter().map(|builtin| (builtin.name().into(), Ref::Builtin(*builtin))).collect(),
            reads: vec![],
            reads_any: false,
        })
    }

    /// For a call that renders `template`, or that may read any name if that is not a literal.
    pub(super) fn surroundings(&self, template: Option<&str>) -> Arc<Surroundings> {
        let folder = self.unit().folder.clone();
        let text = template.and_then(|path| String::from_utf8(folder.read(path).ok()?).ok());
        let mentioned = text.and_then(|text| crate::expr::jinja::mentioned_names(&text));
        // The names that it does not mention serve only to suggest one.
        let nearby = self.visible(if mentioned.is_some() { NEARBY } else { usize::MAX });
        let names: IndexSet<&str> = nearby.chain(mentioned.iter().flatten().map(String::as_str)).collect();
        let names: Vec<_> =
            names.into_iter().filter_map(|name| Some((name.to_owned(), self.lookup(name)?))).collect();
        let may_read = |(name, target): &&(String, Ref)| match &mentioned {
            Some(mentioned) => mentioned.contains(name),
            None => matches!(target, Ref::Slot(_)),
        };
        let reads = names.iter().filter(may_read).map(|(_, target)| *target).collect();
        Arc::new(Surroundings { folder, names, reads, reads_any: mentioned.is_none() })
    }

    pub(super) fn unknown_name(&mut self, name: &str, span: &Span) {
        let here = self.here();
        let fixed = if here.libraries.contains_key(name) {
            Some(format!("`{name}` is a library; name something in it, as in `{name}.…`"))
        } else if here.step_results.contains(name)
            && matches!(self.frame.place, Place::Task | Place::Flow | Place::Play)
        {
            Some(
                "a task or flow sees only its parameters, inputs and constants; pass this as an argument"
                    .into(),
            )
        } else {
            match name {
                "result" => {
                    Some("`result` is visible only in `until`, `changed_when` and `failed_when`".into())
                }
                "error" => Some("`error` is visible only in `rescue`".into()),
                "yes" | "no" => Some("write `true` or `false`".into()),
                "null" => Some("write `none`".into()),
                // Ansible's plainer keywords, such as `roles`, are as likely to be meant as variables.
                _ => in_ansible(name).or_else(|| ansible_form(name).filter(|_| name.contains('_'))),
            }
        };
        let out_of_scope = || {
            self.frame
                .by_name
                .contains_key(name)
                .then(|| "it was bound in a block that has ended; `yield` it from there".into())
        };
        let help = fixed
            .or_else(out_of_scope)
            .or_else(|| did_you_mean(name, self.visible(self.suggestion_range())))
            .unwrap_or_else(|| {
                format!("for text, write \"{name}\"; for a variable from outside, declare `input {name}: …`")
            });
        self.error_with("unknown-name", format!("unknown name `{name}`"), span, Some(help));
    }
}

/// What to write for a name that Ansible provides.
pub fn in_ansible(name: &str) -> Option<String> {
    let ours =
        ANSIBLE_NAMES.iter().find(|(theirs, _)| *theirs == name).map(|(_, ours)| format!("write `{ours}`"));
    ours.or_else(|| {
        name.strip_prefix("ansible_").map(|rest| format!("read `host.facts.{rest}` or `host.vars.{name}`"))
    })
}
