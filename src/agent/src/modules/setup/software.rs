//! The clock, and what some programs say of themselves.

use std::time::Duration;

use jiff::Zoned;
use jiff::tz::TimeZone;
use serde_json::Value;

use super::records::{DateTime, Lsb, Systemd};
use crate::host::Context;
use crate::host::platform::{self, Distribution};

pub fn date_time(now: &Zoned) -> DateTime {
    let local = |format: &str| now.strftime(format).to_string();
    let utc = |format: &str| now.with_time_zone(TimeZone::UTC).strftime(format).to_string();
    let summer = now.time_zone().following(now.timestamp()).take(2).find(|change| change.dst().is_dst());
    DateTime {
        tz_dst: summer.map_or_else(|| local("%Z"), |change| change.abbreviation().to_owned()),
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
        let said = says(context, "lsb_release", &["-a"]).unwrap_or_default();
        (said, ["Distributor ID:", "Description:", "Release:", "Codename:"])
    };
    let [id, description, release, codename] = keys.map(|key| {
        text.lines().find_map(|line| line.strip_prefix(key)).map(|it| it.trim().trim_matches('"').to_owned())
    });
    let major_release = release.as_ref().and_then(|release| release.split('.').next()).map(str::to_owned);
    Lsb { id, description, release, major_release, codename }
}

pub fn systemd(context: &Context) -> Option<Systemd> {
    let said = platform::runs_systemd().then(|| says(context, "systemctl", &["--version"]))??;
    let (first, features) = said.split_once('\n')?;
    Some(Systemd { version: first.split(' ').nth(1)?.parse().ok()?, features: features.trim().to_owned() })
}

/// The list, and whether it is a limit. The text is cut as Ansible cuts it.
pub fn capabilities(context: &Context) -> (Value, &'static str) {
    let said = says(context, "capsh", &["--print"]).unwrap_or_default();
    match said.lines().find_map(|line| line.strip_prefix("Current:")).map(str::trim) {
        None => ("N/A".into(), "N/A"),
        Some("=ep") => (Value::Array(vec![]), "False"),
        Some(list) => {
            (list.split('=').nth(1).unwrap_or_default().split(',').map(str::trim).collect(), "True")
        }
    }
}

/// Its path, its kind, and the words that mark it.
pub fn distribution_file(found: &Distribution) -> (&'static str, &'static str, Option<&'static str>) {
    match (found.name.as_str(), found.family.as_str()) {
        ("OracleLinux", _) => ("/etc/oracle-release", "OracleLinux", Some("Oracle Linux")),
        ("RedHat", _) => ("/etc/redhat-release", "RedHat", Some("Red Hat")),
        ("CentOS", _) if found.release == "Stream" => ("/etc/centos-release", "CentOS", None),
        ("Amazon", _) => ("/etc/os-release", "Amazon", None),
        (_, "RedHat") => ("/etc/redhat-release", "RedHat", None),
        (_, "Alpine") => ("/etc/alpine-release", "Alpine", None),
        (_, "Archlinux") => ("/etc/arch-release", "Archlinux", None),
        (_, "Debian") => ("/etc/os-release", "Debian", None),
        (_, "Suse") => ("/etc/os-release", "SUSE", None),
        (_, "Flatcar") => ("/etc/os-release", "Flatcar", None),
        _ => ("/etc/os-release", "NA", None),
    }
}

/// The output of a program, if the host has it and it succeeds.
pub fn says(context: &Context, program: &str, arguments: &[&str]) -> Option<String> {
    let output = context.tool(program).args(arguments).timeout(Duration::from_secs(10)).succeed();
    Some(output.ok()?.stdout.text())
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
