use super::job::{Job, Outcome};
use super::{Args, Service, State, UnitScope};
use crate::host::systemd::{Systemd, Unit};
use crate::host::{Context, Done, Result, Run};
use crate::protocol::Diff;

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Service>> {
        let systemd = Systemd::new(context)?.of_user(self.scope == UnitScope::User);
        if self.masked == Some(true) && self.enabled == Some(true) {
            return Err("a unit cannot be both masked and enabled".into());
        }
        if self.daemon_reload && !context.dry {
            systemd.change(&["daemon-reload"])?;
        }
        if self.daemon_reexec && !context.dry {
            systemd.change(&["daemon-reexec"])?;
        }
        let Some(name) = &self.name else { return Ok(Done::unchanged(Service::default())) };
        let unit = systemd.inspect(name)?;
        let mut run = Converge {
            args: &self,
            systemd,
            dry: context.dry,
            unit,
            changes: Vec::new(),
            was_skipped: false,
        };
        let outcome = run.converge();
        let changed = !run.changes.is_empty();
        let service = run.describe(outcome.is_ok());
        outcome.map_err(|failure| failure.changed(changed).with_result(&service))?;
        Ok(Done::new(changed, service).with_diffs([run.diff()]))
    }
}

struct Converge<'a> {
    args: &'a Args,
    systemd: Systemd<'a>,
    dry: bool,
    unit: Unit,
    changes: Vec<Change>,
    was_skipped: bool,
}

struct Change {
    setting: &'static str,
    before: String,
    after: String,
}

impl Converge<'_> {
    fn converge(&mut self) -> Result<()> {
        let Args { state, enabled, masked, .. } = *self.args;
        self.refuse_the_impossible()?;
        let stays_masked = masked.unwrap_or(self.unit.is_masked());
        let job = state.map(|state| Job::choose(&self.unit, state, stays_masked)).transpose()?.flatten();

        if masked == Some(false) && self.unit.is_masked() {
            self.switch("masked", "unmask", false)?;
        }
        if let Some(enabled) = enabled
            && self.needs_enabling(enabled)?
        {
            self.switch("enabled", if enabled { "enable" } else { "disable" }, enabled)?;
        }
        if let Some(job) = job {
            if let Some(outcome) = job.outcome() {
                let before = if self.unit.is_active() { "started" } else { self.unit.state() };
                let before = before.replace("inactive", "stopped");
                self.changes.push(Change { setting: "state", before, after: outcome.to_owned() });
            }
            if !self.dry && job.run(&self.systemd, &mut self.unit, self.args)? == Outcome::Skipped {
                for change in self.changes.iter_mut().filter(|change| change.setting == "state") {
                    change.after = "stopped, as a condition is not met".into();
                }
                self.was_skipped = true;
            }
        }
        if masked == Some(true) && self.unit.file_state != "masked" {
            self.switch("masked", "mask", true)?;
        }
        Ok(())
    }

    /// Finds before any change, and so in a dry run too, what `systemctl` would refuse halfway.
    fn refuse_the_impossible(&self) -> Result<()> {
        let (Args { state, enabled, masked, .. }, id) = (self.args, self.unit.id());
        let only_masks = *masked == Some(true) || (state.is_none() && enabled.is_none());
        if !self.unit.exists() && !only_masks {
            return Err(
                format!("the host has no unit {id}; check the name, or install its package first").into()
            );
        }
        if *enabled == Some(true) && masked.is_none() && self.unit.is_masked() {
            return Err(format!("{id} cannot be enabled while it is masked; pass masked=false").into());
        }
        let place = self.unit.mask_path();
        let is_taken = self.args.scope == UnitScope::System && place.symlink_metadata().is_ok();
        if *masked == Some(true) && !self.unit.is_masked() && is_taken {
            return Err(
                format!("{id} cannot be masked, because the mask would replace {}", place.display()).into()
            );
        }
        Ok(())
    }

    fn needs_enabling(&self, wanted: bool) -> Result<bool> {
        let differs = |file_state: &str| match file_state {
            "enabled" => !wanted,
            "enabled-runtime" => true,
            "disabled" | "linked" | "linked-runtime" => wanted,
            _ => false,
        };
        if self.unit.is_masked() {
            // A dry run has left the mask on, and systemd does not look behind it.
            return Ok(self.args.masked == Some(false) && wanted != self.unit.has_boot_link());
        }
        if self.unit.file_state != "indirect" {
            return Ok(differs(&self.unit.file_state));
        }
        if self.unit.is_template() {
            return Ok(!wanted);
        }
        for related in self.systemd.related_units(self.unit.id())? {
            if differs(&self.systemd.file_state(&related)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn switch(&mut self, setting: &'static str, verb: &str, value: bool) -> Result<()> {
        let id = self.unit.id().to_owned();
        let until_boot = |unit: &Unit| unit.file_state == format!("{setting}-runtime");
        let before =
            if until_boot(&self.unit) { "until the next boot".to_owned() } else { (!value).to_string() };
        if !self.dry {
            let force = (self.args.force && verb == "enable").then_some("--force");
            self.systemd.change(&[&[verb], force.as_slice(), &["--", &id]].concat())?;
            self.unit = self.systemd.inspect(&id)?;
            if !value && until_boot(&self.unit) {
                self.systemd.change(&[verb, "--runtime", "--", &id])?;
                self.unit = self.systemd.inspect(&id)?;
            }
            let reached = match setting {
                "masked" => self.unit.is_masked() == value,
                _ => !self.needs_enabling(value)?,
            };
            if !reached {
                let state = &self.unit.file_state;
                return Err(format!(
                    "{id} is still {state} after `systemctl {verb}`; see `systemctl cat {id}`"
                )
                .into());
            }
        }
        self.changes.push(Change { setting, before, after: value.to_string() });
        Ok(())
    }

    fn describe(&self, succeeded: bool) -> Service {
        let asked = self.args.state.filter(|_| succeeded && !self.was_skipped);
        let started = asked.map_or(self.unit.is_active(), |state| state != State::Stopped);
        let predicted = |setting| {
            let change = self.changes.iter().find(|change| self.dry && change.setting == setting);
            change.map(|change| change.after == "true")
        };
        let masked = predicted("masked").unwrap_or(self.unit.is_masked());
        Service {
            name: self.args.name.clone(),
            state: Some(if started { State::Started } else { State::Stopped }.to_string()),
            enabled: Some(!masked && predicted("enabled").unwrap_or(self.unit.is_enabled())),
            masked: Some(masked),
            status: Some(self.unit.properties.clone()),
        }
    }

    fn diff(&self) -> Diff {
        let side = |value: fn(&Change) -> &str| {
            self.changes.iter().flat_map(|change| [change.setting, ": ", value(change), "\n"]).collect()
        };
        Diff {
            subject: self.unit.id().to_owned(),
            before: side(|it| &it.before),
            after: side(|it| &it.after),
        }
    }
}
