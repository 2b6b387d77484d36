crate::module! {
    /// Sets the host's time zone through systemd. Programs that are running, such as cron, keep the old one.
    name: "timezone",
    effect: Changes,
    params: Args {
        /// Such as `Europe/Paris` or `Etc/UTC`.
        name: String,
    },
    result: Set {},
}

#[cfg(feature = "host")]
mod run {
    use std::path::Path;

    use super::{Args, Set};
    use crate::host::{Changes, Context, Done, Result, Run};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Set>> {
            let is_plain = self.name.starts_with(char::is_alphabetic) && !self.name.contains('.');
            if !is_plain || !Path::new("/usr/share/zoneinfo").join(&self.name).is_file() {
                return Err(format!("the host has no time zone {:?}", self.name).into());
            }
            let link = std::fs::read_link("/etc/localtime").unwrap_or_default().display().to_string();
            let before = link.split_once("zoneinfo/").map_or("unknown", |(_, zone)| zone);
            let mut changes = Changes::to("time zone");
            if changes.note("name", before, &self.name) && !context.dry {
                context
                    .tool("timedatectl")
                    .args(["--no-ask-password", "set-timezone", &self.name])
                    .succeed()?;
            }
            Ok(changes.done(Set {}))
        }
    }
}
