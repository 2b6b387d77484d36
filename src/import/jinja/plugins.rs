//! The filters, tests and lookups that a text names, and whether rollplay has them.

use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;

use super::expression::Applied;
use super::{Converted, short_name, unsupported};
use crate::expr::jinja::{entries, filter_names, is_lookup, test_names};

/// They come from parts of Ansible that rollplay has nothing like.
const LACKING: [&str; 3] = ["ansible_config_file", "ansible_dependent_role_names", "ansible_search_path"];

/// Old playbooks write tests as filters.
pub(super) fn known(kind: Applied, name: &str) -> Converted<(Applied, &str)> {
    let name = short_name(name);
    match kind {
        // Ours of this name makes a version; Ansible's compares one.
        Applied::Filter if name != "version" && filter_names().contains(&name) => Ok((kind, name)),
        _ if test_names().contains(&name) => Ok((Applied::Test, name)),
        Applied::Filter => Err(unsupported(format!("there is no filter `{name}`"))),
        _ => Err(unsupported(format!("there is no test `{name}`"))),
    }
}

pub(super) fn known_lookup(name: &str) -> Option<&str> {
    let name = short_name(name);
    entries().iter().any(|entry| entry.kind == "lookup" && entry.names.contains(&name)).then_some(name)
}

fn tokens(text: &str) -> Vec<Token<'_>> {
    tokenize(text, false, SyntaxConfig::default()).map_while(Result::ok).map(|(token, _)| token).collect()
}

fn string_in<'t>(token: &'t Token) -> Option<&'t str> {
    match token {
        Token::Str(text) => Some(text),
        Token::String(text) => Some(text),
        _ => None,
    }
}

/// Those inside its `{{ }}` and `{% %}`.
pub fn strings_in(text: &str) -> Vec<String> {
    tokens(text).iter().filter_map(string_in).map(str::to_owned).collect()
}

/// The kind and name of each that rollplay lacks. The error is a variable of Ansible's that it lacks.
pub fn foreign_plugins(text: &str) -> Converted<Vec<(&'static str, String)>> {
    let (tokens, mut foreign) = (tokens(text), Vec::new());
    for start in 0..tokens.len() {
        let mut applied = |kind, word, name: String| {
            // A template may write `is None`.
            if known(kind, &name).is_err() && known(kind, &name.to_lowercase()).is_err() {
                foreign.push((word, name));
            }
        };
        match &tokens[start..] {
            [Token::Pipe, rest @ ..] => applied(Applied::Filter, "filter", dotted(rest)),
            [Token::Dot, ..] => {}
            [_, Token::Ident("is"), Token::Ident("not"), rest @ ..] | [_, Token::Ident("is"), rest @ ..] => {
                applied(Applied::Test, "test", dotted(rest));
            }
            [_, Token::Ident(function), Token::ParenOpen, name, Token::Comma, ..] if is_lookup(function) => {
                foreign.extend(
                    string_in(name)
                        .filter(|name| known_lookup(name).is_none())
                        .map(|name| ("lookup", name.into())),
                );
            }
            [_, Token::Ident(name), ..]
                if LACKING.contains(name) || name.starts_with("facter_") || name.starts_with("ohai_") =>
            {
                return Err(unsupported(format!("rollplay has nothing like `{name}`")));
            }
            _ => {}
        }
    }
    foreign.retain(|(_, name)| !name.is_empty());
    Ok(foreign)
}

fn dotted(tokens: &[Token]) -> String {
    match tokens {
        [Token::Ident(name), Token::Dot, rest @ ..] => {
            format!("{name}.{}", dotted(&rest[..rest.len().min(8)]))
        }
        [Token::Ident(name), ..] => (*name).to_owned(),
        _ => String::new(),
    }
}
