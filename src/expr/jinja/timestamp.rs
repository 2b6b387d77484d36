//! A moment, with the attributes and methods of Python's `datetime` that playbooks use.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use jiff::Zoned;
use jiff::tz::TimeZone;
use minijinja::value::{DynObject, Object, ObjectRepr};

use super::args::Args;
use super::data::{self, Outcome};
use super::filters::Rows;
use crate::value::Value;

#[rustfmt::skip]
pub const METHODS: Rows = &[
    ("strftime(format)", |args| format(moment(args)?, &args.text("format")?), "Fills in a format such as `%Y-%m-%d`."),
    ("timestamp", |args| Ok(moment(args)?.timestamp().as_duration().as_secs_f64().into()), "Seconds since 1970, as a float."),
    ("isoformat", |args| Ok(args.string()?.into()), "As ISO 8601 text."),
    ("weekday", |args| Ok(moment(args)?.weekday().to_monday_zero_offset().into()), "0 for Monday to 6 for Sunday."),
];

#[derive(Debug)]
pub struct Timestamp(Zoned);

/// A moment that prints as ISO 8601.
pub fn timestamp(moment: Zoned) -> Value {
    Value::from_object(Timestamp(moment))
}

fn moment(args: &Args) -> Outcome<&Zoned> {
    let timestamp = args.subject.downcast_object_ref::<Timestamp>();
    timestamp.map(|timestamp| &timestamp.0).ok_or_else(|| data::expected("a timestamp", &args.subject))
}

fn zoned(instant: jiff::Timestamp, args: &Args) -> Zoned {
    instant.to_zoned(if args.flag("utc") { TimeZone::UTC } else { TimeZone::system() })
}

pub fn now(args: &Args) -> Outcome {
    let now = zoned(super::chance::now(), args);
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
        None => super::chance::now(),
    };
    format(&zoned(instant, args), &args.string()?)
}

fn format(moment: &Zoned, pattern: &str) -> Outcome {
    // A field may ask for a width of 255.
    data::afford(pattern.matches('%').count(), 255)?;
    // Python's %f is always six digits.
    let pattern = pattern.split("%%").map(|part| part.replace("%f", "%6f")).collect::<Vec<_>>().join("%%");
    jiff::fmt::strtime::format(pattern, moment).map(Value::from).map_err(|error| error.to_string())
}

impl Object for Timestamp {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(match key.as_str()? {
            "year" => self.0.year().into(),
            "month" => self.0.month().into(),
            "day" => self.0.day().into(),
            "hour" => self.0.hour().into(),
            "minute" => self.0.minute().into(),
            "second" => self.0.second().into(),
            "microsecond" => (self.0.subsec_nanosecond() / 1000).into(),
            _ => return None,
        })
    }

    fn custom_cmp(self: &Arc<Self>, other: &DynObject) -> Option<Ordering> {
        other.downcast_ref::<Self>().map(|other| self.0.cmp(&other.0))
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.strftime("%Y-%m-%dT%H:%M:%S%:z"))
    }
}
