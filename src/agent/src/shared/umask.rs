//! Runs a program under a umask. The agent's own is shared by the steps that run side by side.

use std::ffi::OsStr;

use crate::host::{Context, Process, Result};

pub fn check(umask: Option<&str>) -> Result<()> {
    match umask {
        Some(umask) if !matches!(u32::from_str_radix(umask, 8), Ok(..0o1000)) => {
            Err(format!("`umask` takes octal digits, such as \"0022\", not {umask:?}").into())
        }
        _ => Ok(()),
    }
}

pub fn process<'a>(context: &'a Context, umask: Option<&str>, program: &OsStr) -> Process<'a> {
    match umask {
        Some(umask) => context.process("sh").args(["-c", r#"umask "$0" && exec "$@""#, umask]).arg(program),
        None => context.process(program),
    }
}
