//! Every module's parameters and result, without its code.

mod coerce;
pub mod controller;
mod reference;
mod rules;
pub mod services;
pub mod testing;
mod undeclared;
mod wire;

pub use coerce::coerce;
#[cfg(test)]
pub use reference::assert_generated;
pub use reference::{describe, describe_parameter};
pub use rollplay_agent::schema::{Effect, Field, Module, Transfer, Type, Verdict};
pub use rules::broken_rules;
pub use wire::to_wire;

use crate::value::{Omit, Value};

pub fn modules() -> impl Iterator<Item = &'static Module> {
    controller::SCHEMAS.iter().chain(rollplay_agent::modules::SCHEMAS).copied()
}

pub fn modules_by_name() -> Vec<&'static Module> {
    let mut sorted: Vec<_> = modules().collect();
    sorted.sort_by_key(|module| module.name);
    sorted
}

pub fn module(name: &str) -> Option<&'static Module> {
    modules().find(|module| module.name == name)
}

pub fn runs_on_controller(module: &Module) -> bool {
    controller::SCHEMAS.iter().any(|known| std::ptr::eq(*known, module)) || testing::declares(module)
}

/// Whether what it does is up to a command line or a script.
pub fn runs_user_code(module: &Module) -> bool {
    module.params.iter().any(|field| matches!(field.kind, Type::CommandLine | Type::Script))
}

/// Whether its result may also be a fact of the host from then on.
pub fn adds_a_fact(module: &Module) -> bool {
    module.is_ansible || ["package_facts", "service_facts", "getent", "setup"].contains(&module.name)
}

pub fn parameter(module: &'static Module, name: &str) -> Option<&'static Field> {
    let declared = module.params.iter().find(|field| field.name == name || field.aliases.contains(&name));
    declared.or_else(|| module.takes_any.then(|| undeclared::field(name)))
}

/// Whether this value for the parameter is as good as none at all.
pub fn leaves_out(parameter: &Field, value: &Value) -> bool {
    Omit::is(value) || value.is_none() && !parameter.required && !matches!(parameter.kind, Type::Any)
}

/// Whether a call only reads, given its first argument if that is known text.
pub fn only_reads(module: &Module, first_argument: Option<&str>) -> bool {
    match module.effect {
        Effect::Read | Effect::Holds => true,
        Effect::ReadsWhen(actions) => first_argument.is_some_and(|action| actions.contains(&action)),
        Effect::ChangesPaths | Effect::Changes => false,
    }
}
