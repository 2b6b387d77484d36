use std::path::PathBuf;

use crate::schema::{CommandLine, Text};

/// Declares a module that runs a program, with the parameters and result that all such modules have.
macro_rules! program_module {
    (
        $(#[doc = $doc:literal])+
        name: $name:literal,
        transfer: $transfer:ident,
        cmd: $cmd:ty,
        params: { $($params:tt)* }
    ) => {
        crate::module! {
            $(#[doc = $doc])+
            ///
            /// A status other than 0 is a failure. The step counts as a change, and does not run in a dry run,
            /// unless it is `readonly`. Of each stream, 8 MiB and 200,000 lines are kept: the start and the end.
            name: $name,
            effect: Changes,
            transfer: $transfer,
            params: Args {
                $($params)*
                /// The directory to run in. `creates` and `removes` are relative to it.
                chdir: Option<PathBuf>,
                /// Do not run if something matches this path or glob.
                creates: Option<PathBuf>,
                /// Run only if something matches this path or glob.
                removes: Option<PathBuf>,
                /// What the program reads. Without it, stdin is empty.
                stdin: Option<Text>,
                /// Add a newline to `stdin`.
                stdin_add_newline: bool = true,
                /// Drop the line ends that `stdout` and `stderr` finish with.
                strip_empty_ends: bool = true,
            },
            result: Ran {
                /// The exit status. It is 127 for a missing program, and negative for a signal.
                rc: i32,
                /// What the program printed, with U+FFFD for bytes that are not UTF-8.
                stdout: String,
                /// The same for its error stream.
                stderr: String,
                /// `stdout` as a list of lines.
                stdout_lines: Vec<String>,
                /// `stderr` as a list of lines.
                stderr_lines: Vec<String>,
                /// Some of the output was left out.
                truncated: bool,
                /// What was run.
                cmd: $cmd,
                /// When it started, in the host's time, such as `2024-01-31 15:30:00.123456`.
                start: String,
                /// When it ended.
                end: String,
                /// How long it took, such as `0:00:01.500000`.
                delta: String,
            },
        }

        #[cfg(feature = "host")]
        impl Args {
            /// Runs the process that `prepare` makes, if `creates`, `removes` and a dry run allow it.
            fn execute<'a>(
                &self,
                context: &'a crate::host::Context,
                cmd: &(impl ToOwned<Owned = $cmd> + ?Sized),
                prepare: impl FnOnce() -> crate::host::Result<crate::host::Process<'a>>,
            ) -> crate::host::Result<crate::host::Done<Ran>> {
                let invocation = crate::host::Invocation {
                    chdir: self.chdir.as_deref(),
                    creates: self.creates.as_deref(),
                    removes: self.removes.as_deref(),
                    stdin: self.stdin.as_ref().map(|text| text.as_str()),
                    stdin_add_newline: self.stdin_add_newline,
                    strip_empty_ends: self.strip_empty_ends,
                };
                let stopwatch = crate::host::Stopwatch::start();
                invocation.run(context, prepare, |rc, stdout, stderr| {
                    let [start, end, delta] = stopwatch.read();
                    Ran {
                        rc,
                        truncated: stdout.truncated || stderr.truncated,
                        stdout: stdout.text,
                        stderr: stderr.text,
                        stdout_lines: stdout.lines,
                        stderr_lines: stderr.lines,
                        cmd: cmd.to_owned(),
                        start,
                        end,
                        delta,
                    }
                })
            }
        }
    };
}

pub(super) use program_module;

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
