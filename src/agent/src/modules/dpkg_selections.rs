crate::module! {
    /// Puts a Debian package on hold, or takes it off. It installs and removes nothing.
    name: "dpkg_selections",
    effect: Changes,
    params: Args {
        /// A package that dpkg knows.
        name: String,
        /// `hold` keeps its version, and `install` lets it change again.
        selection: Selection,
    },
    result: Selected {
        /// The selection before the step.
        before: String,
        /// The selection after it.
        after: String,
    },
}

crate::choice! {
    pub enum Selection { Install = "install", Hold = "hold", Deinstall = "deinstall", Purge = "purge" }
}

#[cfg(feature = "host")]
mod run {
    use std::time::Duration;

    use super::{Args, Selected};
    use crate::host::packages::{self, lock};
    use crate::host::{Changes, Context, Done, Result, Run};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Selected>> {
            packages::check_name(&self.name)?;
            let listed = context.tool("dpkg").args(["--get-selections", &self.name]).succeed()?.stdout.text();
            let Some(before) = listed.split_whitespace().nth(1).filter(|_| !packages::is_glob(&self.name))
            else {
                return Err(format!("dpkg knows no package `{}`; install it first", self.name).into());
            };
            let mut changes = Changes::to(&self.name);
            if changes.note("selection", before, self.selection) && !context.dry {
                packages::require_root()?;
                let line = format!("{} {}\n", self.name, self.selection);
                let select = || context.tool("dpkg").arg("--set-selections").stdin(line.as_str()).succeed();
                lock::retry_while_locked(context, Duration::from_mins(1), select)?;
            }
            Ok(changes.done(Selected { before: before.to_owned(), after: self.selection.to_string() }))
        }
    }
}
