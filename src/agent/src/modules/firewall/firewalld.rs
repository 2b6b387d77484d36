use std::time::Duration;

use super::Args;
use super::run::Port;
use crate::host::firewalld::{self, Item, Store};
use crate::host::systemd::Systemd;
use crate::host::{Changes, Context, Result, platform};

/// Whether firewalld runs. `None` unless it does or starts at the next boot, so that its rules matter.
pub fn detect(context: &Context) -> Result<Option<bool>> {
    let Some(is_running) = firewalld::is_running(context)? else { return Ok(None) };
    let matters = is_running
        || platform::runs_systemd() && Systemd::new(context)?.file_state("firewalld")? == "enabled";
    Ok(matters.then_some(is_running))
}

pub fn apply(
    context: &Context,
    args: &Args,
    is_running: bool,
    ports: &[Port],
    changes: &mut Changes,
) -> Result<()> {
    let ports = ports.iter().map(|port| ("port", port.to_string()));
    let services = args.service.iter().flatten().map(|name| ("service", name.clone()));
    for (kind, name) in ports.chain(services) {
        let item = Item { zone: args.zone.as_deref(), kind, name: Some(&name), timeout: Duration::ZERO };
        for store in Store::chosen(is_running, args.immediate, args.permanent) {
            item.set(context, store, args.opens(), changes)?;
        }
    }
    Ok(())
}
