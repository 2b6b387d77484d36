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

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Ran>> {
            let mut words = self.cmd.0.clone();
            for word in words.iter_mut().filter(|_| self.expand_argument_vars) {
                *word = expand_variables(context, word);
                expand_home(context, word)?;
            }
            let words = words.split_first().filter(|(program, _)| !program.is_empty());
            let (program, args) = words.ok_or("`cmd` names no program")?;
            self.execute(context, &self.cmd.0, || Ok(context.process(program).args(args)))
        }
    }

    fn expand_variables(context: &Context, word: &str) -> String {
        let mut parts = word.split('$');
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let length = part.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
            let braced = part.strip_prefix('{').and_then(|inside| inside.split_once('}'));
            let (name, rest) = braced.unwrap_or(part.split_at(length.unwrap_or(part.len())));
            match context.var(name) {
                Some(value) => expanded.extend([&value, rest]),
                None => expanded.extend(["$", part]),
            }
        }
        expanded
    }
}
