//! The time between two timestamps, as Python's `timedelta`. Unlike a duration, it may be negative.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use jiff::SignedDuration;
use minijinja::value::{DynObject, Object, ObjectRepr};

use crate::value::Value;

const MICROSECONDS: i128 = 1_000_000;
const SECONDS_A_DAY: i128 = 86_400;

#[derive(Debug)]
pub struct Interval(pub SignedDuration);

impl Interval {
    /// Days, seconds and microseconds, of which only the days may be negative.
    fn parts(&self) -> [i64; 3] {
        let (all, seconds) = (self.0.as_micros(), self.0.as_micros().div_euclid(MICROSECONDS));
        [seconds.div_euclid(SECONDS_A_DAY), seconds.rem_euclid(SECONDS_A_DAY), all.rem_euclid(MICROSECONDS)]
            .map(|part| part.try_into().unwrap_or_default())
    }
}

impl Object for Interval {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let index = ["days", "seconds", "microseconds"].iter().position(|name| key.as_str() == Some(name))?;
        Some(self.parts()[index].into())
    }

    fn custom_cmp(self: &Arc<Self>, other: &DynObject) -> Option<Ordering> {
        other.downcast_ref::<Self>().map(|other| self.0.cmp(&other.0))
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [days, seconds, microseconds] = self.parts();
        if days != 0 {
            write!(f, "{days} day{}, ", if days.abs() == 1 { "" } else { "s" })?;
        }
        write!(f, "{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
        if microseconds == 0 { Ok(()) } else { write!(f, ".{microseconds:06}") }
    }
}
