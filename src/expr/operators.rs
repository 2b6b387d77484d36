//! Arithmetic, comparison and slicing, as in Python, on opened values.

use minijinja::value::ValueKind;

use super::jinja::data::{self, ITEM_BYTES};
use crate::syntax::{Arithmetic, Comparison};
use crate::value::{self, Duration, Lazy, Value, describe};

type Computed<T = Value> = Result<T, String>;

pub fn arithmetic(left: &Value, operator: Arithmetic, right: &Value) -> Computed {
    let computed = match (operator, integer(left).zip(integer(right)), float(left).zip(float(right))) {
        (Arithmetic::Concat, ..) => return Ok((data::text(left)? + &data::text(right)?).into()),
        (Arithmetic::Divide | Arithmetic::FloorDivide | Arithmetic::Remainder, _, Some((_, 0.0))) => {
            return Err("division by zero".into());
        }
        (_, Some((left, right)), _)
            if operator != Arithmetic::Divide && (operator != Arithmetic::Power || right >= 0) =>
        {
            Some(on_integers(left, operator, right).map(Value::from).ok_or_else(too_large))
        }
        // As floats, two integers of which one has more than 64 bits would quietly lose digits.
        (_, None, _) if left.is_integer() && right.is_integer() && operator != Arithmetic::Divide => {
            return Err(too_large());
        }
        (_, _, Some((left, right))) => Some(
            Some(on_floats(left, operator, right))
                .filter(|n| n.is_finite())
                .map(Value::from)
                .ok_or_else(too_large),
        ),
        _ => on_durations(left, operator, right)
            .or_else(|| on_sequences(left, operator, right))
            .or_else(|| super::jinja::on_timestamps(left, operator, right)),
    };
    computed.unwrap_or_else(|| Err(mismatch(left, operator, right)))
}

fn too_large() -> String {
    "the result is out of range".into()
}

fn integer(value: &Value) -> Option<i64> {
    value.as_i64().filter(|_| value.is_integer())
}

fn float(value: &Value) -> Option<f64> {
    f64::try_from(value.clone()).ok().filter(|_| value.is_number())
}

fn on_integers(left: i64, operator: Arithmetic, right: i64) -> Option<i64> {
    // The remainder takes the divisor's sign, and the quotient rounds down.
    let remainder = || {
        left.checked_rem(right)
            .map(|rest| if rest != 0 && (rest < 0) != (right < 0) { rest + right } else { rest })
    };
    match operator {
        Arithmetic::Add => left.checked_add(right),
        Arithmetic::Subtract => left.checked_sub(right),
        Arithmetic::Multiply => left.checked_mul(right),
        Arithmetic::FloorDivide => left.checked_sub(remainder()?)?.checked_div(right),
        Arithmetic::Remainder => remainder(),
        Arithmetic::Power => left.checked_pow(right.try_into().ok()?),
        Arithmetic::Divide | Arithmetic::Concat => None,
    }
}

fn on_floats(left: f64, operator: Arithmetic, right: f64) -> f64 {
    match operator {
        Arithmetic::Add => left + right,
        Arithmetic::Subtract => left - right,
        Arithmetic::Multiply => left * right,
        Arithmetic::Divide => left / right,
        Arithmetic::FloorDivide => (left / right).floor(),
        Arithmetic::Remainder => left - right * (left / right).floor(),
        Arithmetic::Power => left.powf(right),
        Arithmetic::Concat => f64::NAN,
    }
}

fn on_durations(left: &Value, operator: Arithmetic, right: &Value) -> Option<Computed> {
    let seconds = |value| Duration::of(value).map(Duration::seconds);
    let (left, right, is_ratio) = match (operator, seconds(left), seconds(right)) {
        (Arithmetic::Add | Arithmetic::Subtract, Some(left), Some(right)) => (left, right, false),
        (Arithmetic::Divide | Arithmetic::FloorDivide, Some(left), Some(right)) => (left, right, true),
        (Arithmetic::Multiply | Arithmetic::Divide, Some(left), None) => (left, float(right)?, false),
        (Arithmetic::Multiply, None, Some(right)) => (float(left)?, right, false),
        _ => return None,
    };
    if is_ratio {
        let millis = |seconds| Duration::from_seconds(seconds).map(|duration| Value::from(duration.millis));
        return Some(arithmetic(&millis(left)?, operator, &millis(right)?));
    }
    let duration = Duration::from_seconds(on_floats(left, operator, right));
    Some(duration.map(Value::from).ok_or_else(|| "a duration cannot be negative or endless".into()))
}

fn on_sequences(left: &Value, operator: Arithmetic, right: &Value) -> Option<Computed> {
    match (operator, left.as_str(), value::items(left)) {
        (Arithmetic::Add, Some(text), _) => Some(Ok(format!("{text}{}", right.as_str()?).into())),
        (Arithmetic::Add, _, Some(items)) => {
            Some(Ok(items.into_iter().chain(value::items(right)?).collect()))
        }
        (Arithmetic::Multiply, Some(text), _) => {
            Some(repeats(text.len(), integer(right)?).map(|times| text.repeat(times).into()))
        }
        (Arithmetic::Multiply, _, Some(items)) => Some(
            repeats(items.len() * ITEM_BYTES, integer(right)?)
                .map(|times| items.iter().cycle().take(items.len() * times).collect()),
        ),
        (Arithmetic::Multiply, ..) if left.is_integer() && !right.is_number() => {
            on_sequences(right, operator, left)
        }
        (Arithmetic::Remainder, Some(_), _) => {
            let operands = std::iter::once(left.clone())
                .chain(value::items(right).unwrap_or_else(|| vec![right.clone()]));
            Some(super::jinja::apply_filter("format", &operands.collect::<Vec<_>>()))
        }
        _ => None,
    }
}

fn repeats(bytes: usize, times: i64) -> Computed<usize> {
    let times = usize::try_from(times).unwrap_or(0);
    data::check_size(times, bytes).map(|()| times)
}

fn mismatch(left: &Value, operator: Arithmetic, right: &Value) -> String {
    let (left_type, right_type) = (describe(left), describe(right));
    match operator {
        Arithmetic::Add if left.as_str().is_some() || right.as_str().is_some() => {
            format!("cannot add {left_type} and {right_type}; join text with `~`, or convert it with `| int`")
        }
        Arithmetic::Add => format!("cannot add {left_type} and {right_type}"),
        Arithmetic::Subtract => format!("cannot subtract {right_type} from {left_type}"),
        Arithmetic::Multiply => format!("cannot multiply {left_type} by {right_type}"),
        Arithmetic::Power => format!("cannot raise {left_type} to the power of {right_type}"),
        _ => format!("cannot divide {left_type} by {right_type}"),
    }
}

pub fn negate(operand: &Value) -> Computed {
    if !operand.is_number() {
        return Err(format!("cannot negate {}", describe(operand)));
    }
    arithmetic(&0.into(), Arithmetic::Subtract, operand)
}

pub fn holds(left: &Value, comparison: Comparison, right: &Value) -> Computed<bool> {
    // Comparing recurses, and two lazy maps may both hold themselves.
    if Lazy::of(left).is_some() && Lazy::of(right).is_some() {
        data::expand(left)?;
    }
    Ok(match comparison {
        Comparison::Equal => value::equal(left, right),
        Comparison::NotEqual => !value::equal(left, right),
        Comparison::Less => value::compare(left, right)?.is_lt(),
        Comparison::LessEqual => value::compare(left, right)?.is_le(),
        Comparison::Greater => value::compare(left, right)?.is_gt(),
        Comparison::GreaterEqual => value::compare(left, right)?.is_ge(),
        Comparison::In => contains(right, left)?,
        Comparison::NotIn => !contains(right, left)?,
    })
}

fn contains(container: &Value, item: &Value) -> Computed<bool> {
    match (container.kind(), container.as_str().zip(item.as_str())) {
        (_, Some((text, part))) => Ok(text.contains(part)),
        (ValueKind::Seq | ValueKind::Iterable | ValueKind::Map, _) => {
            Ok(container.try_iter().into_iter().flatten().any(|candidate| value::equal(&candidate, item)))
        }
        _ => Err(format!("cannot look for {} in {}", describe(item), describe(container))),
    }
}

/// Takes the subject, then start, stop and step.
pub fn slice(parts: &[Value]) -> Computed {
    let bound = |index: usize| match parts.get(index).filter(|bound| !bound.is_none()) {
        Some(bound) => {
            integer(bound).map(Some).ok_or(format!("a slice's bounds are integers, not {}", describe(bound)))
        }
        None => Ok(None),
    };
    let (start, stop, step) = (bound(1)?, bound(2)?, bound(3)?.unwrap_or(1));
    if step == 0 {
        return Err("a slice's step cannot be zero".into());
    }
    let subject = parts.first().cloned().unwrap_or_default();
    match (subject.as_str(), value::items(&subject)) {
        (Some(text), _) => {
            let part = pick(text.chars().collect(), start, stop, step).collect::<String>().into();
            value::remember_derived(&subject, &part);
            Ok(part)
        }
        (_, Some(items)) => Ok(pick(items, start, stop, step).collect()),
        _ => Err(format!("cannot slice {}", describe(&subject))),
    }
}

fn pick<T>(mut items: Vec<T>, start: Option<i64>, stop: Option<i64>, step: i64) -> impl Iterator<Item = T> {
    let length = items.len();
    if step < 0 {
        items.reverse();
    }
    let place = |bound: i64| {
        // In the reversed list, index i has become -1 - i.
        let bound = if step < 0 { !bound } else { bound };
        let distance = usize::try_from(bound.unsigned_abs()).unwrap_or(usize::MAX);
        if bound < 0 { length.saturating_sub(distance) } else { distance }
    };
    let stride = usize::try_from(step.unsigned_abs()).unwrap_or(usize::MAX);
    items.into_iter().take(stop.map_or(length, place)).skip(start.map_or(0, place)).step_by(stride)
}
