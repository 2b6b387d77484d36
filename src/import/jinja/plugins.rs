//! The filters, tests and lookups that a text names, and whether rollplay has them.

use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;

use super::expression::Applied;
use super::{Converted, short_name, unsupported};
use crate::expr::jinja::{entries, filter_names, is_lookup, test_names};

/// They come from programs or parts of Ansible that rollplay does not ask.
const LACKING: [&str; 5] = [
    "ansible_config_file",
    "ansible_collection_name",
    "ansible_dependent_role_names",
    "ansible_search_path",
    "ansible_facter",
];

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

pub fn require_lookup(name: &str) -> Converted<()> {
    let name = short_name(name);
    let is_known = entries().iter().any(|entry| entry.kind == "lookup" && entry.names.contains(&name));
    if is_known { Ok(()) } else { Err(unsupported(format!("there is no lookup `{name}`"))) }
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

pub fn require_plugins(text: &str) -> Converted<()> {
    let tokens = tokens(text);
    for start in 0..tokens.len() {
        match &tokens[start..] {
            [Token::Pipe, rest @ ..] => _ = known(Applied::Filter, &dotted(rest))?,
            [Token::Dot, ..] => {}
            [_, Token::Ident("is"), Token::Ident("not"), rest @ ..] | [_, Token::Ident("is"), rest @ ..]
                if matches!(rest.first(), Some(Token::Ident(_))) =>
            {
                known(Applied::Test, &dotted(rest).to_lowercase())?;
            }
            [_, Token::Ident(function), Token::ParenOpen, name, Token::Comma, ..] if is_lookup(function) => {
                string_in(name).map(require_lookup).transpose()?;
            }
            [_, Token::Ident(name), ..]
                if LACKING.contains(name) || name.starts_with("facter_") || name.starts_with("ohai_") =>
            {
                return Err(unsupported(format!("rollplay has nothing like `{name}`")));
            }
            _ => {}
        }
    }
    Ok(())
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
