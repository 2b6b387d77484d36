//! `add_host` and `group_by`, which change the run's inventory.

use super::controller::{ControllerCall, term};
use crate::expr::{Evaluated, invalid, materialise};
use crate::graph::group_name;
use crate::inventory::Variable;
use crate::run::halt::Flow;
use crate::run::walk::{Attempt, Walker};
use crate::value::{self, Secret, Unknown, Value};

impl Walker {
    pub(super) async fn group_by(
        &mut self,
        ControllerCall { node, step, completion, cx }: ControllerCall<'_>,
    ) -> Flow<Attempt> {
        let Some(arguments) = self.arguments(node, step, &[], cx).await? else {
            return Ok(Attempt::unknown());
        };
        if arguments.secret {
            return Ok(completion.step_failed("a group's name cannot be made from a secret"));
        }
        let group = group_name(arguments.text("key").unwrap_or_default());
        let parents = arguments.names("parents").unwrap_or_else(|| vec!["all".into()]);
        let parents: Vec<_> = parents.iter().map(|parent| group_name(parent)).collect();
        let joined =
            self.run.world.edit_inventory(|inventory| inventory.group_by(self.host(), &group, &parents));
        Ok(match joined {
            Ok(changed) => Attempt::giving(
                changed,
                [("add_group", group.into()), ("parent_groups", parents.into_iter().collect())],
            ),
            Err(why) => completion.step_failed(why),
        })
    }

    pub(super) async fn add_host(
        &mut self,
        ControllerCall { node, step, completion, cx }: ControllerCall<'_>,
    ) -> Flow<Attempt> {
        let Some(arguments) = self.arguments(node, step, &["vars"], cx).await? else {
            return Ok(Attempt::unknown());
        };
        let mut variables = indexmap::IndexMap::new();
        if let Some(given) = term(step, "vars") {
            let map = self.value(given, cx).await?;
            if Unknown::is(&map) {
                return Ok(Attempt::unknown());
            }
            let entries = self
                .compute(&given.span, cx, |_| {
                    entries_of(&map)?.ok_or_else(|| invalid("`vars`: expected a map", &given.span))
                })
                .await?;
            variables
                .extend(entries.into_iter().map(|(name, value)| (name.to_string(), Variable::data(value))));
        }
        let groups = arguments.names("groups").unwrap_or_default();
        let name = arguments.text("name").unwrap_or_default();
        Ok(match self.run.world.edit_inventory(|inventory| inventory.add_host(name, &groups, variables)) {
            Ok(changed) => Attempt::giving(changed, [("name", name.into())]),
            Err(why) => completion.step_failed(why),
        })
    }
}

/// The entries of a map that is secret as a whole are each secret.
fn entries_of(map: &Value) -> Evaluated<Option<Vec<(Value, Value)>>> {
    Ok(match Secret::of(map) {
        Some(secret) => entries_of(secret.reveal())?
            .map(|all| all.into_iter().map(|(name, item)| (name, Secret::wrap(item))).collect()),
        None => value::entries(&materialise(map)?),
    })
}
