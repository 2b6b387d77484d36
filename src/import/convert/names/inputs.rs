//! A default or a play's variable that means the same wherever it is read becomes an input.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::bindings::{Binding, Meaning, Reach};
use super::{FrameKind, Home, Level};
use crate::expr::Builtin;
use crate::import::convert::Converter;
use crate::import::jinja::{Expression, Holds};
use crate::import::output::{Behind, Input, MAIN, is_identifier};
use crate::import::project::{Definition, yaml};
use crate::value::yaml::Kind;

/// In bytes. A longer definition is not written out at each read for the sake of one name in it.
const LONGEST_REPEATED: usize = 2000;

pub(super) fn given_locally(name: &str) -> String {
    format!("it reads `{name}`, which a task, a loop or a caller gives")
}

impl Converter<'_> {
    /// `None` if the name cannot be an input.
    pub(super) fn input(&mut self, name: &str, binding: &Binding, reach: &Reach) -> Option<Expression> {
        self.declare_if_possible(name, binding, reach).then(|| self.read_input(name))
    }

    fn declare_if_possible(&mut self, name: &str, binding: &Binding, reach: &Reach) -> bool {
        let Meaning::Lazy(definition) = &binding.meaning else { return false };
        if binding.level.is_local() || self.lessons.contextual.contains_key(name) {
            return false;
        }
        let outranks_inventory = binding.level > Level::Default;
        let obstacle = match &reach.local {
            Some(local) => Some(given_locally(local)),
            None if !is_identifier(name) || Builtin::named(name).is_some() => {
                Some("no input can have its name".into())
            }
            None if outranks_inventory && self.project.inventory_names.contains(name) => {
                Some("it outranks the inventory".into())
            }
            None if outranks_inventory && definition.is_unsteady => {
                Some("it is worked out at each read".into())
            }
            None => self.disagreement(definition, reach),
        };
        if let Some(reason) = obstacle {
            self.lessons.rule_out_input(name, reason);
            return false;
        }
        if !self.output.inputs.contains_key(name) {
            self.declare_input(binding, definition, reach.behind.clone());
        }
        true
    }

    /// Why the default that was declared at an earlier read does not hold here.
    fn disagreement(&mut self, definition: &Definition, reach: &Reach) -> Option<String> {
        let name = &definition.name;
        let input = self.output.inputs.get_mut(name)?;
        if input.behind.get(name) != Some(&Some(definition.digest)) {
            return Some("it has another definition elsewhere".into());
        }
        let is_new = |other: &String| !input.behind.contains_key(other);
        let (new, old): (Vec<_>, Vec<_>) = reach.behind.iter().partition(|(other, _)| is_new(other));
        let changed = old.into_iter().find(|(other, digest)| input.behind.get(*other) != Some(digest));
        let changed =
            changed.or(new.iter().copied().find(|(other, _)| self.lessons.contextual.contains_key(*other)));
        input.behind.extend(new.iter().map(|(other, digest)| ((*other).clone(), **digest)));
        if let Some((other, _)) = changed {
            if yaml::lines(&definition.value, &definition.value).len() <= LONGEST_REPEATED {
                return Some(format!("it reads `{other}`, which is not defined alike everywhere"));
            }
            let how = format!("`{other}` is not defined alike everywhere, and this sees one definition");
            self.summary.differs(&definition.value.span, &how);
            input.differences.insert(how);
        }
        // The default reads these as `host.vars`, which finds them if they are inputs.
        for (other, _) in new {
            self.declare_for_others(other);
        }
        None
    }

    fn declare_for_others(&mut self, name: &str) {
        if let Some(binding) = self.variables.winner(name) {
            let reach = self.variables.reach(name);
            self.declare_if_possible(name, &binding, &reach);
        }
    }

    pub fn read_input(&mut self, name: &str) -> Expression {
        self.output.libraries[self.variables.library()].reads.insert(name.to_owned());
        Expression::name(
            name,
            self.output.inputs.get(name).map(|input| input.holds.clone()).unwrap_or_default(),
        )
    }

    fn declare_input(&mut self, binding: &Binding, definition: &Rc<Definition>, behind: Behind) {
        let Definition { name, value: node, .. } = &**definition;
        let home = if let Home::Library(library) = binding.home { library } else { MAIN };
        self.variables.enter(FrameKind::Default(name.clone()), home);
        let value = self.expand(binding, definition);
        self.variables.leave();
        let mut comments = definition.comments.clone();
        let causes = [
            (definition.is_unsteady, "worked out once for each host, not at each read"),
            (binding.level > Level::Default, "the inventory can override it"),
        ];
        let mut differences = BTreeSet::new();
        for (_, how) in causes.into_iter().filter(|(does, _)| *does) {
            self.summary.differs(&node.span, how);
            differences.insert(how.to_owned());
        }
        let (default, holds) = match value {
            Ok(value) => (value.to_string(), value.holds),
            Err(error) => {
                comments.push(definition.quoted());
                (self.mark(node, &error), Holds::Unknown)
            }
        };
        let is_assigned = self.lessons.structure.assigned.contains(name);
        let kind = match (&holds, &node.kind) {
            _ if is_assigned => "any",
            (Holds::Bool, _) => "bool",
            (_, Kind::List(_)) => "list",
            (_, Kind::Map(entries)) if !entries.is_empty() => "map",
            (_, Kind::Scalar(scalar)) if scalar.value.is_integer() => "int",
            (Holds::Word | Holds::Line, _) if !yaml::is_templated(node) => "string",
            _ => "any",
        };
        let holds = if is_assigned && !holds.is_text() { Holds::Unknown } else { holds };
        let (default, definition) = (Some(default), Some(Rc::clone(definition)));
        self.output.inputs.insert(
            name.clone(),
            Input { kind, default, holds, differences, behind, home, comments, definition },
        );
    }

    /// Declares those that nothing reads, since the inventory's own values may.
    pub fn keep_unread(&mut self, definitions: &[Rc<Definition>]) {
        for Definition { name, .. } in definitions.iter().map(Rc::as_ref) {
            if !self.is_first_walk
                && !self.lessons.structure.read.contains(name)
                && !self.output.inputs.contains_key(name)
            {
                self.declare_for_others(name);
            }
        }
    }

    /// An input that no variable of the playbook stands behind.
    pub fn own_input(
        &mut self,
        name: &str,
        kind: &'static str,
        default: Option<String>,
        comments: Vec<String>,
    ) -> Expression {
        let input = Input {
            kind,
            default,
            holds: Holds::Text,
            behind: Behind::new(),
            home: MAIN,
            comments,
            differences: BTreeSet::new(),
            definition: None,
        };
        self.output.inputs.entry(name.to_owned()).or_insert(input);
        self.read_input(name)
    }
}
