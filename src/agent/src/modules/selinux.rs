use std::path::PathBuf;

crate::module! {
    /// Sets the mode of `SELinux`, now and for the next boot. Turning it on or off takes a reboot, which is
    /// left to the playbook.
    name: "selinux",
    effect: Changes,
    params: Args {
        /// The mode. Until the reboot, `disabled` makes an enforcing host permissive.
        state: State,
        /// The policy, such as `targeted`. The default is the one that is configured.
        policy: Option<String>,
        /// The configuration file. Policies are looked for beside it, and in /etc/selinux.
        configfile | conf | file: PathBuf = "/etc/selinux/config",
        /// Also add `selinux=0` to each kernel's parameters for `disabled`, and otherwise remove it, if the host has
        /// grubby.
        update_kernel_param: bool = false,
    },
    result: Configured {
        /// The mode that is configured.
        state: String,
        /// The policy that is configured, if any.
        policy: Option<String>,
        /// The mode takes effect only after a reboot.
        reboot_required: bool,
        /// The configuration file.
        configfile: PathBuf,
    },
}

crate::choice! {
    pub enum State { Enforcing = "enforcing", Permissive = "permissive", Disabled = "disabled" }
}

#[cfg(feature = "host")]
mod run {
    use std::path::Path;

    use super::{Args, Configured, State};
    use crate::host::files::{Document, Writer, paths};
    use crate::host::{Changes, Context, Done, Result, Run, platform};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Configured>> {
            let running = running(context)?;
            let document = Document::open(context, &self.configfile)?;
            let is_off = self.state == State::Disabled;
            let policy = self.policy.clone().or_else(|| setting(&document.text, "SELINUXTYPE"));
            let reboot_required = is_off != (running == State::Disabled);
            let result = Configured {
                state: self.state.to_string(),
                policy: policy.clone(),
                reboot_required,
                configfile: self.configfile.clone(),
            };
            if !document.exists() {
                let path = self.configfile.display();
                return if is_off && !reboot_required {
                    Ok(Done::unchanged(result))
                } else {
                    Err(format!("{path} does not exist; install the host's SELinux policy first").into())
                };
            }

            let mut text = with_setting(&document.text, "SELINUX", &result.state);
            if !is_off || self.policy.is_some() {
                let policy = policy.ok_or("no policy is configured; give `policy`, such as \"targeted\"")?;
                // A host that is told to load a missing policy does not boot.
                let [installed, usual] = [paths::parent(&self.configfile), Path::new("/etc/selinux")]
                    .map(|directory| directory.join(&policy).join("policy"));
                if policy.contains(['/', '\n']) || !(installed.is_dir() || usual.is_dir()) {
                    return Err(format!(
                        "the policy {policy:?} is not installed: {} is missing",
                        installed.display()
                    )
                    .into());
                }
                text = with_setting(&text, "SELINUXTYPE", &policy);
            }
            let mut changes = Changes::to("SELinux");
            let is_written = changes.wrote(document.save(context, &Writer::plain(), &text)?);
            let enforce = self.state == State::Enforcing;
            if running != State::Disabled
                && changes.note("enforcing", running == State::Enforcing, enforce)
                && !context.dry
            {
                let switched = context.process("setenforce").arg(if enforce { "1" } else { "0" }).succeed();
                switched.map_err(|failure| failure.changed(is_written))?;
            }
            if self.update_kernel_param && platform::has_program(context, "grubby") {
                let updated = update_kernels(context, is_off, &mut changes);
                updated.map_err(|failure| failure.changed(is_written))?;
            }
            Ok(changes.done(result))
        }
    }

    fn update_kernels(context: &Context, is_off: bool, changes: &mut Changes) -> Result<()> {
        let kernels = context.tool("grubby").arg("--info=ALL").succeed()?.stdout.text();
        let mut lines = kernels.lines().filter_map(|line| line.strip_prefix("args="));
        let differs = lines.any(|line| line.split([' ', '"']).any(|word| word == "selinux=0") != is_off);
        if differs && changes.note("selinux=0 at boot", !is_off, is_off) && !context.dry {
            let change = if is_off { "--args=selinux=0" } else { "--remove-args=selinux" };
            context.tool("grubby").args(["--update-kernel=ALL", change]).succeed()?;
        }
        Ok(())
    }

    fn running(context: &Context) -> Result<State> {
        if !platform::has_program(context, "getenforce") && !Path::new("/sys/fs/selinux/enforce").exists() {
            return Ok(State::Disabled);
        }
        match context.process("getenforce").succeed()?.stdout.text().trim() {
            "Enforcing" => Ok(State::Enforcing),
            "Permissive" => Ok(State::Permissive),
            "Disabled" => Ok(State::Disabled),
            other => Err(format!("getenforce said {other:?}, which is no mode").into()),
        }
    }

    fn value<'a>(line: &'a str, name: &str) -> Option<&'a str> {
        Some(line.trim().strip_prefix(name)?.strip_prefix('=')?.trim())
    }

    fn setting(text: &str, name: &str) -> Option<String> {
        text.lines().find_map(|line| value(line, name)).map(str::to_owned)
    }

    fn with_setting(text: &str, name: &str, wanted: &str) -> String {
        let new = format!("{name}={wanted}\n");
        if setting(text, name).is_none() {
            return [text, if text.is_empty() || text.ends_with('\n') { "" } else { "\n" }, &new].concat();
        }
        let differs = |line| value(line, name).is_some_and(|value| value != wanted);
        text.split_inclusive('\n').map(|line| if differs(line) { &new } else { line }).collect()
    }
}
