use std::collections::BTreeMap;

crate::module! {
    /// Lists systemd's services. Afterwards they are also `host.facts.services`.
    ///
    /// As in Ansible, a unit that is only mentioned by another is listed, with the status `not-found`.
    name: "service_facts",
    effect: Read,
    params: Args {},
    result: Listed {
        /// By name, such as `ssh.service`.
        services: BTreeMap<String, Service>,
    },
}

crate::record! {
    pub struct Service {
        /// The unit.
        name: String,
        /// `running` or `stopped`. For a unit that is not loaded, `inactive`; for an alias, `active` or
        /// `inactive`; for a template, `unknown`.
        state: String,
        /// Such as `enabled`, `disabled`, `static`, `masked`, `failed` or `not-found`.
        status: String,
        /// `systemd`.
        source: String,
    }
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, Listed, Service};
    use crate::host::systemd::Systemd;
    use crate::host::{Context, Done, Result, Run};

    /// What says more about a unit than the state of its file.
    const PROBLEM_STATES: [&str; 3] = ["not-found", "masked", "failed"];

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Listed>> {
            let systemd = Systemd::new(context)?;
            let service = |name: &str, state: &str, status: &str| Service {
                name: name.to_owned(),
                state: state.to_owned(),
                status: status.to_owned(),
                source: "systemd".to_owned(),
            };
            let mut listed = Listed::default();
            for row in systemd.list("list-units")? {
                let [name, load, active, sub_state, ..] = &row[..] else { continue };
                let state = if sub_state == "running" { "running" } else { "stopped" };
                let status = if PROBLEM_STATES.contains(&load.as_str()) { load } else { active };
                listed.services.insert(name.clone(), service(name, state, status));
            }
            for row in systemd.list("list-unit-files")? {
                let [name, status, ..] = &row[..] else { continue };
                if let Some(loaded) = listed.services.get_mut(name) {
                    if !PROBLEM_STATES.contains(&loaded.status.as_str()) {
                        loaded.status.clone_from(status);
                    }
                    continue;
                }
                let state = match status.as_str() {
                    _ if name.contains("@.") => "unknown".to_owned(),
                    "alias" => systemd.active_state(name)?,
                    _ => "inactive".to_owned(),
                };
                listed.services.insert(name.clone(), service(name, &state, status));
            }
            Ok(Done::unchanged(listed))
        }
    }
}
