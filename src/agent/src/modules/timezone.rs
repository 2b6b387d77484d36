crate::module! {
    /// Sets the host's time zone through systemd. Programs that are running, such as cron, keep the old one.
    name: "timezone",
    effect: Changes,
    rules: [AtLeastOne(&["name", "hwclock"])],
    params: Args {
        /// Such as `Europe/Paris` or `Etc/UTC`.
        name: Option<String>,
        /// Whether the hardware clock keeps `UTC` or `local` time.
        hwclock | rtc: Option<Clock>,
    },
    result: Set {},
}

crate::choice! {
    pub enum Clock { Utc = "UTC", Local = "local" }
}

#[cfg(feature = "host")]
mod run {
    use std::path::Path;

    use super::{Args, Clock, Set};
    use crate::host::{Changes, Context, Done, Result, Run, platform};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Set>> {
            let set =
                |words: [&str; 2]| context.tool("timedatectl").arg("--no-ask-password").args(words).succeed();
            Changes::to("time zone").track(context, |changes| {
                if let Some(name) = &self.name {
                    let is_plain = name.starts_with(char::is_alphabetic) && !name.contains('.');
                    if !is_plain || !Path::new("/usr/share/zoneinfo").join(name).is_file() {
                        return Err(format!("the host has no time zone {name:?}").into());
                    }
                    let link = std::fs::read_link("/etc/localtime").unwrap_or_default().display().to_string();
                    let before = link.split_once("zoneinfo/").map_or("unknown", |(_, zone)| zone);
                    if changes.note("name", before, name) && !context.dry {
                        set(["set-timezone", name])?;
                    }
                }
                if let Some(clock) = self.hwclock {
                    let is_local = platform::read("/etc/adjtime").lines().nth(2) == Some("LOCAL");
                    let before = if is_local { Clock::Local } else { Clock::Utc };
                    if changes.note("hwclock", before, clock) && !context.dry {
                        set(["set-local-rtc", if clock == Clock::Local { "yes" } else { "no" }])?;
                    }
                }
                Ok(Set {})
            })
        }
    }
}
