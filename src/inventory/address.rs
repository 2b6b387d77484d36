//! How an inventory writes hosts: `web[01:20].example.com:2222`, `[2001:db8::1]:22`.

const MAX_HOSTS_IN_RANGE: u64 = 100_000;
const MAX_NAME_BYTES: usize = 255;
const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// Refuses what could only be a typo, and what a terminal would hide. `kind` is "host" or "group".
pub fn check_name(kind: &str, name: &str) -> Result<(), String> {
    let is_invisible = |character: &char| {
        character.is_control()
            || (character.is_whitespace() && *character != ' ')
            || matches!(character, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
    };
    if name.trim().is_empty() {
        Err(format!("a {kind} name cannot be empty"))
    } else if name.len() > MAX_NAME_BYTES {
        Err(format!("a {kind} name cannot be longer than {MAX_NAME_BYTES} bytes"))
    } else if let Some(character) = name.chars().find(is_invisible) {
        let (name, code) = (name.escape_debug(), u32::from(character));
        Err(format!("the {kind} name `{name}` holds the invisible character U+{code:04X}; remove it"))
    } else if name.starts_with('-') {
        Err(format!("the {kind} name `{name}` cannot start with `-`"))
    } else {
        Ok(())
    }
}

/// The characters that are not between square brackets, with their offsets. Brackets count as outside.
fn outside_brackets(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0_usize;
    text.char_indices().filter(move |(_, character)| {
        depth = depth.saturating_sub(usize::from(*character == ']'));
        let outside = depth == 0;
        depth += usize::from(*character == '[');
        outside
    })
}

pub fn split_port(text: &str) -> Result<(&str, Option<u16>), String> {
    let colons: Vec<_> = outside_brackets(text).filter(|(_, character)| *character == ':').collect();
    // More colons than one make an IPv6 address, which needs brackets to have a port.
    let (host, port) = match colons[..] {
        [(at, _)] => (&text[..at], Some(&text[at + 1..])),
        _ => (text, None),
    };
    let port = port.map(|port| {
        port.parse()
            .ok()
            .filter(|port| *port != 0)
            .ok_or_else(|| format!("the port after the colon in `{text}` must be a number from 1 to 65535"))
    });
    let is_wrapped = outside_brackets(host).map(|(_, character)| character).eq(['[', ']']);
    let inner = is_wrapped.then(|| &host[1..host.len() - 1]);
    let is_range = |inner: &str| !inner.contains("::") && matches!(inner.matches(':').count(), 1 | 2);
    Ok((inner.filter(|inner| !is_range(inner)).unwrap_or(host), port.transpose()?))
}

/// Every name that the ranges in `text` stand for. The last range varies fastest.
pub fn expand(text: &str) -> Result<Vec<String>, String> {
    check_name("host", text)?;
    let mut names = vec![String::new()];
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('[') {
        let (range, after) =
            after.split_once(']').ok_or_else(|| format!("a `[` in `{text}` is not closed"))?;
        let steps = steps(range, MAX_HOSTS_IN_RANGE / names.len() as u64)
            .map_err(|reason| format!("the range `[{range}]` {reason}"))?;
        names = (names.iter())
            .flat_map(|name| steps.iter().map(move |step| format!("{name}{before}{step}")))
            .collect();
        rest = after;
    }
    if text.matches(']').count() != text.matches('[').count() {
        return Err(format!("a `]` in `{text}` has no `[`"));
    }
    Ok(names.into_iter().map(|name| name + rest).collect())
}

fn steps(range: &str, limit: u64) -> Result<Vec<String>, String> {
    const FORM: &str = "must be like `[1:20]`, `[01:20]`, `[a:f]` or, with a stride, `[0:20:2]`";
    let (first, last, stride) = match range.split(':').collect::<Vec<_>>()[..] {
        [first, last] => (first, last, 1),
        [first, last, stride] => (first, last, stride.parse().ok().filter(|stride| *stride > 0).ok_or(FORM)?),
        _ => return Err(FORM.into()),
    };
    let first = if first.is_empty() { "0" } else { first };
    let letter = |bound: &str| LETTERS.find(bound).filter(|_| bound.len() == 1).map(|at| at as u64);
    let letters = letter(first).zip(letter(last));
    let (from, to) = letters.or_else(|| first.parse().ok().zip(last.parse().ok())).ok_or(FORM)?;
    let width = if first.len() > 1 && first.starts_with('0') { first.len() } else { 0 };
    if width != 0 && last.len() != width {
        return Err("starts with a zero, so both ends need the same number of digits".into());
    }
    if from > to {
        return Err("ends before it starts".into());
    }
    if (to - from) / stride as u64 >= limit {
        return Err(format!("makes more than {MAX_HOSTS_IN_RANGE} hosts of one name"));
    }
    let name = |step: u64| match letters.and(usize::try_from(step).ok()) {
        Some(at) => LETTERS[at..=at].to_owned(),
        None => format!("{step:0width$}"),
    };
    Ok((from..=to).step_by(stride).map(name).collect())
}
