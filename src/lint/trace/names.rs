//! The facts of names.

use super::fact::{Fact, Marks, NotCompared, Parts};
use super::{Frame, Tracer};
use crate::diag::Span;
use crate::expr::{Builtin, Ref};
use crate::graph::Parameter;
use crate::value::Declared;

/// Defaults may read each other without end. That is an error of its own.
const MOST_OPEN_GLOBALS: usize = 20;

impl<'a> Tracer<'a> {
    pub(super) fn read(&mut self, name: Ref, span: &'a Span, frame: &Frame<'a>) -> Fact<'a> {
        let fact = match name {
            Ref::Slot(slot) => frame.slots.get(slot).cloned().unwrap_or_default(),
            Ref::Constant(_) => self.global(name),
            Ref::Input(id) => {
                let (program, default) = (self.program, self.global(name));
                self.as_set(&program.inputs[id].parameter.name, default)
            }
            Ref::Builtin(Builtin::Host) => {
                host(span).with_marks(Marks { per_host: Some(NotCompared(span)), ..Marks::default() })
            }
            Ref::Builtin(Builtin::Inventory) => host(span).holder(Parts::Values),
            Ref::Builtin(_) => Fact::default(),
        };
        if fact.marks.empty.is_some() && self.examined.has(name, frame.instance.routine) {
            fact.filled()
        } else {
            fact
        }
    }

    /// A host's variable, which is `otherwise` unless `set` has stored it.
    pub(super) fn as_set(&self, name: &str, otherwise: Fact<'a>) -> Fact<'a> {
        match self.assigned.get(name) {
            Some(stored) => stored.or(&otherwise),
            None => otherwise,
        }
    }

    fn global(&mut self, name: Ref) -> Fact<'a> {
        if let Some(fact) = self.globals.get(&name) {
            return fact.clone();
        }
        if self.open_globals == MOST_OPEN_GLOBALS {
            return Fact::default();
        }
        self.globals.insert(name, Fact::default());
        self.open_globals += 1;
        let program = self.program;
        let mut frame = Frame::new(&program.main, 0);
        let fact = match name {
            // A constant that is true or false is a switch, and both of its sides should be checked.
            Ref::Constant(id) => Fact { truth: None, ..self.term(&program.constants[id].value, &mut frame) },
            Ref::Input(id) => {
                let parameter = &program.inputs[id].parameter;
                let fact = match &parameter.default {
                    Some(default) => self.term(default, &mut frame).or(&Fact::default()),
                    None if parameter.kind == Declared::String => Fact::maybe_empty(&parameter.span),
                    None => Fact::default(),
                };
                declared(parameter, fact)
            }
            Ref::Slot(_) | Ref::Builtin(_) => Fact::default(),
        };
        self.open_globals -= 1;
        self.globals.insert(name, fact.clone());
        fact
    }
}

/// The value of an input or parameter, once it has the declared type.
pub(super) fn declared<'a>(parameter: &'a Parameter, fact: Fact<'a>) -> Fact<'a> {
    let secret = (*parameter.kind.required() == Declared::Secret).then_some(NotCompared(&parameter.span));
    fact.with_marks(Marks { secret, ..Marks::default() })
}

/// Its facts are its own word. All else about it is the inventory's.
fn host(span: &Span) -> Fact<'_> {
    let facts = Fact::marked(Marks { from_host: Some(NotCompared(span)), ..Marks::default() });
    Fact { marks: Marks::default(), ..Fact::map(vec![("facts".into(), facts)]) }
}
