use std::path::PathBuf;

use crate::schema::Script;
use crate::shared::program_module;

program_module! {
    /// Runs a script in a shell. The script never appears in the host's process list.
    name: "shell",
    transfer: None,
    cmd: String,
    params: {
        /// The script.
        cmd: Script,
        /// The shell, or any program that takes the path of a script as its argument.
        executable: PathBuf = "/bin/sh",
    }
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, Ran};
    use crate::host::{Context, Done, Result, Run, StoredScript};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Ran>> {
            let mut stored = None;
            self.execute(context, &self.cmd.0, || {
                let script = stored.insert(StoredScript::new(&self.cmd)?);
                Ok(context.process(&self.executable).arg(script.path()))
            })
        }
    }
}
