//! One file for each rule. Its two examples are its first tests; more go in `../cases`, under its name.

use super::Rule;

macro_rules! rules {
    ($($file:ident,)*) => {
        $(mod $file;)*

        pub static RULES: &[&Rule] = &[$(&$file::RULE),*];
    };
}

rules! {
    constant_condition,
    default_hides_typo,
    invalid_allow,
    once_reads_host,
    overwritten_result,
    pipe_without_pipefail,
    quorum_at_once,
    quorum_without_wait,
    raw_host_value,
    secret_in_arguments,
    shadowed_builtin,
    skipped_result,
    unsafe_delete,
    until_ignores_attempt,
    unused_handler,
    unused_input,
    unused_name,
    unused_task,
    version_as_string,
}
