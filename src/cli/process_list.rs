//! Takes an argument of rollplay's own out of what `ps` shows.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

/// In /proc/self/stat, counted from the first field after the program's name.
const ARGUMENTS_START_FIELD: usize = 45;

/// Overwrites the text with `*`s wherever an argument ends in it. A kernel may not allow that.
pub fn mask(text: &str) -> Option<()> {
    let status = fs::read_to_string("/proc/self/stat").ok()?;
    let mut end: u64 = status.rsplit_once(") ")?.1.split(' ').nth(ARGUMENTS_START_FIELD)?.parse().ok()?;
    let memory = File::options().write(true).open("/proc/self/mem").ok()?;
    for argument in fs::read("/proc/self/cmdline").ok()?.split(|byte| *byte == 0) {
        end += argument.len() as u64;
        if argument.ends_with(text.as_bytes()) {
            memory.write_all_at(&vec![b'*'; text.len()], end - text.len() as u64).ok()?;
        }
        end += 1;
    }
    Some(())
}
