//! Permission bits as `chmod` takes them.

use std::sync::LazyLock;

/// The agent never changes it.
pub(super) static UMASK: LazyLock<u32> = LazyLock::new(|| {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let listed =
        status.lines().find_map(|line| u32::from_str_radix(line.strip_prefix("Umask:")?.trim(), 8).ok());
    // The system call can only read it by setting it, which would race with other lanes.
    let asked = || {
        let output = std::process::Command::new("/bin/sh").args(["-c", "umask"]).output().ok()?;
        u32::from_str_radix(str::from_utf8(&output.stdout).ok()?.trim(), 8).ok()
    };
    listed.or_else(asked).unwrap_or(0o022)
});

/// The bits that `mode` makes of the current ones, or `None` if it is not a mode.
pub(super) fn apply(mode: &str, current: u32, is_directory: bool, umask: u32) -> Option<u32> {
    if mode.starts_with(|first: char| first.is_ascii_digit()) {
        let digits = mode.strip_prefix("0o").unwrap_or(mode);
        return u32::from_str_radix(digits, 8).ok().filter(|&bits| bits <= 0o7777);
    }
    mode.split(',').try_fold(current, |bits, clause| apply_clause(clause, bits, is_directory, umask))
}

fn apply_clause(clause: &str, mut bits: u32, is_directory: bool, umask: u32) -> Option<u32> {
    const OPERATORS: [char; 3] = ['+', '-', '='];
    let (who, actions) = clause.split_at(clause.find(OPERATORS)?);
    let named = who.chars().try_fold(0, |mask, who| match who {
        'u' => Some(mask | 0o4700),
        'g' => Some(mask | 0o2070),
        'o' => Some(mask | 0o1007),
        'a' => Some(0o7777),
        _ => None,
    })?;
    let (cleared, settable) = if who.is_empty() { (0o7777, 0o7777 & !umask) } else { (named, named) };

    for (operator, letters) in actions.matches(OPERATORS).zip(actions.split(OPERATORS).skip(1)) {
        let given = letters.chars().try_fold(0, |given, letter| {
            let more = match letter {
                'r' => 0o444,
                'w' => 0o222,
                'X' if !is_directory && bits & 0o111 == 0 => 0,
                'x' | 'X' => 0o111,
                's' => 0o6000,
                't' => 0o1000,
                'u' => (bits >> 6 & 7) * 0o111,
                'g' => (bits >> 3 & 7) * 0o111,
                'o' => (bits & 7) * 0o111,
                _ => return None,
            };
            Some(given | more & settable)
        })?;
        bits = match operator {
            "+" => bits | given,
            "-" => bits & !given,
            _ => bits & !cleared | given,
        };
    }
    Some(bits)
}
