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
            /// unless it is `readonly`. Of each stream, 8 MiB and 200,000 lines are kept. Past that, reading it is an error.
            name: $name,
            effect: Changes,
            transfer: $transfer,
            params: Args {
                $($params)*
                /// The directory to run in. `creates` and `removes` are relative to it.
                chdir: Option<std::path::PathBuf>,
                /// Do not run if something matches this path or glob.
                creates: Option<std::path::PathBuf>,
                /// Run only if something matches this path or glob.
                removes: Option<std::path::PathBuf>,
                /// What the program reads. Without it, stdin is empty.
                stdin: Option<crate::schema::Text>,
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
                /// Then the fields that are incomplete, and so cannot be read.
                truncated_fields: Option<Vec<String>>,
                /// What was run.
                cmd: $cmd,
                /// When it started, in the host's time, such as `2024-01-31 15:30:00.123456`.
                start: String,
                /// When it ended.
                end: String,
                /// How long it took, such as `0:00:01.500000`.
                delta: String,
                /// Why it did not run or succeed, or an empty string.
                msg: String,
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
                invocation.run(context, prepare, |rc, stdout, stderr, msg| {
                    let [start, end, delta] = stopwatch.read();
                    let incomplete = [stdout.truncated_fields("stdout"), stderr.truncated_fields("stderr")].concat();
                    Ran {
                        rc,
                        truncated: !incomplete.is_empty(),
                        truncated_fields: Some(incomplete).filter(|names| !names.is_empty()),
                        stdout: stdout.text,
                        stderr: stderr.text,
                        stdout_lines: stdout.lines,
                        stderr_lines: stderr.lines,
                        cmd: cmd.to_owned(),
                        start,
                        end,
                        delta,
                        msg,
                    }
                })
            }
        }
    };
}

pub(crate) use program_module;
