//! The three notations for etcd's settings: environment files, flags and YAML.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::path::Path;
use std::str::Chars;

use granit_parser::{Event, Parser, ScanError};

/// The assignments in a file that systemd reads with `EnvironmentFile=`.
pub fn env_file(text: &str) -> Vec<(String, String)> {
    let mut chars = text.chars().peekable();
    let mut assignments = Vec::new();
    while chars.peek().is_some() {
        let name: String = std::iter::from_fn(|| chars.next_if(|c| !"=\n".contains(*c))).collect();
        if chars.next() != Some('=') {
            continue;
        }
        if name.trim_start().starts_with(['#', ';']) {
            chars.find(|&c| c == '\n');
        } else {
            assignments.push((name.trim().to_owned(), env_value(&mut chars)));
        }
    }
    assignments
}

fn env_value(chars: &mut Peekable<Chars>) -> String {
    while chars.next_if(|c| " \t".contains(*c)).is_some() {}
    let mut quote = chars.next_if(|c| "'\"".contains(*c));
    let mut value = String::new();
    while let Some(c) = chars.next() {
        match c {
            '\n' if quote.is_none() => break,
            '\\' if quote != Some('\'') => value.extend(chars.next().filter(|&escaped| escaped != '\n')),
            _ if quote == Some(c) => quote = None,
            _ => value.push(c),
        }
    }
    value.trim_end().to_owned()
}

pub fn is_etcd(program: &str) -> bool {
    Path::new(program).file_name().is_some_and(|name| name == "etcd")
}

pub fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap_or_else(|| line.split_whitespace().map(str::to_owned).collect())
}

pub fn assignments(words: &[String]) -> BTreeMap<String, String> {
    words
        .iter()
        .filter_map(|word| word.split_once('='))
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

/// To systemd, a variable that is not set is empty.
pub fn expand(text: &str, variables: &BTreeMap<String, String>) -> String {
    crate::shared::variables::expand(text, &|name| Some(variables.get(name).cloned().unwrap_or_default()))
}

/// Go's flags: one dash or two, and the value after `=`, in the next word, or else true.
pub fn flags(arguments: &[String]) -> BTreeMap<String, String> {
    let mut words = arguments.iter().peekable();
    let mut flags = BTreeMap::new();
    while let Some(word) = words.find(|word| word.starts_with('-')) {
        let flag = word.trim_start_matches('-');
        let (name, value) = flag.split_once('=').unwrap_or_else(|| {
            (flag, words.next_if(|next| !next.starts_with('-')).map_or("true", String::as_str))
        });
        flags.insert(name.to_owned(), value.to_owned());
    }
    flags
}

/// A `--config-file`, by flag name. A list's items are joined with commas.
pub fn yaml(text: &str) -> Result<BTreeMap<String, String>, ScanError> {
    let mut values: BTreeMap<String, String> = BTreeMap::new();
    // The key whose value is being read, for each open map.
    let mut keys: Vec<Option<String>> = Vec::new();
    let mut lists = 0_usize;
    for event in Parser::new_from_str(text) {
        match event?.0 {
            Event::MappingStart { .. } => {
                keys.push(None);
                continue;
            }
            Event::MappingEnd { .. } => drop(keys.pop()),
            Event::SequenceStart { .. } => lists += 1,
            Event::SequenceEnd { .. } => lists = lists.saturating_sub(1),
            Event::Scalar { value, .. } => {
                if let Some(key @ None) = keys.last_mut() {
                    *key = Some(value.into_owned());
                    continue;
                }
                if let Some(name) = flag_name(&keys).filter(|_| !["", "~", "null"].contains(&&*value)) {
                    let joined = values.entry(name).or_default();
                    joined.extend([if joined.is_empty() { "" } else { "," }, &value]);
                }
            }
            Event::Alias { .. } => {}
            _ => continue,
        }
        if let Some(key) = keys.last_mut().filter(|_| lists == 0) {
            *key = None;
        }
    }
    Ok(values)
}

fn flag_name(keys: &[Option<String>]) -> Option<String> {
    match keys {
        [Some(name)] => Some(name.clone()),
        [Some(section), Some(name)] if section == "client-transport-security" => Some(name.clone()),
        [Some(section), Some(name)] if section == "peer-transport-security" => Some(format!("peer-{name}")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(pairs: impl IntoIterator<Item = (String, String)>) -> Vec<String> {
        pairs.into_iter().map(|(name, value)| format!("{name}={value}")).collect()
    }

    #[test]
    fn environment_files_are_read_as_systemd_reads_them() {
        let text = "#[member]\n# A=\"it's\n A = \"x \\\"y\\\"\" \r\nB='1\n2'\nC=a\\\nb # c\nnoise\nD=";
        assert_eq!(shown(env_file(text)), ["A=x \"y\"", "B=1\n2", "C=ab # c", "D="]);
    }

    #[test]
    fn variables_are_filled_in() {
        let variables = BTreeMap::from([("A".into(), "1".into())]);
        assert_eq!(expand("x $A-${A}b $MISSING.", &variables), "x 1-1b .");
    }

    #[test]
    fn flags_take_every_form() {
        let words = shlex::split("--debug -name a --urls=x=y --last").unwrap();
        assert_eq!(shown(flags(&words)), ["debug=true", "last=true", "name=a", "urls=x=y"]);
    }

    #[test]
    fn yaml_keys_become_flag_names() {
        let text = "name: 'a' # b\nwal-dir:\nlog-outputs: [x, y]\npeer-transport-security:\n  ca-file: p\n\
                    client-transport-security: {cert-file: c}\ndebug: false\n";
        assert_eq!(
            shown(yaml(text).unwrap()),
            ["cert-file=c", "debug=false", "log-outputs=x,y", "name=a", "peer-ca-file=p"]
        );
    }
}
