//! Order and equality. minijinja's own order is total, so that `1 < "2"` quietly holds; ours refuses.

use std::cmp::Ordering;

use minijinja::Value;
use minijinja::value::ValueKind;

use super::{Duration, Version, describe, entries, items};

pub fn compare(a: &Value, b: &Value) -> Result<Ordering, String> {
    if let Some(version) = Version::of(a) {
        return Ok(version.cmp(&as_version(b)?));
    }
    if let Some(version) = Version::of(b) {
        return Ok(as_version(a)?.cmp(version));
    }
    if let (Some(a), Some(b)) = (items(a), items(b)) {
        let difference = a.iter().zip(&b).find(|(a, b)| !equal(a, b));
        return difference.map_or(Ok(a.len().cmp(&b.len())), |(a, b)| compare(a, b));
    }
    match (a.kind(), b.kind()) {
        (ValueKind::Number, ValueKind::Number)
        | (ValueKind::String, ValueKind::String)
        | (ValueKind::Bool, ValueKind::Bool) => Ok(a.cmp(b)),
        _ => own_order(a, b).ok_or_else(|| unordered(a, b)),
    }
}

/// Deep. A version equals any text that names the same version.
pub fn equal(a: &Value, b: &Value) -> bool {
    if (a.kind(), b.kind()) == (ValueKind::String, ValueKind::String) {
        return a == b;
    }
    if Version::of(a).or(Version::of(b)).is_some() {
        return compare(a, b).is_ok_and(Ordering::is_eq);
    }
    if let (Some(a), Some(b)) = (items(a), items(b)) {
        return a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| equal(a, b));
    }
    if a.kind() == ValueKind::Map && b.kind() == ValueKind::Map {
        let shared = |(key, value): &(Value, Value)| b.get_item(key).is_ok_and(|other| equal(value, &other));
        return a.len() == b.len() && entries(a).is_some_and(|entries| entries.iter().all(shared));
    }
    a == b
}

/// The order of two objects of one kind that has one, such as durations.
fn own_order(a: &Value, b: &Value) -> Option<Ordering> {
    a.as_object()?.custom_cmp(b.as_object()?)
}

fn as_version(value: &Value) -> Result<Version, String> {
    match Version::of(value) {
        Some(version) => Ok(version.clone()),
        None if value.as_str().is_some() || value.is_integer() => value.to_string().parse(),
        None if value.is_number() => Err(format!(
            "cannot compare a version with the float {value}; quote it, because 3.10 and 3.1 are one number"
        )),
        None => Err(format!("cannot compare a version with {}", describe(value))),
    }
}

fn unordered(a: &Value, b: &Value) -> String {
    let either = |holds: fn(&Value) -> bool| holds(a) || holds(b);
    let advice = if either(|value| Duration::of(value).is_some()) {
        "; give the other a unit, as in 10s, or convert it with `| duration`"
    } else if either(Value::is_number) && either(|value| value.as_str().is_some()) {
        "; convert the string with `| int`, `| float` or `| version`"
    } else {
        ""
    };
    format!("cannot order {} against {}{advice}", describe(a), describe(b))
}

#[cfg(test)]
mod tests {
    use std::cmp::Ordering::{Equal, Greater, Less};

    use super::*;

    fn version(text: &str) -> Value {
        text.parse::<Version>().unwrap().into()
    }

    fn list<const N: usize>(items: [Value; N]) -> Value {
        items.into_iter().collect()
    }

    #[test]
    fn like_values_are_ordered() {
        for (a, b, expected) in [
            (1.into(), 1.5.into(), Less),
            ("10".into(), "9".into(), Less),
            (false.into(), true.into(), Less),
            (version("3.10"), version("3.9"), Greater),
            (version("3.10"), "3.9".into(), Greater),
            ("3.5.0".into(), version("3.5"), Equal),
            (version("3.5"), 4.into(), Less),
            (Duration { millis: 9000 }.into(), Duration { millis: 60_000 }.into(), Less),
            (list([1.into(), "b".into()]), list([1.into(), "a".into()]), Greater),
            (list([().into()]), list([().into(), 1.into()]), Less),
        ] {
            assert_eq!(compare(&a, &b), Ok(expected), "{a} against {b}");
        }
    }

    #[test]
    fn unlike_values_are_refused() {
        for (a, b, expected) in [
            (1.into(), "2".into(), "convert the string"),
            (list([1.into()]), list(["2".into()]), "an integer against a string"),
            (version("3.5"), 3.1.into(), "quote it"),
            (version("3.5"), "latest".into(), "`latest` is not a version"),
            (Duration { millis: 1 }.into(), 1.into(), "give the other a unit"),
            (().into(), ().into(), "none against none"),
        ] {
            let error = compare(&a, &b).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn equality_is_deep_and_knows_versions() {
        let map = |key: &str, value: Value| Value::from_pairs([(key, list([value]))]);
        assert!(equal(&map("a", version("3.5")), &map("a", "3.5.0".into())));
        assert!(!equal(&map("a", version("3.5")), &map("a", "3.6".into())));
        assert!(!equal(&map("a", 1.into()), &map("b", 1.into())));
        assert!(!equal(&"3.5".into(), &"3.5.0".into()));
        assert!(!equal(&1.into(), &"1".into()));
        assert!(equal(&1.into(), &1.0.into()));
    }
}
