//! Which names are visible, and what they stand for.

use std::sync::Arc;

use indexmap::IndexSet;

use super::Lowering;
use super::frame::Place;
use crate::diag::{Diagnostic, Span, did_you_mean};
use crate::expr::{Builtin, CallerScope, Names, Ref, Slot, jinja};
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

impl Lowering<'_> {
    pub(super) fn lookup(&self, name: &str) -> Option<Ref> {
        let here = self.here();
        (self.frame.find(name).map(|(slot, _)| Ref::Slot(*slot)))
            .or_else(|| here.constants.get(name).map(|(id, _)| Ref::Constant(*id)))
            .or_else(|| here.inputs.get(name).map(|(id, _)| Ref::Input(*id)))
            .or_else(|| Builtin::named(name).filter(|builtin| self.sees(*builtin)).map(Ref::Builtin))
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
        let globals = [&here.constants, &here.inputs]
            .into_iter()
            .flat_map(move |names| names[names.len().saturating_sub(most)..].keys());
        let bound = self.frame.latest(most).chain(globals);
        bound.map(String::as_str).chain(Builtin::ALL.map(Builtin::name))
    }

    /// How many names to search for a suggestion. With errors all over a file, searching all would be quadratic.
    pub(super) fn suggestion_range(&self) -> usize {
        if self.errors.len() < NEARBY { usize::MAX } else { NEARBY }
    }

    /// The built-in names, and the file's inputs and constants so far.
    pub(super) fn global_names(&self) -> Names {
        let here = self.here();
        let builtins = Builtin::ALL.into_iter().map(|builtin| (builtin.name(), Ref::Builtin(builtin)));
        let inputs = here.inputs.iter().map(|(name, (id, _))| (name.as_str(), Ref::Input(*id)));
        let constants = here.constants.iter().map(|(name, (id, _))| (name.as_str(), Ref::Constant(*id)));
        inputs.chain(constants).chain(builtins).collect()
    }

    pub(super) fn directory_only(&self) -> Arc<CallerScope> {
        let is_ansible = self.uses_ansible();
        CallerScope { is_ansible, ..CallerScope::of(self.unit().directory.clone()) }.into()
    }

    pub(super) fn with_inventory(&self) -> Arc<CallerScope> {
        let names = Names::from_iter([(Builtin::Inventory.name(), Ref::Builtin(Builtin::Inventory))]);
        Arc::new(CallerScope { names, ..CallerScope::of(self.unit().directory.clone()) })
    }

    /// For a call that renders `template`, or that may read any name if that is not a literal.
    pub(super) fn caller_scope(&self, template: Option<&str>) -> Arc<CallerScope> {
        if self.uses_ansible() {
            return self.directory_only();
        }
        let directory = self.unit().directory.clone();
        let text = template.and_then(|path| directory.read_regular(path).ok());
        let Some(mentioned) = text.and_then(|text| jinja::mentioned_names(&text)) else {
            return Arc::new(CallerScope {
                directory,
                names: self.frame.names.clone(),
                reads: vec![],
                reads_any: true,
                is_ansible: false,
            });
        };
        // The names that it does not mention serve only to suggest one.
        let names: IndexSet<&str> =
            self.visible(NEARBY).chain(mentioned.iter().map(String::as_str)).collect();
        let names = names.into_iter().filter_map(|name| Some((name, self.lookup(name)?))).collect();
        let reads = mentioned.iter().filter_map(|name| self.lookup(name)).collect();
        Arc::new(CallerScope { directory, names, reads, reads_any: false, is_ansible: false })
    }

    pub(super) fn unknown_name(&mut self, name: &str, span: &Span) {
        let here = self.here();
        let fixed = if here.libraries.contains_key(name) {
            Some(format!("`{name}` is a library; name something in it, as in `{name}.…`"))
        } else if here.step_results.contains(name) && self.frame.place == Place::Function {
            Some("a `fn` sees only its parameters, inputs and constants; pass this as an argument".into())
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
                .has_had(name)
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
