//! Gives `run` its journal: a new one, or that of the run to resume.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::diag::{Diagnostic, Source};
use crate::journal::{
    Audit, Header, History, Invocation, Logged, Record, RunKey, Store, Summary, VERSION, Writer, random_key,
};
use crate::run::Identity;

pub fn absolute(path: &Path) -> String {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or(path.into()).display().to_string()
}

/// Runs of one playbook with these in common act on the same hosts, so a later one takes the earlier one's place.
fn same_reach(one: &Invocation, other: &Invocation) -> bool {
    (&one.inventory, &one.limit, &one.tags, &one.skip_tags)
        == (&other.inventory, &other.limit, &other.tags, &other.skip_tags)
}

/// The run that is named, or else the playbook's newest that is unfinished. `given` is this command line's.
pub fn to_resume(name: Option<&str>, playbook: &str, given: &Invocation) -> Result<Summary, Diagnostic> {
    let store = Store::locate()?;
    let refuse =
        |message: String| Diagnostic::error("resume", message).help("`rollplay runs` lists the runs");
    if let Some(name) = name {
        let run = store.named(name)?;
        if run.is_finished() {
            return Err(refuse(format!("the run {name} has finished")));
        }
        // A playbook that was moved is still the same one.
        if run.header.playbook != playbook && Path::new(&run.header.playbook).exists() {
            return Err(refuse(format!("the run {name} is one of {}", run.header.playbook)));
        }
        return Ok(run);
    }
    let (mut finished, mut unfinished) = (Vec::<Summary>::new(), Vec::new());
    for run in store.runs().into_iter().filter(|run| run.header.playbook == playbook) {
        if run.is_finished() {
            finished.push(run);
        } else if !finished.iter().any(|later| same_reach(&later.header.invocation, &run.header.invocation)) {
            unfinished.push(run);
        }
    }
    let unlike = |run: &Summary| {
        let earlier = &run.header.invocation;
        (
            !given.inventory.is_empty() && given.inventory != earlier.inventory,
            given.limit.is_some() && given.limit != earlier.limit,
        )
    };
    unfinished.into_iter().min_by_key(unlike).ok_or_else(|| {
        refuse(match finished.first() {
            Some(last) => format!("there is nothing to resume: the run {} has finished", last.header.id),
            None => format!("there is no run of {playbook} to resume"),
        })
    })
}

/// One that is kept nowhere.
pub fn unwritten(
    identity: &Identity,
    playbook: String,
    invocation: Invocation,
) -> Result<(History, Writer), Diagnostic> {
    let new_key = || random_key().map_err(|why| Diagnostic::error("system", why));
    let (id, started, key) = (identity.id.clone(), identity.started, BASE64_STANDARD.encode(new_key()?));
    let header = Header { version: VERSION, id, started, playbook, key, invocation, named_by_label: false };
    Ok((History::new(header), Writer::discarding(RunKey::new(&new_key()?))))
}

/// A dry run writes nothing. Also gives warnings.
pub fn fresh(
    identity: &Identity,
    playbook: String,
    invocation: Invocation,
    dry: bool,
) -> Result<(History, Writer, Vec<Diagnostic>), Diagnostic> {
    let (mut history, unwritten) = unwritten(identity, playbook, invocation)?;
    let store = match Store::locate() {
        Err(_) if dry => return Ok((history, unwritten, vec![])),
        store => store?,
    };
    let runs = store.runs();
    let mut writer = if dry { unwritten } else { store.create(&history.header)? };
    let warnings = take_over(&runs, &mut history, &mut writer);
    if !dry {
        store.prune(&runs);
    }
    Ok((history, writer, warnings))
}

/// Inherits the handlers that the last run on these hosts still owes.
fn take_over(runs: &[Summary], history: &mut History, writer: &mut Writer) -> Vec<Diagnostic> {
    let header = &history.header;
    let last = runs.iter().find(|run| {
        run.header.playbook == header.playbook
            && run.header.invocation.inventory == header.invocation.inventory
    });
    let Some(last) = last else { return vec![] };
    let id = &last.header.id;
    if last.is_running() {
        return vec![Diagnostic::warning(
            "unfinished-run",
            format!("the run {id} of this playbook is still going"),
        )];
    }
    if last.is_finished() && last.end.as_ref().is_some_and(|end| !end.handlers_pending) {
        return vec![];
    }
    let (pending, has_changed) = match last.history() {
        Ok(earlier) => (earlier.pending_handlers(), earlier.entries.values().any(Logged::is_change)),
        Err(error) => return vec![Diagnostic::warning("unfinished-run", error.message.clone())],
    };
    let mut names: Vec<String> = pending.iter().map(|notice| format!("\"{}\"", notice.handler)).collect();
    names.sort();
    names.dedup();
    for notice in pending {
        // A journal that cannot be written stops the run at its first change.
        let _ = writer.append(&Record::Notified(notice.clone()));
        history.apply(Record::Notified(notice));
    }
    let handlers = if names.is_empty() {
        String::new()
    } else {
        format!(", and takes over its handlers {}", names.join(", "))
    };
    let message =
        format!("the last run of this playbook, {id}, is unfinished; this one starts afresh{handlers}");
    let warning = Diagnostic::warning("unfinished-run", message).help("--resume continues a run instead");
    (!last.is_finished() && (has_changed || !names.is_empty())).then_some(warning).into_iter().collect()
}

/// Who runs this, for another operator to read.
pub fn owner(header: &Header) -> String {
    let ((user, machine), process) = (operator(), std::process::id());
    format!("{user} on {machine} (process {process}), in the run {} of {}", header.id, header.playbook)
}

pub fn audit(playbook: &Source, inputs: Vec<String>) -> Audit {
    // The file's own bytes, so that `sha256sum` agrees. A pipe cannot be read again.
    let path = Path::new(&playbook.name);
    let bytes = path.is_file().then(|| std::fs::read(path).ok()).flatten();
    let playbook_sha256 = hex::encode(Sha256::digest(bytes.as_deref().unwrap_or(playbook.text.as_bytes())));
    let (user, machine) = operator();
    Audit { operator: format!("{user}@{machine}"), playbook_sha256, inputs }
}

/// The user and the machine.
fn operator() -> (String, String) {
    let user = ["SUDO_USER", "USER", "LOGNAME"].iter().find_map(|name| std::env::var(name).ok());
    let user = user.unwrap_or_else(|| format!("user {}", rustix::process::getuid().as_raw()));
    (user, rustix::system::uname().nodename().to_string_lossy().into_owned())
}
