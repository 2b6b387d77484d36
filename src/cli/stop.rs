//! `rollplay stop`.

use std::time::Duration;

use super::console;
use crate::diag::Diagnostic;
use crate::journal::{StopRequest, Store, Summary};
use crate::report::one_line;

const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Arguments {
    /// The run [default: the only one that is going]
    run: Option<String>,
}

pub fn stop(arguments: &Arguments) -> u8 {
    match request(arguments.run.as_deref()) {
        Ok(id) => {
            let id = one_line(&id);
            console::print(&format!(
                "Stopping {id}: hosts under way will finish their turn, and no other will start.\n"
            ));
            0
        }
        Err(error) => console::refuse(&[error]),
    }
}

/// Gives the run's id.
fn request(name: Option<&str>) -> Result<String, Diagnostic> {
    let refusal = |message: String| Diagnostic::error("stop", message);
    let store = Store::locate()?;
    let mut runs = name.map_or_else(|| Ok(store.runs()), |name| store.named(name).map(|run| vec![run]))?;
    runs.retain(Summary::is_running);
    let id = match (&runs[..], name) {
        ([run], _) => &run.header.id,
        ([], Some(name)) => return Err(refusal(format!("the run {name} is not going"))),
        ([], None) => return Err(refusal("no run of this user's is going".into())),
        (several, _) => {
            let names: Vec<_> =
                several.iter().map(|it| format!("{} ({})", it.header.id, it.header.playbook)).collect();
            return Err(refusal(format!("several runs are going: {}", names.join(", "))).help("name one"));
        }
    };
    match StopRequest::of(&store, id).send(TIMEOUT) {
        Ok(true) => Ok(id.clone()),
        Ok(false) if !runs[0].is_running() => Err(refusal(format!("the run {id} has ended meanwhile"))),
        Ok(false) => Err(refusal(format!("the run {id} did not answer within {TIMEOUT:?}, and goes on"))
            .help(
                "it may be suspended, at a prompt, or of an older rollplay; Ctrl-C or SIGTERM interrupts it",
            )),
        Err(error) => Err(refusal(format!("cannot reach the run {id}: {error}"))),
    }
}
