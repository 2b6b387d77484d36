//! Decides what a resume forgets, and so does again. docs/resume.md gives the rules in words.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::journal::{History, HostOutcome, Kind, Logged, Serial};
use crate::run::EXIT_FAILED;

/// `used` are the entries that some change rests on.
pub fn forgotten(past: &History, used: &HashSet<Serial>) -> BTreeSet<Serial> {
    let last_change = past.entries.values().rfind(|logged| logged.is_change()).map_or(0, serial);
    let mut forgotten: BTreeSet<Serial> = past.redo.iter().copied().collect();
    retry_failures(past, last_change, &mut forgotten);
    // A password or a random number may have outlived the cleanup, as behind a `creates`.
    forgotten.retain(|serial| !past.entries.get(serial).is_some_and(is_generated));
    repeat_lookups(past, used, &mut forgotten);
    // The failure may rest on anything that was learnt since the last change.
    if past.end.as_ref().is_some_and(|end| end.exit_code == EXIT_FAILED) {
        let sums_up_changes =
            |logged: &Logged| matches!(logged.entry.kind, Kind::Shared { once, .. } if once < last_change);
        let since = past.entries.values().skip_while(|logged| serial(logged) <= last_change);
        forgotten.extend(since.filter(|logged| !sums_up_changes(logged)).map(serial));
    }
    repeat_reads(past, used, last_change, &mut forgotten);
    forgotten
}

/// The commands that have run, or may have, and that a block which starts again would run a second time.
pub fn repeated_commands<'a>(past: &'a History, forgotten: &BTreeSet<Serial>) -> Vec<&'a Logged> {
    let is_repeated = |logged: &&Logged| {
        let Some(step) = logged.step() else { return false };
        let has_failed = past.failed.contains(&serial(logged))
            || step.unkeyed && logged.answer.as_ref().is_some_and(|answer| answer.failure.is_some());
        step.change && !(step.repeatable || step.recurs || has_failed)
    };
    forgotten.iter().filter_map(|serial| past.entries.get(serial)).filter(is_repeated).collect()
}

/// Lets these commands stand, with what they were made from, and who ran them for all.
pub fn keep(past: &History, commands: &[&Logged], forgotten: &mut BTreeSet<Serial>) {
    let last = commands.last().map_or(0, |logged| serial(logged));
    let inputs = past.entries.range(..last).map(|(_, logged)| logged).filter(|logged| {
        matches!(logged.entry.kind, Kind::Draw { .. } | Kind::Lookup { found: Ok(_), .. } | Kind::Once { .. })
    });
    for logged in inputs.chain(commands.iter().copied()) {
        forgotten.remove(&serial(logged));
    }
}

fn is_generated(logged: &Logged) -> bool {
    match &logged.entry.kind {
        Kind::Draw { clock, .. } => !clock,
        Kind::Lookup { name, found } => name == "password" && found.is_ok(),
        _ => false,
    }
}

/// A host's failure may rest on what it looked up since its last change, or on a shared lookup that failed.
fn repeat_lookups(past: &History, used: &HashSet<Serial>, forgotten: &mut BTreeSet<Serial>) {
    let mut retried = HashSet::new();
    for logged in past.entries.values().rev() {
        let host = logged.entry.host.as_str();
        match &logged.entry.kind {
            Kind::HostEnded { outcome: HostOutcome::Failed { .. }, .. }
                if forgotten.contains(&serial(logged)) =>
            {
                retried.insert(host);
            }
            Kind::Lookup { found, .. } if !is_generated(logged) && !used.contains(&serial(logged)) => {
                let is_shared = host.is_empty() && logged.entry.id.starts_with('#');
                if retried.contains(host) || is_shared && found.is_err() && !retried.is_empty() {
                    forgotten.insert(serial(logged));
                }
            }
            _ if logged.is_change() => _ = retried.remove(host),
            _ => {}
        }
    }
}

fn serial(logged: &Logged) -> Serial {
    logged.entry.serial
}

/// A host gets another try, unless others went on after its failure: one of them may be half done now.
fn retry_failures(past: &History, last_change: Serial, forgotten: &mut BTreeSet<Serial>) {
    let (mut ends, mut last_turns) = (HashMap::new(), HashMap::new());
    for logged in past.entries.values() {
        match &logged.entry.kind {
            Kind::PlayEnded { play, failed } => _ = ends.insert(play, (serial(logged), *failed)),
            Kind::HostStarted { play } | Kind::Entered { play } if serial(logged) < last_change => {
                last_turns.insert(play, serial(logged));
            }
            _ => {}
        }
    }
    let complete = past.end.as_ref().is_some_and(|end| end.complete);
    for logged in past.entries.values() {
        let Kind::HostEnded { play, outcome } = &logged.entry.kind else { continue };
        let end = ends.get(play);
        let left_behind = end.is_some_and(|(ended, _)| *ended < last_change);
        let overtaken = last_turns.get(play).is_some_and(|turn| *turn > serial(logged));
        let tolerated = complete && end.is_some_and(|(_, failed)| !failed);
        match outcome {
            HostOutcome::Failed { redo, .. } if tolerated || !(left_behind || overtaken) => {
                forgotten.extend(redo);
            }
            HostOutcome::Stopped if !left_behind => {}
            _ => continue,
        }
        forgotten.insert(serial(logged));
        forgotten.extend(end.map(|(ended, _)| ended));
    }
}

/// Forgets each host's reads since it last finished something, with the throttles that held only those.
fn repeat_reads(
    past: &History,
    used: &HashSet<Serial>,
    last_change: Serial,
    forgotten: &mut BTreeSet<Serial>,
) {
    let (mut settled, mut begun) = (HashMap::<&str, Serial>::new(), HashMap::<&str, Serial>::new());
    for logged in past.entries.values() {
        let host = logged.entry.host.as_str();
        if logged.is_change() {
            begun.insert(host, serial(logged));
        }
        let settles = match &logged.entry.kind {
            _ if forgotten.contains(&serial(logged)) => false,
            Kind::Step(step) => step.change && logged.answer.is_some(),
            Kind::HostEnded { .. } => true,
            // Whoever came next may be down, which these reads must not see.
            Kind::Left { entered } => serial(logged) < last_change && settled.get(host) > Some(entered),
            _ => false,
        };
        if settles {
            settled.insert(host, serial(logged));
            // What the plays have done counts as the controller's too.
            if logged.is_change() {
                settled.insert("", serial(logged));
            }
        }
    }
    for logged in past.entries.values() {
        let host = logged.entry.host.as_str();
        let repeats = match &logged.entry.kind {
            Kind::Step(step) => !step.change && !used.contains(&serial(logged)),
            Kind::Left { .. } => true,
            Kind::Entered { .. } => begun.get(host) < Some(&serial(logged)),
            _ => false,
        };
        if repeats && settled.get(host) < Some(&serial(logged)) {
            forgotten.insert(serial(logged));
        }
    }
}
