//! What one agent learns of another's steps.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rollplay_agent::protocol::{Outcome, Receipt, RequestId, ToAgent};

use crate::builder::Answer;
use crate::host::Host;

#[test]
fn steps_share_a_file_and_each_has_its_own_outcome() {
    let run = format!("shared-{}", std::process::id());
    let send = |host: &mut Host, name: &str, script: &str, age_ms| -> RequestId {
        let receipt = Receipt { run: run.clone(), name: name.into(), age_ms, ..Receipt::default() };
        host.shell(script).streamed().with(|request| request.receipt = Some(receipt)).send()
    };
    let mut first = Host::new();
    let mut second = first.neighbour();
    first.fifo("gate");
    let ended = send(&mut first, "ended", "exit 3", None);
    first.outcome(ended);
    send(&mut first, "cut", "echo begun; read line <gate; kill -9 $PPID", None);
    assert_eq!(first.output(), "begun\n");
    let directory = Path::new(env!("CARGO_BIN_EXE_rollplay-agent")).with_file_name("receipts").join(&run);
    assert_eq!(fs::metadata(directory.join("cut")).unwrap().nlink(), 2);

    let again = send(&mut second, "ended", "touch repeated", Some(0));
    Answer::from(second.outcome(again)).has(serde_json::json!({"rc": 3}));
    let again = send(&mut second, "cut", "touch repeated", Some(0));
    fs::write(first.path("gate"), "\n").unwrap();
    assert!(matches!(second.outcome(again), Outcome::Unknown));
    assert!(!second.exists("repeated"));
    second.send(&ToAgent::Discard(run));
    second.hang_up();
    assert!(second.exit_status().success() && !directory.exists());
}
