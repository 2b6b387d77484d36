use crate::expr::{Term, TermKind};
use crate::graph::Kind;
use crate::lint::Linter;
use crate::lint::rule::rule;
use crate::lint::terms::{field, name_read};
use crate::lint::trace::Instance;
use crate::syntax::Comparison;

rule! {
    /// Versions are ordered as strings or as floats.
    ///
    /// As text, "3.10" comes before "3.9", and as a float it is 3.1. The rule looks at `<`, `<=`, `>` and `>=`, and
    /// at `sort`, `min` and `max`. A string is taken for a version if it may be dotted numbers, or has `version`
    /// in its name. Equality is left alone.
    ///
    /// ```play
    /// let status = etcdctl("status")
    /// debug("too old") when status.version < "3.10"
    /// ```
    ///
    /// Write instead:
    ///
    /// ```play
    /// let status = etcdctl("status")
    /// debug("too old") when version(status.version) < "3.10"
    /// ```
    name: "version-as-string",
    is_hazard: false,
}

const AS_STRINGS: &str = r#"this orders versions as strings, by which "3.10" is less than "3.9""#;
const AS_FLOATS: &str = "this orders versions as floats, by which 3.10 is less than 3.9";

fn check(linter: &Linter) {
    let types = &linter.program.types;
    let report = |message, term: &Term| {
        let help = "convert with `version(…)`, or a list with `map(\"version\")`";
        linter.report(linter.warning(message, &term.span).help(help));
    };
    linter.each_term(|term, instance| match &term.kind {
        TermKind::Compare(first, chain) => {
            let lefts = [&**first].into_iter().chain(chain.iter().map(|(_, side)| side));
            for (left, (_, right)) in lefts.zip(chain).filter(|(_, (sign, _))| orders(*sign)) {
                let are_strings = [left, right].iter().all(|side| types.of(side).kind() == Kind::String);
                if are_strings && (is_version(left, instance) || is_version(right, instance)) {
                    report(AS_STRINGS, term);
                } else if is_float_of_version(left) || is_float_of_version(right) {
                    report(AS_FLOATS, term);
                }
            }
        }
        TermKind::Filter(name, arguments) if matches!(name.as_str(), "sort" | "min" | "max") => {
            if let Some(list) = arguments.positional.first()
                && types.of(list).item().kind() == Kind::String
                && is_version(list, instance)
            {
                report(AS_STRINGS, term);
            }
        }
        _ => {}
    });
}

fn orders(sign: Comparison) -> bool {
    matches!(sign, Comparison::Less | Comparison::LessEqual | Comparison::Greater | Comparison::GreaterEqual)
}

/// Or a list of them.
fn is_version<'a>(term: &'a Term, instance: &Instance<'a>) -> bool {
    let fact = instance.fact(term);
    let fact = if fact.is_list() { fact.item() } else { fact };
    fact.known().any(is_dotted) || is_named_version(term)
}

/// Four parts are more likely an address.
fn is_dotted(text: &str) -> bool {
    let numbers = text.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
    (2..=3).contains(&numbers.split('.').count())
        && numbers.split('.').all(|part| part.parse::<u16>().is_ok())
}

fn is_named_version(term: &Term) -> bool {
    match &term.kind {
        TermKind::Filter(name, arguments) if name == "map" => {
            let mut attributes = arguments.named.iter().filter_map(|(_, name)| name.as_literal()?.as_str());
            attributes.any(|name| name.contains("version"))
        }
        TermKind::Filter(name, arguments)
            if matches!(name.as_str(), "list" | "unique" | "trim" | "default" | "string") =>
        {
            arguments.positional.first().is_some_and(is_named_version)
        }
        _ => {
            name_read(term).or(field(term).map(|(_, name)| name)).is_some_and(|name| name.contains("version"))
        }
    }
}

/// A major version is one number, so any number will do for it.
fn is_float_of_version(term: &Term) -> bool {
    let TermKind::Filter(name, arguments) = &term.kind else { return false };
    let is_whole = |subject: &Term| is_named_version(subject) && !subject.span.text().contains("major");
    name == "float" && arguments.positional.first().is_some_and(is_whole)
}
