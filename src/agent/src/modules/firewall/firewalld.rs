//! Changes the running and the permanent rules apart, since a reload would drop others' running rules.

use super::Args;
use super::run::Port;
use crate::host::systemd::Systemd;
use crate::host::{Changes, Context, Result, platform};

pub enum Daemon {
    Running,
    /// It starts at the next boot, so its permanent rules matter.
    Stopped,
}

pub fn detect(context: &Context) -> Result<Option<Daemon>> {
    const NOT_RUNNING: i32 = 252;
    if !platform::has_program(context, "firewall-cmd") {
        return Ok(None);
    }
    let state = context.process("firewall-cmd").arg("--state").run()?;
    match state.rc {
        0 => Ok(Some(Daemon::Running)),
        NOT_RUNNING => {
            let enabled =
                platform::runs_systemd() && Systemd::new(context)?.file_state("firewalld")? == "enabled";
            Ok(enabled.then_some(Daemon::Stopped))
        }
        _ => Err(format!("firewall-cmd --state {}: {}", state.status(), state.stderr.text().trim()).into()),
    }
}

impl Daemon {
    pub fn apply(&self, context: &Context, args: &Args, ports: &[Port], changes: &mut Changes) -> Result<()> {
        let stores = match self {
            Self::Running => vec![
                args.immediate.then_some(("now", "firewall-cmd", None)),
                args.permanent.then_some(("at boot", "firewall-cmd", Some("--permanent"))),
            ],
            Self::Stopped => vec![args.permanent.then_some(("at boot", "firewall-offline-cmd", None))],
        };
        let ports = ports.iter().map(|port| ("port", port.to_string()));
        let services = args.service.iter().flatten().map(|name| ("service", name.clone()));
        for (kind, name) in ports.chain(services) {
            for (when, program, flag) in stores.iter().flatten() {
                let zone = args.zone.as_ref().map(|zone| format!("--zone={zone}"));
                let tool = |verb: &str| {
                    // The offline tool's --remove-service is an older option that takes no zone.
                    let in_zone = *program == "firewall-offline-cmd" && (verb, kind) == ("remove", "service");
                    let option = format!("--{verb}-{kind}{}={name}", if in_zone { "-from-zone" } else { "" });
                    context.process(program).args(flag).args(&zone).arg(option)
                };
                let asked = tool("query").run()?;
                if !matches!(asked.rc, 0 | 1) {
                    return Err(
                        format!("{program} {}: {}", asked.status(), asked.stderr.text().trim()).into()
                    );
                }
                if args.note(changes, &format!("{name} {when}"), asked.success()) && !context.dry {
                    tool(if args.opens() { "add" } else { "remove" }).succeed()?;
                }
            }
        }
        Ok(())
    }
}
