//! `meta`.

use super::Converter;
use super::task::heading;
use crate::import::action::Action;
use crate::import::jinja::Converted;
use crate::import::output::Statement;
use crate::import::project::yaml::{Keywords, refusal};
use crate::value::yaml::Node;

impl Converter<'_> {
    pub fn meta(&mut self, task: &Keywords, action: &Action) -> Converted<Vec<String>> {
        let what = action.free_form.as_ref().map_or("", Node::text);
        let condition = self.condition(&self.conditions(task))?;
        let statement = match what.trim() {
            "flush_handlers" => {
                self.foresee_handlers();
                let flush = vec!["flush".to_owned()];
                condition.map_or_else(
                    || Statement::new("flush"),
                    |condition| Statement::branch(&condition, &flush),
                )
            }
            ending @ ("end_host" | "end_play") => {
                self.differs("handlers that were notified still run");
                if ending == "end_play" && condition.is_some() {
                    self.differs("each host tests the condition for itself");
                }
                Statement::new("end()").with(self.tags(task)).under(condition.as_ref(), false)
            }
            "noop" => return Ok(heading(task)),
            other => return Err(refusal(format!("`meta: {other}` has no counterpart"), &task.node)),
        };
        Ok([heading(task), statement.lines(None)].concat())
    }
}
