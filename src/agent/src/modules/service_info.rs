use std::collections::BTreeMap;

crate::module! {
    /// Reads the state of a systemd unit. A unit that does not exist is not an error.
    name: "service_info",
    effect: Read,
    params: Args {
        /// The unit. Without a suffix it is a service.
        name | service | unit: String,
    },
    result: Info {
        /// systemd knows the unit. A masked one exists.
        exists: bool,
        /// It has finished starting and has not begun to stop.
        active: bool,
        /// Such as `active`, `inactive`, `failed`, `activating` or `deactivating`.
        state: String,
        /// Such as `running`, `exited`, `dead` or `auto-restart`.
        sub_state: String,
        /// It is enabled. A static unit is not.
        enabled: bool,
        /// It is masked.
        masked: bool,
        /// Its main process, or 0.
        main_pid: u32,
        /// Its properties, as `systemctl show` prints them.
        status: BTreeMap<String, String>,
    },
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, Info};
    use crate::host::systemd::Systemd;
    use crate::host::{Context, Done, Result, Run};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Info>> {
            let unit = Systemd::new(context)?.inspect(&self.name)?;
            Ok(Done::unchanged(Info {
                exists: unit.exists(),
                active: unit.is_active(),
                state: unit.state().to_owned(),
                sub_state: unit.property("SubState").to_owned(),
                enabled: unit.is_enabled(),
                masked: unit.is_masked(),
                main_pid: unit.property("MainPID").parse().unwrap_or(0),
                status: unit.properties,
            }))
        }
    }
}
