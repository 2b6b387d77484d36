//! A moment, with the attributes and methods of Python's `datetime` that playbooks use.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use jiff::civil::Date;
use jiff::fmt::strtime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Zoned};
use minijinja::value::{DynObject, Object, ObjectRepr};

use super::args::Args;
use super::data::{self, Outcome};
use super::filters::Rows;
use super::interval::Interval;
use crate::expr::outside;
use crate::syntax::Arithmetic;
use crate::value::{Duration, Value};

#[rustfmt::skip]
pub const METHODS: Rows = &[
    ("strftime(format) -> string", |args| format(moment(args)?, &args.text("format")?), "Fills in a format such as `%Y-%m-%d`."),
    ("timestamp -> float", seconds_since_1970, "Seconds since 1970, as a float."),
    ("isoformat -> string", |args| Ok(receiver(args)?.spelled('T').into()), "As ISO 8601 text."),
    ("weekday -> int", |args| Ok(moment(args)?.weekday().to_monday_zero_offset().into()), "0 for Monday to 6 for Sunday."),
    ("total_seconds -> float", total_seconds, "Of one timestamp less another: its length, as a float."),
];

#[derive(Debug)]
pub struct Timestamp {
    pub moment: Zoned,
    /// It was read from text that names no time zone. Only its date and clock time count.
    pub is_naive: bool,
}

/// A moment that prints as ISO 8601.
pub fn timestamp(moment: Zoned) -> Value {
    Value::from_object(Timestamp { moment, is_naive: false })
}

impl Timestamp {
    fn since(&self, other: &Self) -> SignedDuration {
        if self.is_naive || other.is_naive {
            return self.moment.datetime().duration_since(other.moment.datetime());
        }
        self.moment.duration_since(&other.moment)
    }

    fn spelled(&self, separator: char) -> String {
        let zone = if self.is_naive { "" } else { "%:z" };
        self.moment.strftime(&format!("%Y-%m-%d{separator}%H:%M:%S{zone}")).to_string()
    }
}

/// `None` unless the left operand is a timestamp, and the right one suits the operator.
pub fn on_timestamps(left: &Value, operator: Arithmetic, right: &Value) -> Option<Outcome> {
    let left = left.downcast_object_ref::<Timestamp>()?;
    if let (Arithmetic::Subtract, Some(right)) = (operator, right.downcast_object_ref::<Timestamp>()) {
        return Some(Ok(Value::from_object(Interval(left.since(right)))));
    }
    let moved = match (operator, Duration::of(right)?.std()) {
        (Arithmetic::Add, length) => left.moment.checked_add(length),
        (Arithmetic::Subtract, length) => left.moment.checked_sub(length),
        _ => return None,
    };
    let moved = moved.map(|moment| Value::from_object(Timestamp { moment, is_naive: left.is_naive }));
    Some(moved.map_err(|_| "the result is out of range".into()))
}

fn receiver(args: &Args) -> Outcome<&Timestamp> {
    args.subject.downcast_object_ref().ok_or_else(|| data::expected("a timestamp", &args.subject))
}

fn moment(args: &Args) -> Outcome<&Zoned> {
    receiver(args).map(|timestamp| &timestamp.moment)
}

fn seconds_since_1970(args: &Args) -> Outcome {
    let Timestamp { moment, is_naive } = receiver(args)?;
    let moment = if *is_naive { moment.datetime().to_zoned(TimeZone::system()) } else { Ok(moment.clone()) };
    Ok(moment.map_err(|error| error.to_string())?.timestamp().as_duration().as_secs_f64().into())
}

fn total_seconds(args: &Args) -> Outcome {
    let interval = args.subject.downcast_object_ref::<Interval>();
    Ok(interval.ok_or("only one timestamp less another has a length")?.0.as_secs_f64().into())
}

pub fn to_datetime(args: &Args) -> Outcome {
    let (text, format) = (args.string()?, args.text("format")?);
    // Python's `%z` has three spellings, and its `%Z` only says that there is a name.
    let spellings = [("%z", "UTC"), ("%:z", "GMT"), ("Z", "UTC")];
    let read = |(offset, name): (&str, &str)| {
        let parts = strtime::parse(format.replace("%z", offset).replace("%Z", name), &text)?;
        let usual =
            || Date::new(parts.year().unwrap_or(1900), parts.month().unwrap_or(1), parts.day().unwrap_or(1));
        let date = parts.to_date().or_else(|_| usual())?;
        let zone = TimeZone::fixed(parts.offset().unwrap_or(Offset::UTC));
        date.to_datetime(parts.to_time()?).to_zoned(zone)
    };
    let moment =
        read(spellings[0]).or_else(|why| spellings.into_iter().find_map(|other| read(other).ok()).ok_or(why));
    let moment = moment.map_err(|why| format!("`{text}` does not fit `{format}`: {why}"))?;
    Ok(Value::from_object(Timestamp { moment, is_naive: !format.contains("%z") }))
}

fn zoned(instant: jiff::Timestamp, args: &Args) -> Zoned {
    instant.to_zoned(if args.flag("utc") { TimeZone::UTC } else { TimeZone::system() })
}

pub fn now(args: &Args) -> Outcome {
    let now = zoned(outside::now(), args);
    match args.optional_text("fmt")? {
        Some(pattern) => format(&now, &pattern),
        None => Ok(timestamp(now)),
    }
}

pub fn strftime_filter(args: &Args) -> Outcome {
    let instant = match args.optional("second") {
        Some(second) => data::truncated(data::numeric(second)?)
            .and_then(|second| jiff::Timestamp::from_second(second.try_into().ok()?).ok())
            .ok_or_else(|| format!("{second} is out of range for a Unix time"))?,
        None => outside::now(),
    };
    format(&zoned(instant, args), &args.string()?)
}

fn format(moment: &Zoned, pattern: &str) -> Outcome {
    // A field may ask for a width of 255.
    data::check_size(pattern.matches('%').count(), 255)?;
    // Python's %f is always six digits.
    let pattern = pattern.split("%%").map(|part| part.replace("%f", "%6f")).collect::<Vec<_>>().join("%%");
    strtime::format(pattern, moment).map(Value::from).map_err(|error| error.to_string())
}

impl Object for Timestamp {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(match key.as_str()? {
            "year" => self.moment.year().into(),
            "month" => self.moment.month().into(),
            "day" => self.moment.day().into(),
            "hour" => self.moment.hour().into(),
            "minute" => self.moment.minute().into(),
            "second" => self.moment.second().into(),
            "microsecond" => (self.moment.subsec_nanosecond() / 1000).into(),
            _ => return None,
        })
    }

    fn custom_cmp(self: &Arc<Self>, other: &DynObject) -> Option<Ordering> {
        other.downcast_ref::<Self>().map(|other| self.since(other).cmp(&SignedDuration::ZERO))
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(if self.is_naive { ' ' } else { 'T' }))
    }
}
