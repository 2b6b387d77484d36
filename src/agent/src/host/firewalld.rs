//! Changes firewalld's running and permanent rules apart, since a reload would drop others' running rules.

use std::time::Duration;

use super::{Changes, Context, Process, Result, platform};

/// `None` if it is not installed.
pub fn is_running(context: &Context) -> Result<Option<bool>> {
    const NOT_RUNNING: i32 = 252;
    if !platform::has_program(context, "firewall-cmd") {
        return Ok(None);
    }
    let state = context.process("firewall-cmd").arg("--state").run()?;
    match state.rc {
        0 | NOT_RUNNING => Ok(Some(state.success())),
        _ => Err(format!("firewall-cmd --state {}: {}", state.status(), state.stderr.text().trim()).into()),
    }
}

/// A set of rules, and the command that edits it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Store {
    Live,
    Saved,
    /// The saved rules while firewalld is stopped.
    Offline,
}

impl Store {
    pub fn chosen(is_running: bool, immediate: bool, permanent: bool) -> Vec<Self> {
        let saved = permanent.then_some(if is_running { Self::Saved } else { Self::Offline });
        (is_running && immediate).then_some(Self::Live).into_iter().chain(saved).collect()
    }

    pub fn tool<'a>(self, context: &'a Context, zone: Option<&str>) -> Process<'a> {
        let process =
            context.process(if self == Self::Offline { "firewall-offline-cmd" } else { "firewall-cmd" });
        process
            .args((self == Self::Saved).then_some("--permanent"))
            .args(zone.map(|zone| format!("--zone={zone}")))
    }
}

/// Something that a zone has or lacks.
pub struct Item<'a> {
    pub zone: Option<&'a str>,
    /// As in `--add-KIND`.
    pub kind: &'a str,
    /// `None` for a switch.
    pub name: Option<&'a str>,
    /// How long it lasts in the running rules. Zero is for ever.
    pub timeout: Duration,
}

impl Item<'_> {
    pub fn set(&self, context: &Context, store: Store, wanted: bool, changes: &mut Changes) -> Result<()> {
        let tool = |verb: &str| {
            // The offline tool's --remove-service is an older option that takes no zone.
            let in_zone = store == Store::Offline && (verb, self.kind) == ("remove", "service");
            let value = self.name.map(|name| format!("={name}")).unwrap_or_default();
            let option = format!("--{verb}-{}{}{value}", self.kind, if in_zone { "-from-zone" } else { "" });
            store.tool(context, self.zone).arg(option)
        };
        let asked = tool("query").run()?;
        if !matches!(asked.rc, 0 | 1) {
            return Err(format!("firewalld's tool {}: {}", asked.status(), asked.stderr.text().trim()).into());
        }
        let when = if store == Store::Live { "now" } else { "at boot" };
        let [before, after] = [asked.success(), wanted].map(|it| if it { "enabled" } else { "disabled" });
        if changes.note(&format!("{} {when}", self.name.unwrap_or(self.kind)), before, after) && !context.dry
        {
            let seconds = Some(self.timeout.as_secs()).filter(|it| *it > 0 && wanted && store == Store::Live);
            let add = if self.kind == "interface" { "change" } else { "add" };
            tool(if wanted { add } else { "remove" })
                .args(seconds.map(|it| format!("--timeout={it}")))
                .succeed()?;
        }
        Ok(())
    }
}
