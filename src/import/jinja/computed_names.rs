//! Variables that are read or listed by names that only the run knows.
//!
//! `host.vars` has the inventory's, the inputs and what was `set`. Those that have become `let`s and parameters are
//! put in a map of their own.

use super::expression::Argument;
use super::magic::own_host;
use super::translate::Translator;
use super::{Converted, Expression, Holds, Piece, unsupported};
use crate::expr::jinja::perform_test;

/// Of the variables that a computed name may stand for.
const MOST_CANDIDATES: usize = 24;

impl Translator<'_> {
    /// `vars[name]` and `lookup('vars', name)`.
    pub fn by_name(&mut self, name: &Expression, keys: &[Expression]) -> Converted<Expression> {
        if let Some(name) = name.plain() {
            return self.variable(name, keys);
        }
        let candidates = self.candidates(name);
        let stored = self.host_variables().index(name.clone());
        Ok(match self.table(&candidates, name)? {
            Some(table) => table.index(name.clone()).filter("default", vec![stored]),
            None => stored,
        })
    }

    /// `query('vars', terms)`.
    pub fn values_of(&mut self, terms: &[Argument]) -> Converted<Expression> {
        if let [(None, names)] = terms
            && let Holds::Variable(candidates) = names.holds.item()
        {
            let values = |names: Expression, among| {
                names.filter("map", vec![Expression::string("extract"), among]).filter("list", vec![])
            };
            let Some(table) = self.table(&candidates, names)? else {
                return Ok(values(names.clone(), self.host_variables()));
            };
            let [own, others] = ["select", "reject"]
                .map(|filter| names.clone().filter(filter, vec![Expression::string("in"), table.clone()]));
            return Ok(values(own, table).binary("+", values(others, self.host_variables())));
        }
        let values = terms.iter().map(|(option, name)| match option {
            None if name.holds.is_text() => self.by_name(name, &[]),
            _ => Err(unsupported("the variables that `vars` finds are only known in the run")),
        });
        values.collect::<Converted<_>>().map(Expression::list)
    }

    /// `query('varnames', patterns)`.
    pub fn names_matching(&mut self, patterns: &[Argument]) -> Converted<Expression> {
        let [(None, pattern)] = patterns else {
            return Err(unsupported("`varnames` converts with one pattern only; join them with `|`"));
        };
        let mut candidates = Vec::new();
        if let Some(pattern) = pattern.plain() {
            candidates =
                self.defined(|name| perform_test("search", &[name.into(), pattern.into()]) == Ok(true));
        } else {
            self.names.note("`varnames` finds only inputs, what was `set` and the inventory's variables");
        }
        let all = self.host_variables().filter("list", vec![]);
        let mut found = all.filter("select", vec![Expression::string("search"), pattern.clone()]);
        if let Some(table) = self.table(&candidates, pattern)? {
            found = table.filter("list", vec![]).filter("union", vec![found]);
        }
        Ok(found.holding(Holds::list(Holds::Variable(candidates))))
    }

    /// The playbook's variables that the name could spell.
    fn candidates(&mut self, name: &Expression) -> Vec<String> {
        if let Holds::Variable(candidates) = &name.holds {
            return candidates.clone();
        }
        let parts = name.concatenated().into_iter().map(|piece| match piece {
            Piece::Text(text) => glob::Pattern::escape(&text),
            Piece::Value(_) => "?*".into(),
        });
        let pattern = glob::Pattern::new(&parts.collect::<String>()).unwrap_or_default();
        self.defined(|candidate| pattern.matches(candidate))
    }

    fn defined(&mut self, fits: impl Fn(&str) -> bool) -> Vec<String> {
        let mut names = self.names.defined();
        names.retain(|name| fits(name));
        names.sort();
        names.dedup();
        names
    }

    fn host_variables(&mut self) -> Expression {
        self.needs("host");
        own_host().settled()
    }

    /// A map of those that `host.vars` lacks, if there are any. `chooser` is what picks among them.
    fn table(&mut self, candidates: &[String], chooser: &Expression) -> Converted<Option<Expression>> {
        if candidates.len() > MOST_CANDIDATES {
            return Err(unsupported(format!(
                "`{chooser}` could name too many variables; keep them in a map"
            )));
        }
        let outer = std::mem::replace(&mut self.guarded, true);
        let values: Converted<Vec<_>> = candidates.iter().map(|name| self.variable(name, &[])).collect();
        self.guarded = outer;
        let mut entries = Vec::new();
        for (name, value) in candidates.iter().zip(values?) {
            let is_input = value.is_named(name) && self.names.is_input(name);
            if !is_input && !value.is_named(&format!("host.vars.{name}")) {
                entries.push((Expression::string(name), value.or_omit()));
            }
        }
        Ok((!entries.is_empty()).then(|| Expression::map(entries)))
    }
}
