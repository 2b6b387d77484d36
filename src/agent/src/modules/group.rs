use crate::shared::State;

crate::module! {
    /// Creates, changes or removes a local group.
    name: "group",
    effect: Changes,
    rules: [Needs("non_unique", "gid")],
    params: Args {
        /// The group's name.
        name: String,
        /// Whether it should exist.
        state: State = "present",
        /// Its ID. Changing it leaves files with the old one.
        gid: Option<u32>,
        /// Give a new group an ID from the system's range.
        system: bool = false,
        /// Let `gid` be one that another group has.
        non_unique: bool = false,
        /// Remove it even if it is a user's primary group.
        force: bool = false,
        /// The lowest ID that a new group may be given.
        gid_min: Option<u32>,
        /// The highest.
        gid_max: Option<u32>,
        /// Look for the group only in /etc/group, and not in a directory service.
        local: bool = false,
    },
    result: Group {
        /// The group's name.
        name: String,
        /// Its ID, unless it is absent.
        gid: Option<u32>,
        /// `present` or `absent`.
        state: String,
        /// As it was given.
        system: bool,
    },
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, Group, State};
    use crate::host::{Changes, Context, Done, Result, Run, accounts};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Group>> {
            accounts::check_name("group", &self.name)?;
            let current = || accounts::entry(context, "group", &self.name)?.get(2)?.parse::<u32>().ok();
            let before = (!self.local || accounts::is_local("group", &self.name)).then(current).flatten();
            let mut changes = Changes::to(format!("group {}", self.name));
            changes.note("state", before.map_or(State::Absent, |_| State::Present), self.state);

            let mut options = Vec::new();
            if let Some(gid) = self.gid.filter(|_| self.state == State::Present)
                && changes.note("gid", before.map(|gid| gid.to_string()).unwrap_or_default(), gid)
            {
                if let Some(holder) = accounts::group_name(context, gid).filter(|_| !self.non_unique) {
                    return Err(format!(
                        "the group {holder} has the ID {gid}; to share it, set non_unique=true"
                    )
                    .into());
                }
                options.push(format!("--gid={gid}"));
                options.extend(self.non_unique.then(|| "--non-unique".into()));
            }
            if before.is_none() {
                options.extend(accounts::overrides([("GID_MIN", self.gid_min), ("GID_MAX", self.gid_max)]));
            }
            let (program, flag) = match (self.state, before) {
                (State::Absent, _) => ("groupdel", self.force.then_some("--force")),
                (State::Present, None) => ("groupadd", self.system.then_some("--system")),
                (State::Present, Some(_)) => ("groupmod", None),
            };
            if changes.any() && !context.dry {
                context.process(program).args(options).args(flag).arg(&self.name).succeed()?;
            }
            let gid = self.gid.or_else(current).filter(|_| self.state == State::Present);
            let mut done = changes.done(Group {
                name: self.name,
                gid,
                state: self.state.to_string(),
                system: self.system,
            });
            done.result.take_if(|_| gid.is_none() && self.state == State::Present);
            Ok(done)
        }
    }
}
