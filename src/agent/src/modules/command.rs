use std::path::PathBuf;

use crate::schema::{CommandLine, Text};

/// Declares a module that runs a program, with the parameters and result that all such modules have.
macro_rules! program_module {
    ($(#[doc = $doc:literal])+ name: $name:literal, params: { $($params:tt)* }) => {
        crate::module! {
            $(#[doc = $doc])+
            ///
            /// A status other than 0 is a failure. The step counts as a change, and does not run in a dry run,
            /// unless it is `readonly`. Of each stream, 8 MiB and 200,000 lines are kept: the start and the end.
            name: $name,
            effect: Changes,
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
            },
        }

        #[cfg(feature = "host")]
        impl Args {
            /// Runs the process that `prepare` makes, if `creates`, `removes` and a dry run allow it.
            fn execute<'a>(
                &self,
                context: &'a crate::host::Context,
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
                invocation.run(context, prepare, |rc, stdout, stderr| Ran {
                    rc,
                    truncated: stdout.truncated || stderr.truncated,
                    stdout: stdout.text,
                    stderr: stderr.text,
                    stdout_lines: stdout.lines,
                    stderr_lines: stderr.lines,
                })
            }
        }
    };
}

pub(super) use program_module;

program_module! {
    /// Runs a program without a shell, so `$HOME`, `*`, `|` and `>` are plain text.
    name: "command",
    params: {
        /// The program and its arguments, as one line or as a list.
        cmd | argv: CommandLine,
    }
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, Ran};
    use crate::host::{Context, Done, Result, Run};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Ran>> {
            let words = self.cmd.split_first().filter(|(program, _)| !program.is_empty());
            let (program, args) = words.ok_or("`cmd` names no program")?;
            self.execute(context, || Ok(context.process(program).args(args)))
        }
    }
}
