//! What filters, tests and methods give.

use super::expression::{Applied, Argument};
use super::{Expression, Holds};

/// They give some of the items of their list.
pub const KEEPS_ITEMS: [&str; 12] = [
    "difference",
    "intersect",
    "list",
    "reject",
    "rejectattr",
    "reverse",
    "select",
    "selectattr",
    "shuffle",
    "sort",
    "union",
    "unique",
];

pub fn outcome(kind: Applied, name: &str, subject: &Expression, arguments: &[Argument]) -> Holds {
    let argument = |index: usize| arguments.get(index).map_or(Holds::Text, |(_, value)| value.holds.clone());
    let holds = &subject.holds;
    match name {
        _ if kind == Applied::Test => Holds::Bool,
        "bool" | "startswith" | "endswith" => Holds::Bool,
        _ if kind == Applied::Method && name.starts_with("is") => Holds::Bool,
        "int" | "float" | "length" | "count" | "abs" | "round" | "find" | "rfind" | "index" => Holds::Number,
        "default" | "d" if arguments.first().is_some_and(|(_, value)| value.is_named("omit")) => {
            Holds::Unknown
        }
        "default" | "d" if arguments.len() > 1 && matches!(holds, Holds::Optional) => Holds::Unknown,
        "default" | "d" => holds.or(&argument(0)),
        "ternary" => argument(0).or(&argument(1)),
        "mandatory" => holds.clone(),
        "lower" | "upper" | "trim" | "strip" | "string" | "basename" | "dirname" => Holds::joined([holds]),
        "b64encode" | "hash" | "checksum" | "md5" | "sha1" | "to_uuid" => Holds::Word,
        "join" if kind == Applied::Filter => Holds::joined([&holds.item(), &argument(0)]),
        "to_json" | "to_nice_json" | "to_yaml" | "to_nice_yaml" | "quote" | "indent" | "comment" => {
            Holds::Line
        }
        "replace" if matches!(holds, Holds::Word) && !matches!(argument(1), Holds::Line) => Holds::Word,
        "join" | "replace" | "regex_replace" | "regex_escape" | "b64decode" | "format" => Holds::Text,
        "regex_search" => Holds::Optional,
        "keys" | "split" | "splitlines" => Holds::list(Holds::Text),
        "first" | "last" | "min" | "max" | "random" => holds.item(),
        "union" => Holds::list(holds.item().or(&argument(0).item())),
        _ if KEEPS_ITEMS.contains(&name) && name != "reverse" => Holds::list(holds.item()),
        "dict2items" => Holds::list(Holds::Map),
        "map" | "flatten" | "values" | "items" | "zip" | "product" | "regex_findall" => {
            Holds::list(Holds::Unknown)
        }
        "combine" | "items2dict" => Holds::Map,
        _ => Holds::Unknown,
    }
}
