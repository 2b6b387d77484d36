//! The names of plays and tasks, as labels.

use super::Converter;
use crate::import::jinja::{self, Expression, Piece};
use crate::import::project::yaml::{self, Keywords};
use crate::value::yaml::Node;

impl Converter<'_> {
    /// A name that Ansible cannot work out is shown as it is written.
    pub fn label(&mut self, name: &Node) -> Expression {
        let is_known =
            |name: &str| self.variables.is_bound(name) || self.variables.is_assigned_since(name, 0);
        let is_sure = jinja::reads(name).iter().all(|read| read.guarded || is_known(&read.name));
        let written = Expression::string(name.text().trim());
        match jinja::text(name, self) {
            Ok(label) if yaml::is_templated(name) && is_sure => label,
            Ok(label) if yaml::is_templated(name) => {
                let pieces = label.pieces().unwrap_or_default().iter().cloned().map(|piece| match piece {
                    Piece::Value(value) => {
                        Piece::Value(value.filter("default", vec![Expression::string("?")]))
                    }
                    text @ Piece::Text(_) => text,
                });
                Expression::interpolation(pieces.collect())
            }
            _ => written,
        }
    }

    pub fn step_label(&mut self, task: &Keywords) -> Option<Expression> {
        let name = self.label(task.get("name")?);
        let control = task.get("loop_control").and_then(|control| Keywords::of(control, "").ok());
        let Some(item) = control
            .as_ref()
            .and_then(|control| control.get("label"))
            .filter(|label| label.scalar().is_some())
        else {
            return Some(name);
        };
        Some(Expression::interpolation(vec![
            Piece::Value(name),
            Piece::Text(": ".into()),
            Piece::Value(self.label(item)),
        ]))
    }
}
