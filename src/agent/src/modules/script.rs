use std::path::PathBuf;

use crate::schema::CommandLine;
use crate::shared::program_module;

program_module! {
    /// Sends a program of the controller's to the host, runs it there, and removes it.
    name: "script",
    transfer: Upload,
    cmd: Vec<String>,
    params: {
        /// The program, on the controller. It need not be executable there.
        src: PathBuf,
        /// Its arguments, as one line or as a list. No shell reads them.
        args: Option<CommandLine>,
        /// The interpreter, with any options. The default is the one in the `#!` line, or else `/bin/sh`.
        executable: Option<String>,
        /// Decrypt it if Ansible Vault encrypted it. The step is then secret.
        decrypt: bool = true,
    }
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, Ran};
    use crate::host::{Context, Done, Result, Run, SentProgram};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Ran>> {
            let args = self.args.clone().unwrap_or_default().0;
            let cmd: Vec<_> =
                std::iter::once(self.src.display().to_string()).chain(args.iter().cloned()).collect();
            let mut sent = None;
            self.execute(context, &cmd, || {
                let sent = sent.insert(SentProgram::receive(context, &self.src)?);
                let interpreter = shlex::split(self.executable.as_deref().unwrap_or_default());
                let process =
                    match interpreter.ok_or("`executable` has a quote that is not closed")?.split_first() {
                        Some((program, options)) => context.process(program).args(options).arg(&sent.path),
                        None => sent.process(context)?,
                    };
                Ok(process.args(&args))
            })
        }
    }
}
