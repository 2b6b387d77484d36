//! `**map` in a call, where the map's keys can be seen.

use super::checker::Checker;
use super::finding::Finding;
use super::{Kind, Shape};
use crate::diag::Span;
use crate::expr::Term;
use crate::graph::spread::{Matcher, not_a_map};

/// What a call's maps may give.
pub(super) struct Entries<'t> {
    /// Each with the number of its parameter, and its map.
    pub known: Vec<(usize, Shape, &'t Span)>,
    /// They may have keys that only the run can tell.
    pub is_open: bool,
}

impl Checker<'_> {
    pub fn spreads<'t>(&mut self, maps: &'t [Term], mut matcher: Matcher) -> Entries<'t> {
        let mut entries = Entries { known: vec![], is_open: false };
        for map in maps {
            let shape = self.term(map);
            if shape.is_all(|form| form.kind() != Kind::Map) {
                self.find(Finding::new(not_a_map(&shape.describe(), &map.span)));
            }
            entries.is_open |= shape.as_record().is_none_or(|record| record.rest.is_some());
            let fields = shape.as_record().into_iter().flat_map(|record| &record.fields);
            for (key, (value, _)) in fields.filter(|(_, (value, _))| !value.is_never()) {
                match matcher.place(key) {
                    Ok(index) => {
                        entries.known.push((index, value.clone().secret_if(shape.is_secret()), &map.span));
                    }
                    Err(error) => {
                        entries.is_open = true;
                        self.find(Finding::new(error.at(&map.span)));
                    }
                }
            }
        }
        entries
    }
}
