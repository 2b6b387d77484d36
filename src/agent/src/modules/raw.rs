use std::path::PathBuf;

use crate::schema::Script;
use crate::shared::program_module;

program_module! {
    /// Runs a script in the user's own shell. Like every module it goes through the agent, and needs no Python.
    name: "raw",
    transfer: None,
    cmd: String,
    params: {
        /// The script.
        cmd: Script,
        /// The shell. The default is `$SHELL`, or else `/bin/sh`.
        executable: Option<PathBuf>,
    }
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, Ran};
    use crate::host::{Context, Done, Result, Run, StoredScript};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Ran>> {
            // A service account, reached by `become`, has a shell that only refuses logins.
            let own = context.var("SHELL").filter(|shell| shell.ends_with("sh")).unwrap_or("/bin/sh".into());
            let (shell, mut stored) = (self.executable.clone().unwrap_or(own.into()), None);
            self.execute(context, &self.cmd.0, || {
                Ok(context.process(shell).arg(stored.insert(StoredScript::new(&self.cmd)?).path()))
            })
        }
    }
}
