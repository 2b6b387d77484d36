//! Functions, lookups, and the lists that `with_*` loops over.

use super::expression::{Argument, positional};
use super::template::{Rendering, template_file};
use super::translate::Translator;
use super::{
    Converted, Expression, Form, Holds, Names, Piece, Search, placed, short_name, unsupported, value,
};
use crate::expr::jinja::{entries, function_names};
use crate::value::yaml::Node;

/// The list that `with_NAME` loops over.
pub fn lookup(name: &str, terms: &Node, names: &mut dyn Names) -> Converted<Expression> {
    let given = value(terms, names)?;
    placed(looped(short_name(name), given, names), &terms.span)
}

fn looped(name: &str, given: Expression, names: &mut dyn Names) -> Converted<Expression> {
    let is_list = matches!(given.holds, Holds::List(_));
    let terms = given.items().map_or_else(|| vec![given.clone()], <[_]>::to_vec);
    Ok(match (name, terms.as_slice()) {
        ("list", _) if is_list => given,
        ("items", _) => flattened(given),
        ("vars", _) => Translator::new(names).values_of(&positional(terms))?,
        ("varnames", _) => Translator::new(names).names_matching(&positional(terms))?,
        ("dict", [map]) => map.clone().filter("dict2items", vec![]),
        ("nested" | "cartesian" | "together" | "subelements", _) if given.items().is_none() => {
            return Err(unsupported(format!("the terms of `with_{name}` must be written as a list")));
        }
        ("indexed_items" | "random_choice" | "list", _) if given.items().is_none() => {
            return Ok(match name {
                "list" => given,
                "random_choice" => Expression::list(vec![given.filter("random", vec![])]),
                _ => found("query", name, positional(vec![given]), names)?,
            });
        }
        _ => found("query", name, positional(terms), names)?,
    })
}

/// `with_items` takes a lone value as a list of one, and the lists in its list apart.
fn flattened(given: Expression) -> Expression {
    let is_flat = |holds: &Holds| !matches!(holds, Holds::Unknown | Holds::Optional | Holds::List(_));
    let flatten = |list: Expression, levels| list.filter("flatten", vec![Expression::integer(levels)]);
    match (given.items(), &given.holds) {
        (Some(items), _) if items.iter().all(|item| is_flat(&item.holds) || item.is_word()) => given,
        (Some([only]), _) if matches!(only.holds, Holds::List(_)) => only.clone(),
        (_, Holds::List(item)) if is_flat(item) => given,
        (_, Holds::List(item)) => {
            let holds = Holds::list(item.item());
            flatten(given, 1).holding(holds)
        }
        (_, holds) if is_flat(holds) => Expression::list(vec![given]),
        _ => flatten(Expression::list(vec![given]), 2),
    }
}

impl Translator<'_> {
    pub fn function(&mut self, function: &str, written: &[Argument]) -> Converted<Expression> {
        if function == "undef" {
            return Ok(Expression::list(vec![]).filter("first", vec![]));
        }
        if !matches!(function, "lookup" | "query" | "q") {
            // A template also has its macros, `namespace` and the like.
            if !self.in_template && !function_names().contains(&function) {
                return Err(unsupported(format!("there is no function `{function}`")));
            }
            let holds = if function == "range" { Holds::list(Holds::Number) } else { Holds::Unknown };
            return Ok(Form::Call(function.into(), self.arguments(written)?).holding(holds));
        }
        let Some((name, terms)) =
            written.split_first().and_then(|((_, name), rest)| Some((name.plain()?, rest)))
        else {
            return Err(unsupported("a lookup's name must be written out"));
        };
        match (function, short_name(name), terms) {
            ("lookup", "vars", [(None, name)]) => {
                let name = self.value(name)?;
                self.by_name(&name, &[])
            }
            ("lookup", "vars", [(None, name), (Some(option), fallback)]) if option == "default" => {
                let read = Expression::name("vars", Holds::Unknown).index(name.clone());
                self.value(&read.filter("default", vec![fallback.clone()]))
            }
            ("query" | "q", "vars", _) => {
                let terms = self.arguments(terms)?;
                self.values_of(&terms)
            }
            ("query" | "q", "varnames", _) => {
                let patterns = self.arguments(terms)?;
                self.names_matching(&patterns)
            }
            ("lookup", "varnames", [_, (Some(option), _)]) if option == "wantlist" => {
                self.function("query", &written[..2])
            }
            ("lookup", "varnames", [_]) => {
                Ok(self.function("query", written)?.filter("join", vec![Expression::string(",")]))
            }
            (_, name, _) => {
                let outer = std::mem::replace(&mut self.renders_strings, true);
                let terms = self.arguments(terms);
                self.renders_strings = outer;
                found(function, name, terms?, self.names)
            }
        }
    }
}

fn found(function: &str, name: &str, terms: Vec<Argument>, names: &mut dyn Names) -> Converted<Expression> {
    if matches!(name, "vars" | "varnames") {
        return Err(unsupported(format!("the variables that `{name}` finds are only known in the run")));
    }
    if !entries().iter().any(|entry| entry.kind == "lookup" && entry.names.contains(&name)) {
        return Err(unsupported(format!("there is no lookup `{name}`")));
    }
    let reads_files = matches!(name, "file" | "fileglob" | "filetree" | "first_found");
    let reads_table = matches!(name, "ini" | "csvfile");
    let given = terms.iter().find(|(option, _)| option.as_deref() == Some("template_vars"));
    let given = given.map(|(_, variables)| given_names(variables)).transpose()?.unwrap_or_default();
    let is_list =
        function != "lookup" || terms.iter().any(|(option, _)| option.as_deref() == Some("wantlist"));
    let is_strict = !terms.iter().any(|(option, _)| option.as_deref() == Some("errors"));
    let mut arguments = vec![(None, Expression::string(name))];
    for (option, term) in terms {
        let term = match option {
            None if name == "template" => template_file(
                joined(&term),
                Rendering { given: given.clone(), ..Rendering::default() },
                names,
            )?,
            None if name == "password" => names.local_file(Search::Passwords, joined(&term))?,
            None if reads_files => located(term, names)?,
            None if reads_table => with_table(&term, names)?,
            Some(ref option) if reads_table && option == "file" => located(term, names)?,
            _ => term,
        };
        arguments.push((option, term));
    }
    let item = match name {
        "env" | "pipe" | "file" | "template" | "lines" | "password" => Holds::Text,
        "fileglob" | "first_found" | "sequence" | "inventory_hostnames" => Holds::Word,
        _ => Holds::Unknown,
    };
    let holds = match (is_list, is_strict && matches!(item, Holds::Text)) {
        (true, _) => Holds::list(item),
        (_, true) => item,
        _ => Holds::Unknown,
    };
    Ok(Form::Call(function.into(), arguments).holding(holds))
}

/// A term of a lookup that reads files: a path, a list of them, or the options of `first_found`.
fn located(term: Expression, names: &mut dyn Names) -> Converted<Expression> {
    match term.form {
        Form::List(items) => {
            items.into_iter().map(|item| located(item, names)).collect::<Converted<_>>().map(Expression::list)
        }
        Form::Map(options) => {
            let start =
                if options.iter().any(|(key, _)| key.plain() == Some("paths")) { "paths" } else { "files" };
            let options = options.into_iter().map(|(key, item)| {
                let item = if key.plain() == Some(start) { located(item, names)? } else { item };
                Ok((key, item))
            });
            options.collect::<Converted<_>>().map(Expression::map)
        }
        _ => names.local_file(Search::Files, joined(&term)),
    }
}

/// A term such as `port section=db file=app.ini`.
fn with_table(term: &Expression, names: &mut dyn Names) -> Converted<Expression> {
    const OPTION: &str = " file=";
    let mut pieces = Vec::new();
    for piece in term.concatenated() {
        let Some((before, rest)) =
            (if let Piece::Text(text) = &piece { text.split_once(OPTION) } else { None })
        else {
            pieces.push(piece);
            continue;
        };
        let (path, after) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
        if path.is_empty() || path.ends_with('/') {
            return Err(unsupported(
                "give a computed `file` as an option of the lookup, not inside its term",
            ));
        }
        let path = names.local_file(Search::Files, Expression::string(path))?;
        pieces.extend([
            Piece::Text(format!("{before}{OPTION}")),
            Piece::Value(path),
            Piece::Text(after.into()),
        ]);
    }
    Ok(Expression::interpolation(pieces).unwrapped())
}

/// A path that is put together with `+` or `~` shows its fixed parts as a string.
pub(super) fn joined(path: &Expression) -> Expression {
    Expression::interpolation(path.concatenated()).unwrapped()
}

fn given_names(variables: &Expression) -> Converted<Vec<(String, Expression)>> {
    let named = |name: &str| (name.to_owned(), Expression::name(name, Holds::Unknown));
    let names = match (&variables.form, &variables.holds) {
        (_, Holds::Record(fields)) => Some(fields.iter().map(|(name, _)| named(name)).collect()),
        (Form::Call(function, arguments), _) if function == "dict" => {
            arguments.iter().map(|(name, _)| name.as_deref().map(named)).collect()
        }
        _ => None,
    };
    names.ok_or_else(|| unsupported("the names in `template_vars` must be written out"))
}
