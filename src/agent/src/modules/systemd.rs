use crate::schema::Rule;

/// Those of `service` but the first, which asks for something to do.
pub(super) static RULES: &[Rule] = super::service::SCHEMA.rules.split_at(1).1;

crate::shared::form! {
    /// The same as `service`, except that a `name` alone reads the unit's `status`.
    name: "systemd",
    of: service,
    rules: RULES,
    run: crate::host::Run::run,
}
