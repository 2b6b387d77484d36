//! Asks systemd about a unit, and tells it what to do, through `systemctl`.

mod unit;

pub use unit::Unit;

use super::{Context, Process, Result, platform};

pub struct Systemd<'a> {
    context: &'a Context<'a>,
    of_user: bool,
}

impl<'a> Systemd<'a> {
    pub fn new(context: &'a Context<'a>) -> Result<Self> {
        if !platform::runs_systemd() {
            return Err("this host does not run systemd, the only service manager supported".into());
        }
        Ok(Self { context, of_user: false })
    }

    /// Whether to speak to the user's own systemd.
    pub fn of_user(self, of_user: bool) -> Self {
        Self { of_user, ..self }
    }

    /// The columns of `list-units` or `list-unit-files`, for every service.
    pub fn list(&self, what: &str) -> Result<Vec<Vec<String>>> {
        let list = self.systemctl(&[what, "--all", "--type=service", "--plain", "--no-legend", "--full"]);
        let text = list.succeed()?.stdout.text();
        Ok(text.lines().map(|line| line.split_whitespace().map(str::to_owned).collect()).collect())
    }

    pub fn inspect(&self, name: &str) -> Result<Unit> {
        unit::check_name(name)?;
        let mut unit = self.show(name)?;
        // `show` remembers the file's state from the last reload, and does not know init scripts.
        unit.file_state = self.file_state(unit.id())?;
        Ok(unit)
    }

    /// The unit after a job, which leaves its file as it was.
    pub fn inspect_again(&self, unit: &Unit) -> Result<Unit> {
        let mut now = self.show(unit.id())?;
        now.file_state.clone_from(&unit.file_state);
        Ok(now)
    }

    fn show(&self, name: &str) -> Result<Unit> {
        // A template is only a file, of which `show` knows nothing.
        let shown = if unit::is_template(name) {
            String::new()
        } else {
            self.systemctl(&["show", "--", name]).succeed()?.stdout.text()
        };
        Ok(Unit::parse(name, &shown))
    }

    /// Empty if the unit has no file.
    pub fn file_state(&self, name: &str) -> Result<String> {
        let output = self.systemctl(&["is-enabled", "--", name]).run()?.stdout.text();
        Ok(output.lines().next_back().filter(|state| *state != "not-found").unwrap_or_default().to_owned())
    }

    pub fn active_state(&self, name: &str) -> Result<String> {
        Ok(self.systemctl(&["is-active", "--", name]).run()?.stdout.text().trim().to_owned())
    }

    /// The units that are enabled and disabled along with this one.
    pub fn related_units(&self, name: &str) -> Result<Vec<String>> {
        let text = self.systemctl(&["cat", "--", name]).succeed()?.stdout.text();
        let lists = text.lines().filter_map(|line| line.trim().strip_prefix("Also="));
        Ok(lists.flat_map(str::split_whitespace).map(str::to_owned).collect())
    }

    pub fn change(&self, words: &[&str]) -> Result<()> {
        self.systemctl(words).succeed().map(drop).map_err(|mut failure| {
            if !self.of_user && !rustix::process::geteuid().is_root() {
                failure.message.push_str("\nServices are usually changed as root: add `become \"root\"`.");
            }
            failure
        })
    }

    /// The unit's last lines, or nothing if the journal cannot be read.
    pub fn journal(&self, name: &str) -> String {
        // A process that has just died may have lines that are not stored yet.
        let _ = self.tool("journalctl").arg("--sync").timeout(std::time::Duration::from_secs(5)).run();
        let options = ["--quiet", "--boot", "--lines=20", "--output=cat", &format!("--unit={name}")];
        let output = self.tool("journalctl").args(options).succeed();
        output.map(|output| output.stdout.text().trim().to_owned()).unwrap_or_default()
    }

    fn systemctl(&self, words: &[&str]) -> Process<'a> {
        self.tool("systemctl").arg("--no-ask-password").args(words)
    }

    fn tool(&self, program: &str) -> Process<'a> {
        let tool = self.context.tool(program).env("SYSTEMD_COLORS", "0").arg("--no-pager");
        if !self.of_user {
            return tool;
        }
        // sudo does not set it.
        let usual = || format!("/run/user/{}", rustix::process::geteuid().as_raw());
        tool.arg("--user").env("XDG_RUNTIME_DIR", self.context.var("XDG_RUNTIME_DIR").unwrap_or_else(usual))
    }
}
