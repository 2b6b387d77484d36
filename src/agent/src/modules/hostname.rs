crate::module! {
    /// Sets the host's name, now and for the next boot. It leaves /etc/hosts alone.
    ///
    /// `host.facts` are gathered again afterwards.
    name: "hostname",
    effect: Changes,
    params: Args {
        /// The name, short or full.
        name: String,
        /// How to set it: through systemd, or by writing /etc/hostname. The default is systemd where that runs.
        r#use: Option<Method>,
    },
    result: Named {
        /// The name.
        name: String,
    },
}

crate::choice! {
    pub enum Method { Systemd = "systemd" | "debian", File = "alpine" | "sles" }
}

#[cfg(feature = "host")]
mod run {
    use std::path::Path;

    use super::{Args, Method, Named};
    use crate::host::files::{Document, Writer};
    use crate::host::{Changes, Context, Done, OrFail, Result, Run, platform};

    const FILE: &str = "/etc/hostname";

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Named>> {
            let is_label = |label: &str| {
                let is_allowed = |it: char| it.is_ascii_alphanumeric() || it == '-';
                label.chars().all(is_allowed) && !label.is_empty() && label.trim_matches('-') == label
            };
            if self.name.len() > 64 || !self.name.split('.').all(is_label) {
                let rule = "up to 64 letters, digits, dashes and dots";
                return Err(format!("{:?} cannot be a host's name, which has {rule}", self.name).into());
            }
            let mut changes = Changes::to("host name");
            let saved = platform::read(FILE);
            changes.note("now", rustix::system::uname().nodename().to_string_lossy(), &self.name);
            changes.note(
                "at boot",
                saved.lines().find(|line| !line.starts_with('#')).unwrap_or_default(),
                &self.name,
            );
            if changes.any() && !context.dry {
                if self.r#use.map_or_else(platform::runs_systemd, |method| method == Method::Systemd) {
                    let options =
                        ["--no-ask-password", "--static", "--transient", "set-hostname", &self.name];
                    context.tool("hostnamectl").args(options).succeed()?;
                } else {
                    let line = format!("{}\n", self.name);
                    Document::open(context, Path::new(FILE))?.save(context, &Writer::plain(), &line)?;
                    rustix::system::sethostname(self.name.as_bytes()).or_fail("cannot set the name")?;
                }
            }
            Ok(changes.done(Named { name: self.name }))
        }
    }
}
