crate::module! {
    /// Turns one of the switches of the `SELinux` policy on or off.
    name: "seboolean",
    effect: Changes,
    params: Args {
        /// Such as `httpd_can_network_connect`.
        name: String,
        /// Whether it is on.
        state: bool,
        /// Also after the next boot. That needs the program semanage.
        persistent: bool = false,
        /// With `persistent`, change only the saved value where `SELinux` is not running, as in a chroot.
        ignore_selinux_state: bool = false,
    },
    result: Switched {
        /// The switch.
        name: String,
        /// Whether it is on.
        state: bool,
        /// As it was given.
        persistent: bool,
    },
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, Switched};
    use crate::host::{Changes, Context, Done, Result, Run};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Switched>> {
            let Self { name, state, persistent, ignore_selinux_state } = self;
            if name.is_empty() || !name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') {
                return Err(format!("{name:?} is not the name of an SELinux boolean").into());
            }
            let wanted = if state { "on" } else { "off" };
            let mut changes = Changes::to(&name);
            let now = match context.tool("getsebool").arg(&name).succeed() {
                Err(_) if persistent && ignore_selinux_state => None,
                asked => Some(asked?.stdout.text()),
            };
            if let Some(now) = &now {
                changes.note("now", now.split_whitespace().nth(2).unwrap_or_default(), wanted);
            }
            if persistent {
                // A row is `NAME (NOW , AT_BOOT) DESCRIPTION`.
                let rows = context.tool("semanage").args(["boolean", "--list"]).succeed()?.stdout.text();
                let row = rows.lines().find(|row| row.split_whitespace().next() == Some(&name));
                let saved = row.and_then(|row| Some(row.split_once(',')?.1.split_once(')')?.0.trim()));
                changes.note("at boot", saved.unwrap_or_default(), wanted);
            }
            if changes.any() && !context.dry {
                let options = [persistent.then_some("-P"), now.is_none().then_some("-N")];
                context.tool("setsebool").args(options.iter().flatten()).args([&name, wanted]).succeed()?;
            }
            Ok(changes.done(Switched { name, state, persistent }))
        }
    }
}
