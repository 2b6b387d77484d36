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
            let Self { name, state, persistent } = self;
            if name.is_empty() || !name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') {
                return Err(format!("{name:?} is not the name of an SELinux boolean").into());
            }
            let wanted = if state { "on" } else { "off" };
            let mut changes = Changes::to(&name);
            let now = context.tool("getsebool").arg(&name).succeed()?.stdout.text();
            changes.note("now", now.split_whitespace().nth(2).unwrap_or_default(), wanted);
            if persistent {
                // A row is `NAME (NOW , AT_BOOT) DESCRIPTION`.
                let rows = context.tool("semanage").args(["boolean", "--list"]).succeed()?.stdout.text();
                let row = rows.lines().find(|row| row.split_whitespace().next() == Some(&name));
                let saved = row.and_then(|row| Some(row.split_once(',')?.1.split_once(')')?.0.trim()));
                changes.note("at boot", saved.unwrap_or_default(), wanted);
            }
            if changes.any() && !context.dry {
                context.tool("setsebool").args(persistent.then_some("-P")).args([&name, wanted]).succeed()?;
            }
            Ok(changes.done(Switched { name, state, persistent }))
        }
    }
}
