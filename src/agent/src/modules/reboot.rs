//! The first half of a reboot, which changes nothing yet. Its answer is in the journal before the controller
//! sends `command`, so a resume can tell by `boot_id` whether the reboot has happened.

use std::path::PathBuf;

use crate::schema::{Script, Seconds};

pub const BOOT_ID_COMMAND: &str = "cat /proc/sys/kernel/random/boot_id";

crate::module! {
    /// Reboots the host, and waits until it has booted anew and steps can run there. It never reboots the controller.
    ///
    /// A host that does not come back counts as unreachable. A resume then waits for it again, and does not
    /// reboot it a second time. `host.facts` are gathered again afterwards.
    name: "reboot",
    effect: Changes,
    params: Args {
        /// What to tell the users who are logged in.
        msg: String = "Reboot initiated by rollplay",
        /// How long the host may take to come back, and then again how long `test_command` may fail.
        reboot_timeout: Seconds = 10m,
        /// How long a warning the users get. It is rounded down to whole minutes.
        pre_reboot_delay: Seconds = 0s,
        /// How long to wait after the command before looking for the host.
        post_reboot_delay: Seconds = 0s,
        /// How long one try to reach the host may take.
        connect_timeout: Seconds = 1m,
        /// A script that succeeds once the host is ready.
        test_command: Option<Script>,
        /// A script that prints something else after every boot. The default prints the kernel's ID for the boot.
        boot_time_command: Option<Script>,
        /// The script that reboots, in place of `shutdown -r`.
        reboot_command: Option<Script>,
        /// Where to look for `shutdown`.
        search_paths: Vec<PathBuf> = ["/sbin", "/bin", "/usr/sbin", "/usr/bin", "/usr/local/sbin"],
    },
    result: Rebooted {
        /// The host has booted anew.
        rebooted: bool,
        /// How many seconds that took.
        elapsed: u64,
        /// What told the old boot from others.
        boot_id: String,
        /// The script that rebooted it.
        command: String,
    },
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, BOOT_ID_COMMAND, Rebooted};
    use crate::host::{Context, Done, OrFail, Result, Run};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Rebooted>> {
            let command =
                self.reboot_command.as_ref().map_or_else(|| self.shutdown(), |it| Ok(it.0.clone()))?;
            let script = self.boot_time_command.as_ref().map_or(BOOT_ID_COMMAND, |it| it.as_str());
            let boot_id = context
                .process("sh")
                .stdin(script)
                .succeed()?
                .stdout
                .text()
                .trim_end_matches('\n')
                .to_owned();
            if boot_id.is_empty() {
                return Err("`boot_time_command` printed nothing to tell this boot by".into());
            }
            Ok(Done::new(true, Rebooted { rebooted: context.dry, elapsed: 0, boot_id, command }))
        }
    }

    impl Args {
        fn shutdown(&self) -> Result<String> {
            if !rustix::process::geteuid().is_root() {
                return Err(
                    "only root can reboot a host; add `become \"root\"` to the step or its play".into()
                );
            }
            let program =
                self.search_paths.iter().map(|path| path.join("shutdown")).find(|path| path.is_file());
            let program = program.ok_or("`search_paths` has no `shutdown`; give `reboot_command`")?;
            let when = match self.pre_reboot_delay.0.as_secs() / 60 {
                0 => "now".to_owned(),
                minutes => format!("+{minutes}"),
            };
            shlex::try_join([&program.to_string_lossy(), "-r", "--", &when, &self.msg]).or_fail("bad `msg`")
        }
    }
}
