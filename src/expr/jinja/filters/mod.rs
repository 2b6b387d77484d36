//! Filters, with a file for each subject. Its `ROWS` are all that the evaluator, `check` and the manual need.

pub mod crypt;
mod query;

use std::sync::LazyLock;

use super::args::Run;
use super::table::Table;

macro_rules! subjects {
    ($($file:ident: $heading:literal,)*) => {
        $(pub mod $file;)*

        pub static FILTERS: LazyLock<Table<Run>> =
            LazyLock::new(|| Table::new("filter", &[$(($heading, $file::ROWS)),*]));
    };
}

subjects! {
    convert: "Defaults and types",
    number: "Numbers",
    period: "Lengths of time",
    text: "Text",
    layout: "Laying out text",
    regex: "Regular expressions",
    path: "Paths",
    url: "URLs",
    address: "Addresses and networks",
    hardware: "Hardware addresses",
    markup: "HTML and XML",
    encode: "Encodings and digests",
    json: "JSON",
    yaml: "YAML",
    tables: "INI and CSV",
    list: "Lists",
    select: "Mapping and selecting",
    order: "Ordering",
    set: "Sets",
    map: "Maps",
    records: "Lists of maps",
    random: "Chance",
}
