use crate::schema::CommandLine;
use crate::shared::program_module;

program_module! {
    /// Runs a program without a shell, so `$HOME`, `*`, `|` and `>` are plain text.
    name: "command",
    transfer: None,
    cmd: Vec<String>,
    params: {
        /// The program and its arguments, as one line or as a list.
        cmd | argv: CommandLine,
        /// In each word, expand a leading `~`, and `$NAME` or `${NAME}` if that variable is set.
        expand_argument_vars: bool = false,
    }
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, Ran};
    use crate::host::{Context, Done, Result, Run, expand_home};
    use crate::shared::variables;

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Ran>> {
            let mut words = self.cmd.0.clone();
            for word in words.iter_mut().filter(|_| self.expand_argument_vars) {
                *word = variables::expand(word, &|name| context.var(name));
                expand_home(context, word)?;
            }
            let words = words.split_first().filter(|(program, _)| !program.is_empty());
            let (program, args) = words.ok_or("`cmd` names no program")?;
            self.execute(context, &self.cmd.0, || Ok(context.process(program).args(args)))
        }
    }
}
