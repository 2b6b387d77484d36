//! What one line of an INI file says. An INI crate would lose the file's layout and repeated options.

const SPACES: [char; 2] = [' ', '\t'];

/// A line that names an option.
pub struct Setting<'a> {
    /// `None` if it has no `=`.
    pub value: Option<&'a str>,
    /// It is not commented out.
    pub is_active: bool,
}

pub fn setting<'a>(line: &'a str, option: &str) -> Option<Setting<'a>> {
    let line = line.trim_start_matches(SPACES).trim_end_matches('\r');
    let option = option.trim_start_matches(SPACES);
    let uncommented = line.strip_prefix(['#', ';']).map(|rest| rest.trim_start_matches(SPACES));
    let (rest, is_active) = match line.strip_prefix(option) {
        Some(rest) => (rest, true),
        None => (uncommented?.strip_prefix(option)?, false),
    };
    let value = match rest.trim_start_matches(SPACES) {
        "" => None,
        rest => Some(rest.strip_prefix('=')?.trim_start_matches(SPACES)),
    };
    Some(Setting { value, is_active })
}

pub fn section_name(line: &str) -> Option<&str> {
    let inside = line.trim_start().strip_prefix('[')?;
    let closes = |(end, _): &(usize, &str)| is_idle(&inside[end + 1..]);
    inside.match_indices(']').find(closes).map(|(end, _)| inside[..end].trim())
}

/// Whether it is empty or a comment.
pub fn is_idle(line: &str) -> bool {
    line.trim_start().chars().next().is_none_or(|first| "#;".contains(first))
}
