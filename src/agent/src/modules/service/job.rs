//! Brings a unit into the wanted running state.

use super::{Args, State};
use crate::host::Result;
use crate::host::systemd::{Systemd, Unit};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Start,
    /// Waits for a start that is already under way.
    Join,
    Restart,
    Reload,
    Stop,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// The unit stays stopped, as a `Condition…=` of its own says that it does not apply on this host.
    Skipped,
}

impl Job {
    /// What the unit needs, if anything. `masked` says whether it will be masked when the job runs.
    pub fn choose(unit: &Unit, state: State, masked: bool) -> Result<Option<Self>> {
        let id = unit.id();
        if unit.is_template() {
            let example = id.replace("@.", "@NAME.");
            return Err(
                format!("{id} is a template, which cannot be {state}; name an instance: {example}").into()
            );
        }
        let job = match state {
            State::Stopped if unit.is_down() => return Ok(None),
            State::Stopped => return Ok(Some(Self::Stop)),
            State::Started if unit.is_active() => return Ok(None),
            State::Started if unit.is_starting() => Self::Join,
            State::Reloaded if unit.is_active() => Self::Reload,
            // A plain start would sit out the rest of `RestartSec`.
            _ if unit.awaits_restart() => Self::Restart,
            // What is starting may already have read the old configuration.
            State::Reloaded if unit.is_starting() => Self::Restart,
            State::Started | State::Reloaded => Self::Start,
            State::Restarted => Self::Restart,
        };
        if masked {
            return Err(format!("{id} cannot be {state} while it is masked; pass masked=false").into());
        }
        if job == Self::Reload && unit.property("CanReload") == "no" && !unit.is_masked() {
            return Err(format!("{id} has no way to reload; use state=\"restarted\"").into());
        }
        Ok(Some(job))
    }

    /// How the diff names the outcome.
    pub fn outcome(self) -> Option<&'static str> {
        match self {
            Self::Start => Some("started"),
            Self::Join => None,
            Self::Restart => Some("restarted"),
            Self::Reload => Some("reloaded"),
            Self::Stop => Some("stopped"),
        }
    }

    /// Brings `unit` up to date, whether or not the job succeeds.
    pub fn run(self, systemd: &Systemd, unit: &mut Unit, args: &Args) -> Result<Outcome> {
        let (id, was_down) = (&unit.id().to_owned(), unit.is_down());
        let verb = match self {
            Self::Start | Self::Join => "start",
            Self::Restart => "restart",
            Self::Reload => "reload",
            Self::Stop => "stop",
        };
        if matches!(self, Self::Start | Self::Restart) {
            // This fails for a unit that is not loaded, which has no failures to forget.
            let _ = systemd.change(&["reset-failed", "--", id]);
        }
        let words = [&[verb], args.no_block.then_some("--no-block").as_slice(), &["--", id]].concat();
        let ran = systemd.change(&words);
        let inspected = systemd.inspect_again(unit).map(|now| *unit = now);
        let outcome = ran.and_then(|()| {
            if !args.verify || args.no_block {
                return Ok(Outcome::Done);
            }
            inspected.and_then(|()| self.verify(systemd, unit, was_down))
        });
        outcome.map_err(|mut failure| {
            // The journal follows, so the advice to go and read it is noise.
            let reason: Vec<_> = failure.message.lines().filter(|line| !line.starts_with("See ")).collect();
            failure.message = format!("cannot {verb} {id}: {}", reason.join("\n"));
            let journal = systemd.journal(id);
            if !journal.is_empty() {
                failure.message.extend(["\nThe end of its journal:\n", &journal]);
            }
            failure
        })
    }

    /// `systemctl` also reports success for a unit that it skipped, or that died once it had been started.
    fn verify(self, systemd: &Systemd, unit: &Unit, was_down: bool) -> Result<Outcome> {
        let id = unit.id();
        // systemd soon forgets a unit that it skipped, and then only the journal tells.
        let was_skipped = || match unit.property("ConditionTimestamp") {
            "" => systemd
                .journal(id)
                .lines()
                .next_back()
                .is_some_and(|line| line.to_lowercase().contains("condition check")),
            _ => unit.property("ConditionResult") == "no",
        };
        match self {
            Self::Stop if unit.is_active() => {
                Err("something started it again, such as its socket or timer".into())
            }
            Self::Stop => Ok(Outcome::Done),
            _ if unit.state() == "failed"
                || (unit.awaits_restart() && unit.property("Result") != "success") =>
            {
                Err(format!("it failed at once ({})", unit.property("Result")).into())
            }
            _ if !unit.is_down() || !was_skipped() => Ok(Outcome::Done),
            _ if was_down => Ok(Outcome::Skipped),
            _ => {
                Err("it was running, and is now stopped because a condition in its unit file is not met"
                    .into())
            }
        }
    }
}
