//! Breaks a long expression or call into lines. The formatter keeps the breaks, but makes none.

use std::ops::Range;

use crate::syntax::{Scanner, is_word};

/// Leaves room for the indentation, which is not known yet.
pub const WIDTH: usize = 100;
/// Each level is scanned again, so the depth is bounded.
const DEEPEST: usize = 60;
/// Loosest first.
const OPERATORS: [&[&str]; 5] = [&[" if ", " else "], &[" or "], &[" and "], &[" + ", " ~ "], &[" | "]];

/// `used` is the room that what stands before it takes.
pub fn wrap(text: &str, used: usize) -> String {
    match broken(text, used) {
        // A line may end inside brackets only.
        (text, true) => format!("({text})"),
        (text, false) => text,
    }
}

/// Also tells whether it broke a line outside all of the text's brackets.
fn broken(text: &str, used: usize) -> (String, bool) {
    if used > DEEPEST || text.lines().all(|line| used + line.len() <= WIDTH) {
        return (text.to_owned(), false);
    }
    let groups = groups(text);
    let brackets =
        groups.iter().filter(|group| !text[group.start..].starts_with(['"', '\'']) && group.len() > 2);
    let widest = brackets.max_by_key(|group| group.len());
    let is_most = widest.is_some_and(|group| used + text.len() - group.len() <= WIDTH / 2);
    let breaks =
        OPERATORS.iter().map(|marks| outside(text, &groups, marks)).find(|breaks| !breaks.is_empty());
    match (breaks, widest) {
        (Some(breaks), _) if !is_most => {
            let parts: Vec<_> = pieces(text, &breaks).map(|part| broken(part, used.min(8) + 2).0).collect();
            (parts.join("\n"), true)
        }
        (_, Some(group)) => (spread(text, group, used), false),
        _ => (text.to_owned(), false),
    }
}

fn spread(text: &str, group: &Range<usize>, used: usize) -> String {
    let (Some(head), Some(inner), Some(tail)) =
        (text.get(..=group.start), text.get(group.start + 1..group.end - 1), text.get(group.end - 1..))
    else {
        return text.to_owned();
    };
    let commas = outside(inner, &groups(inner), &[","]);
    if commas.is_empty() && !head.ends_with('{') {
        let is_named = text[..group.start].ends_with(is_word);
        return format!("{head}{}{tail}", broken(inner, used + if is_named { 4 } else { 2 }).0);
    }
    let items: Vec<_> = pieces(inner, &commas).map(|item| broken(item, used.min(8) + 2).0).collect();
    format!("{head}\n{}\n{tail}", items.join(",\n"))
}

/// The outermost strings and brackets.
fn groups(text: &str) -> Vec<Range<usize>> {
    let (mut scanner, mut groups) = (Scanner::new(text, 0), Vec::new());
    while scanner.at < text.len() {
        let outermost = scanner.open.first().map(|open| open.at);
        scanner.step();
        groups.extend(outermost.filter(|_| scanner.open.is_empty()).map(|start| start..scanner.at));
    }
    groups
}

fn outside(text: &str, groups: &[Range<usize>], marks: &[&str]) -> Vec<usize> {
    let is_free = |at: &usize| {
        groups.get(groups.partition_point(|group| group.end <= *at)).is_none_or(|group| group.start > *at)
    };
    let mut places: Vec<usize> =
        marks.iter().flat_map(|mark| text.match_indices(mark)).map(|(at, _)| at).filter(is_free).collect();
    places.sort_unstable();
    places
}

/// What lies between the places, each of which holds a comma or a space that is dropped.
fn pieces<'a>(text: &'a str, places: &[usize]) -> impl Iterator<Item = &'a str> {
    let starts = [0].into_iter().chain(places.iter().map(|at| at + 1));
    starts.zip(places.iter().copied().chain([text.len()])).map(|(start, end)| text[start..end].trim())
}
