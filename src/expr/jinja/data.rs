//! Reads values as the types that built-ins need, and bounds what they make.

use minijinja::value::ValueKind;

use super::table::suggesting;
use crate::diag::file::MAX_FILE_BYTES;
use crate::value::{self, Extent, Lazy, Memo, Omit, Secret, StepResult, Value, describe};

pub type Outcome<T = Value> = Result<T, String>;

/// The longest list that a built-in makes out of a few numbers.
pub const MAX_ITEMS: usize = 1_000_000;
/// For one value, counting `ITEM_BYTES` for each item at any depth.
pub const MAX_BYTES: usize = 128 << 20;
pub const ITEM_BYTES: usize = 24;
/// Printing, comparing and dropping a value all recurse.
pub const MAX_DEPTH: usize = 128;

pub fn expected(wanted: &str, found: &Value) -> String {
    format!("expected {wanted}, but got {}", describe(found))
}

/// A value as it appears inside a string.
pub fn interpolated(value: &Value) -> Result<String, String> {
    if Omit::is(value) {
        return Err("`omit` leaves out a whole argument, and cannot be part of a string".into());
    }
    Ok(value.to_string())
}

/// What Python's `str` would give.
pub fn text(value: &Value) -> Outcome<String> {
    if value.as_object().is_some() { interpolated(&expand(value)?) } else { interpolated(value) }
}

pub fn integer(value: &Value) -> Outcome<i64> {
    value.as_i64().filter(|_| value.is_integer()).ok_or_else(|| expected("an integer", value))
}

pub fn number(value: &Value) -> Outcome<f64> {
    f64::try_from(value.clone()).ok().filter(|_| value.is_number()).ok_or_else(|| expected("a number", value))
}

/// A number, or a string that spells one.
pub fn numeric(value: &Value) -> Outcome<f64> {
    value.as_str().and_then(|text| text.trim().parse().ok()).map_or_else(|| number(value), Ok)
}

/// Without its fraction. `None` if it is not finite or is too large.
pub fn truncated(number: f64) -> Option<i128> {
    format!("{:.0}", number.trunc()).parse().ok()
}

pub fn list(value: &Value) -> Outcome<Vec<Value>> {
    value::items(value).ok_or_else(|| expected("a list", value))
}

/// A list's items, or else the value as the only item.
pub fn one_or_many(value: &Value) -> Vec<Value> {
    value::items(value).unwrap_or_else(|| vec![value.clone()])
}

pub fn map(value: &Value) -> Outcome<Vec<(Value, Value)>> {
    value::entries(value).ok_or_else(|| expected("a map", value))
}

pub fn is_iterable(value: &Value) -> bool {
    value::is_list(value) || matches!(value.kind(), ValueKind::String | ValueKind::Map)
}

/// A list's items, a map's keys or a string's characters.
pub fn iterate(value: &Value) -> Outcome<Vec<Value>> {
    check_size(value.as_str().map_or(0, str::len), ITEM_BYTES)?;
    let items = value.try_iter().ok().filter(|_| is_iterable(value));
    items.map(Iterator::collect).ok_or_else(|| expected("a list", value))
}

/// The error says why there is no such item.
pub fn item(container: &Value, key: &Value) -> Outcome {
    container.get_item(key).ok().filter(|item| !item.is_undefined()).ok_or_else(|| {
        if StepResult::of(container).is_some_and(|result| result.skipped) {
            return format!("the step was skipped, so its result has no `{key}`");
        }
        let keys =
            if container.kind() == ValueKind::Map { iterate(container).unwrap_or_default() } else { vec![] };
        let message = format!("{} has no `{key}`", describe(container));
        suggesting(&message, &key.to_string(), keys.iter().filter_map(Value::as_str))
    })
}

/// Follows a path such as `facts.mounts.0.size`.
pub fn attribute(container: &Value, path: &Value) -> Outcome {
    let Some(path) = path.as_str() else { return item(container, path) };
    path.split('.').try_fold(container.clone(), |container, step| match step.parse::<usize>() {
        Ok(index) => item(&container, &index.into()),
        Err(_) => item(&container, &step.into()),
    })
}

/// Call it before making `count` pieces of `size` bytes each.
pub fn check_size(count: usize, size: usize) -> Outcome<()> {
    if count.saturating_mul(size) > MAX_BYTES {
        return Err(format!("the value would be larger than the limit of {} MiB", MAX_BYTES >> 20));
    }
    Ok(())
}

/// Call it before making a list of this length.
pub fn check_length(count: usize) -> Outcome<()> {
    if count > MAX_ITEMS {
        return Err(format!("the list would be longer than the limit of {MAX_ITEMS} items"));
    }
    Ok(())
}

pub fn too_deep() -> String {
    format!("the value is nested deeper than the limit of {MAX_DEPTH} levels")
}

/// Refuses a value that is too large or too deep, or has an undefined item. Lazy maps are not read.
pub fn bounded(value: Value) -> Outcome {
    Walk::default().check(&value, 0)?;
    Ok(value)
}

/// A list of the items, refused as soon as it is too large: they are not all made first.
pub fn gather(items: impl Iterator<Item = Outcome>) -> Outcome {
    let mut size = Size::default();
    let mut counted =
        |item: Value| if item.is_undefined() { Ok(item) } else { size.add(&item).map(|()| item) };
    items.map(|item| counted(item?)).collect()
}

/// That of a list or a map which is being made.
#[derive(Default)]
pub struct Size(Walk);

impl Size {
    pub fn add(&mut self, item: &Value) -> Outcome<()> {
        self.0.check(item, 1).map(drop)
    }
}

/// The same for the pieces of a string.
pub fn concatenate(pieces: impl Iterator<Item = Outcome<String>>, separator: &str) -> Outcome {
    let mut whole = String::new();
    for (index, piece) in pieces.enumerate() {
        let (separator, piece) = (if index == 0 { "" } else { separator }, piece?);
        check_size(1, whole.len() + separator.len() + piece.len())?;
        whole.extend([separator, &piece]);
    }
    Ok(whole.into())
}

/// The subject of a filter that parses it, which takes many times its size.
pub fn check_parse_size(text: &str) -> Outcome<()> {
    if text.len() > MAX_FILE_BYTES {
        return Err(format!("the text is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20));
    }
    Ok(())
}

/// A copy made of plain lists and maps, without `omit`s. Lazy maps and step results stay what they are.
pub fn settle(value: &Value) -> Outcome {
    Walk::default().copy(value, 0, |value| Lazy::of(value).is_some() || StepResult::of(value).is_some())
}

/// A copy made only of plain lists and maps, for which every lazy map is read.
pub fn expand(value: &Value) -> Outcome {
    Walk::default().copy(value, 0, |_| false)
}

#[derive(Default)]
struct Walk {
    bytes: usize,
}

impl Walk {
    fn count(&mut self, value: &Value, depth: usize) -> Outcome<()> {
        if depth > MAX_DEPTH {
            return Err(too_deep());
        }
        if depth > 0 && value.is_undefined() {
            return Err("an item of the value is undefined".into());
        }
        self.bytes += ITEM_BYTES + value.as_str().map_or(0, str::len);
        check_size(1, self.bytes)
    }

    /// Gives the number of levels below the value.
    fn check(&mut self, value: &Value, depth: usize) -> Outcome<usize> {
        let value = Secret::opened(value);
        self.count(value, depth)?;
        let Some(object) = value.as_object().filter(|_| Lazy::of(value).is_none()) else { return Ok(0) };
        let extent = Memo::of(value).map(|memo| &memo.extent);
        if let Some(Extent { bytes, height }) = extent.and_then(|extent| extent.get()) {
            self.bytes += bytes;
            return if depth + height > MAX_DEPTH {
                Err(too_deep())
            } else {
                check_size(1, self.bytes).map(|()| *height)
            };
        }
        let (before, mut height) = (self.bytes, 0);
        let mut check =
            |part: &Value| self.check(part, depth + 1).map(|below| height = height.max(below + 1));
        if let Some(result) = StepResult::of(value) {
            result.fields.values().try_for_each(check)?;
        } else {
            for (key, item) in object.try_iter_pairs().into_iter().flatten() {
                if !key.is_number() {
                    check(&key)?;
                }
                check(&item)?;
            }
        }
        extent.inspect(|extent| _ = extent.set(Extent { bytes: self.bytes - before, height }));
        Ok(height)
    }

    fn copy(&mut self, value: &Value, depth: usize, keep: fn(&Value) -> bool) -> Outcome {
        self.count(value, depth)?;
        let mut copy = |item: &Value| self.copy(item, depth + 1, keep);
        if keep(value) {
            Ok(value.clone())
        } else if let Some(entries) = value::entries(value) {
            let entries = entries
                .iter()
                .filter(|(_, item)| !Omit::is(item))
                .map(|(key, item)| Ok((copy(key)?, copy(item)?)));
            entries.collect::<Outcome<Vec<_>>>().map(Value::from_pairs)
        } else {
            value::items(value).map_or_else(
                || Ok(value.clone()),
                |items| items.iter().filter(|item| !Omit::is(item)).map(copy).collect(),
            )
        }
    }
}

/// The result of the built-in `name`, bounded. What is made from a secret's text is masked too.
pub fn derived(name: &str, subject: &Value, result: Value) -> Outcome {
    let result = bounded(result).map_err(|why| format!("`{name}`: {why}"))?;
    value::remember_derived(subject, &result);
    Ok(result)
}

/// What minijinja says, without its place.
pub fn detail(error: &minijinja::Error) -> String {
    error.detail().map_or_else(|| error.kind().to_string(), str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn result_of(field: Value) -> Value {
        StepResult { fields: [("field".into(), field)].into_iter().collect(), ..StepResult::default() }.into()
    }

    #[test]
    fn a_result_that_was_measured_before_counts_in_full() {
        let large = bounded(result_of("x".repeat(MAX_BYTES / 100).into())).unwrap();
        assert!(bounded(vec![large.clone(); 99].into()).is_ok());
        assert!(bounded(vec![large; 101].into()).is_err());

        let deepest = (0..MAX_DEPTH).try_fold(Value::from(1), |inner, _| bounded(result_of(inner))).unwrap();
        assert_eq!(bounded(result_of(deepest)), Err(too_deep()));
    }
}
