//! The clock, and what some programs say of themselves.

use jiff::Zoned;
use jiff::tz::TimeZone;

use super::records::{DateTime, Lsb};
use crate::host::{Context, platform};

pub fn date_time(now: &Zoned) -> DateTime {
    let local = |format: &str| now.strftime(format).to_string();
    let utc = |format: &str| now.with_time_zone(TimeZone::UTC).strftime(format).to_string();
    DateTime {
        year: local("%Y"),
        month: local("%m"),
        day: local("%d"),
        hour: local("%H"),
        minute: local("%M"),
        second: local("%S"),
        weekday: local("%A"),
        weekday_number: local("%w"),
        weeknumber: local("%W"),
        date: local("%F"),
        time: local("%T"),
        epoch: local("%s"),
        epoch_int: local("%s"),
        iso8601: utc("%FT%TZ"),
        iso8601_micro: utc("%FT%T.%6fZ"),
        iso8601_basic: local("%Y%m%dT%H%M%S%6f"),
        iso8601_basic_short: local("%Y%m%dT%H%M%S"),
        tz: local("%Z"),
        tz_offset: local("%z"),
    }
}

/// The program is asked last, as it is a script.
pub fn lsb(context: &Context) -> Lsb {
    let file = platform::read("/etc/lsb-release");
    let (text, keys) = if file.contains("DISTRIB_ID=") {
        (file, ["DISTRIB_ID=", "DISTRIB_DESCRIPTION=", "DISTRIB_RELEASE=", "DISTRIB_CODENAME="])
    } else {
        let said = says(context, "lsb_release", "-a").unwrap_or_default();
        (said, ["Distributor ID:", "Description:", "Release:", "Codename:"])
    };
    let [id, description, release, codename] = keys.map(|key| {
        text.lines().find_map(|line| line.strip_prefix(key)).map(|it| it.trim().trim_matches('"').to_owned())
    });
    let major_release = release.as_ref().and_then(|release| release.split('.').next()).map(str::to_owned);
    Lsb { id, description, release, major_release, codename }
}

pub fn python_version(context: &Context) -> Option<String> {
    Some(says(context, "python3", "-V")?.trim().strip_prefix("Python ")?.to_owned())
}

fn says(context: &Context, program: &str, argument: &str) -> Option<String> {
    let ask =
        || context.tool(program).arg(argument).timeout(std::time::Duration::from_secs(5)).succeed().ok();
    platform::has_program(context, program).then(ask)?.map(|output| output.stdout.text())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_two_long_iso_forms_are_in_utc() {
        let zone = TimeZone::fixed(jiff::tz::offset(2));
        let now = date_time(&"2024-03-03T23:04:05.25Z".parse::<jiff::Timestamp>().unwrap().to_zoned(zone));
        assert_eq!(
            [now.date, now.weekday_number, now.iso8601_micro, now.iso8601_basic, now.tz_offset],
            ["2024-03-04", "1", "2024-03-03T23:04:05.250000Z", "20240304T010405250000", "+0200"]
        );
    }
}
