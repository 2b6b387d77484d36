use std::collections::BTreeMap;

#[cfg(feature = "host")]
mod job;
#[cfg(feature = "host")]
mod run;

crate::module! {
    /// Starts, stops, enables or masks a systemd unit.
    ///
    /// It reloads systemd, unmasks, enables or disables, starts or stops, and masks, in that order.
    /// Before a start it clears the unit's failures, so the start-rate limit does not refuse it.
    /// A unit that does not start is a failure that quotes the end of its journal. A stopped one whose
    /// `Condition…=` is not met stays stopped, as the result's `state` says. As in Ansible, the attempt is a
    /// change and no failure.
    name: "service",
    effect: Changes,
    rules: [
        AtLeastOne(&["state", "enabled", "masked", "daemon_reload", "daemon_reexec"]),
        Needs("state", "name"),
        Needs("enabled", "name"),
        Needs("masked", "name"),
    ],
    params: Args {
        /// The unit. Without a suffix it is a service.
        name | service | unit: Option<String>,
        /// `restarted` and `reloaded` always act, and start a unit that is stopped.
        state: Option<State>,
        /// Whether it starts at boot. A static unit has no such setting, and is left as it is.
        enabled: Option<bool>,
        /// Whether systemd refuses to start it. A unit need not exist to be masked.
        masked: Option<bool>,
        /// First make systemd read its unit files again. That alone is not a change.
        daemon_reload: bool = false,
        /// Queue the start or stop, and do not wait for its outcome.
        no_block: bool = false,
        /// First make systemd run itself anew. That alone is not a change.
        daemon_reexec: bool = false,
        /// Whose systemd: the host's, or that of the step's user, which must be running.
        scope: UnitScope = "system",
        /// Let enabling replace the links of another unit, such as an alias.
        force: bool = false,
        /// Fail if the unit is not in that state once systemd has answered: it died at once, or a restart left it
        /// stopped. Ansible does not look.
        verify: bool = true,
    },
    result: Service {
        /// The unit, as it was given. Without one, the result is empty.
        name: Option<String>,
        /// `started` or `stopped`.
        state: Option<String>,
        /// It is enabled.
        enabled: Option<bool>,
        /// It is masked.
        masked: Option<bool>,
        /// Its properties after the step, as `systemctl show` prints them.
        status: Option<BTreeMap<String, String>>,
    },
}

crate::choice! {
    pub enum State {
        Started = "started" | "running",
        Stopped = "stopped",
        Restarted = "restarted",
        Reloaded = "reloaded",
    }
}

crate::choice! {
    pub enum UnitScope { System = "system", User = "user" }
}
