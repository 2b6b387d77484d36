//! Filters, by subject. To add one, write its function and its row in the file's table.

mod address;
pub mod convert;
pub mod crypt;
mod encode;
mod json;
pub mod layout;
mod list;
pub mod map;
mod markup;
mod number;
mod order;
mod path;
mod query;
mod random;
mod records;
pub mod regex;
mod select;
pub mod set;
pub mod text;
mod url;
mod yaml;

use std::sync::LazyLock;

use super::args::Args;
use super::data::Outcome;
use super::table::{Row, Table};

pub type Run = fn(&Args) -> Outcome;
pub type Rows = &'static [Row<Run>];

pub static FILTERS: LazyLock<Table<Run>> = LazyLock::new(|| {
    let groups = [
        ("Defaults and types", convert::ROWS),
        ("Numbers", number::ROWS),
        ("Text", text::ROWS),
        ("Laying out text", layout::ROWS),
        ("Regular expressions", regex::ROWS),
        ("Paths", path::ROWS),
        ("URLs", url::ROWS),
        ("Addresses and networks", address::ROWS),
        ("HTML and XML", markup::ROWS),
        ("Encodings and digests", encode::ROWS),
        ("JSON", json::ROWS),
        ("YAML", yaml::ROWS),
        ("Lists", list::ROWS),
        ("Mapping and selecting", select::ROWS),
        ("Ordering", order::ROWS),
        ("Sets", set::ROWS),
        ("Maps", map::ROWS),
        ("Lists of maps", records::ROWS),
        ("Chance", random::ROWS),
    ];
    Table::new("filter", &groups)
});
