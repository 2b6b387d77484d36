//! What an edit does to the data, whatever its text.

use serde_json::{Value, json};

use super::key::{self, Step};
use super::{Edit, State};
use crate::yaml::tree::is_alias;

pub fn apply(edit: &Edit, root: &mut Value) -> Result<(), String> {
    let steps = key::parse(&edit.key)?;
    match (edit.state, &edit.value) {
        (State::Absent, None) => remove(root, &steps)?,
        (State::Absent, Some(item)) => {
            if let Some(found) = find(root, &steps)?.filter(|found| !found.is_null()) {
                list(found)?.retain(|other| other != item);
            }
        }
        (_, None) => return Err("`value` is missing".into()),
        (State::Present, Some(value)) => make(root, &steps)?.clone_from(value),
        (State::Appended, Some(item)) => {
            let items = list(make(root, &steps)?)?;
            if !items.contains(item) {
                items.push(item.clone());
            }
        }
        (State::Merged, Some(entries @ Value::Object(_))) => merge(make(root, &steps)?, entries)?,
        (State::Merged, Some(_)) => return Err("only a map can be merged".into()),
    }
    Ok(())
}

fn remove(root: &mut Value, steps: &[Step]) -> Result<(), String> {
    let (last, above) = steps.split_last().ok_or("the whole document cannot be removed")?;
    match (find(root, above)?, last) {
        (None | Some(Value::Null), _) => {}
        (Some(Value::Object(map)), Step::Key(name)) => drop(map.shift_remove(name)),
        (Some(Value::Array(items)), step) => drop(step.place(items)?.map(|place| items.remove(place))),
        (Some(other), step) => return Err(lacks(other, step)),
    }
    Ok(())
}

fn find<'a>(mut value: &'a mut Value, steps: &[Step]) -> Result<Option<&'a mut Value>, String> {
    for step in steps {
        let next = match (value, step) {
            (Value::Null, _) => None,
            (Value::Object(map), Step::Key(name)) => map.get_mut(name),
            (Value::Array(items), step) => step.place(items)?.map(|place| &mut items[place]),
            (other, step) => return Err(lacks(other, step)),
        };
        let Some(next) = next else { return Ok(None) };
        value = next;
    }
    Ok(Some(value))
}

/// Like [`find`], but adds what is missing.
fn make<'a>(mut value: &'a mut Value, steps: &[Step]) -> Result<&'a mut Value, String> {
    for (depth, step) in steps.iter().enumerate() {
        if value.is_null() {
            *value = if matches!(step, Step::Key(_)) { json!({}) } else { json!([]) };
        }
        value = match (value, step) {
            (Value::Object(map), Step::Key(name)) => {
                if map.contains_key("<<") && !map.contains_key(name) && depth + 1 < steps.len() {
                    return Err(format!(
                        "{step} may come from a `<<` merge, which a new map would hide. Set all of it"
                    ));
                }
                map.entry(name).or_insert(Value::Null)
            }
            (Value::Array(items), step) => {
                let place = step.place(items)?.unwrap_or(items.len());
                match step {
                    _ if place < items.len() => {}
                    Step::Having(field, wanted) => items.push(json!({field: wanted})),
                    Step::Index(index) if usize::try_from(*index) == Ok(place) => items.push(Value::Null),
                    _ => return Err(format!("a list of {place} has no item {step}")),
                }
                &mut items[place]
            }
            (other, step) => return Err(lacks(other, step)),
        };
    }
    Ok(value)
}

fn merge(target: &mut Value, new: &Value) -> Result<(), String> {
    let Value::Object(entries) = new else {
        target.clone_from(new);
        return Ok(());
    };
    if target.is_null() {
        *target = json!({});
    }
    entries.iter().try_for_each(|(name, value)| merge(make(target, &[Step::Key(name.clone())])?, value))
}

fn list(value: &mut Value) -> Result<&mut Vec<Value>, String> {
    if value.is_null() {
        *value = json!([]);
    }
    let found = noun(value);
    value.as_array_mut().ok_or_else(|| format!("it is {found}, not a list"))
}

fn lacks(value: &Value, step: &Step) -> String {
    format!("{} cannot have {step}", noun(value))
}

fn noun(value: &Value) -> &'static str {
    match value {
        _ if is_alias(value) => "an alias (edit its anchor instead)",
        Value::Object(_) => "a map",
        Value::Array(_) => "a list",
        Value::String(_) => "a string",
        _ => "a scalar",
    }
}
