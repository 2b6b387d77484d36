//! `group_by`: puts the host in a group that the step computes.

use super::Ending;
use crate::graph::{Node, Step, group_name};
use crate::run::halt::Flow;
use crate::run::walk::{Attempt, Context, Walker};
use crate::value::StepResult;

impl Walker {
    pub(super) async fn group_by(
        &mut self,
        node: &'static Node,
        step: &'static Step,
        ending: &Ending,
        cx: &Context,
    ) -> Flow<Attempt> {
        let Some(arguments) = self.arguments(node, step, &[], cx).await? else {
            return Ok(Attempt::unknown());
        };
        if arguments.secret {
            return Ok(ending.step_failed("a group's name cannot be made from a secret"));
        }
        let group = group_name(arguments.text("key").unwrap_or_default());
        let parents = arguments.names("parents").unwrap_or_else(|| vec!["all".into()]);
        let parents: Vec<_> = parents.iter().map(|parent| group_name(parent)).collect();
        let joined =
            self.run.world.edit_inventory(|inventory| inventory.group_by(self.host(), &group, &parents));
        Ok(match joined {
            Ok(changed) => {
                let fields = [
                    ("add_group".into(), group.into()),
                    ("parent_groups".into(), parents.into_iter().collect()),
                ];
                Attempt::of(StepResult { changed, fields: fields.into(), ..StepResult::default() })
            }
            Err(why) => ending.step_failed(why),
        })
    }
}
