//! Times as the operator's clock shows them.

use std::sync::LazyLock;

use jiff::tz::TimeZone;
use jiff::{Timestamp, Zoned};

/// Finding the zone by its name reads many directories, which would delay a run's first line.
static ZONE: LazyLock<TimeZone> = LazyLock::new(|| {
    let data = std::env::var_os("TZ").is_none().then(|| std::fs::read("/etc/localtime").ok()).flatten();
    data.and_then(|data| TimeZone::tzif("local", &data).ok()).unwrap_or_else(TimeZone::system)
});

pub fn time_of_day() -> String {
    Timestamp::now().to_zoned(ZONE.clone()).strftime("%H:%M:%S").to_string()
}

/// From milliseconds since 1970.
pub fn local(millis: i64) -> Zoned {
    Timestamp::from_millisecond(millis).unwrap_or_default().to_zoned(ZONE.clone())
}

pub fn moment(millis: i64) -> String {
    local(millis).strftime("%Y-%m-%d %H:%M:%S").to_string()
}
