//! A run that is ended in the middle of a transfer leaves no temporary file.

use std::fs;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::case::{Case, PLAYBOOK, wait_for};
use crate::stand_in::chunk;

/// Returns once the run has made `sign`.
fn start(case: &Case, sign: &str) -> Child {
    let mut merged = case.program("sh");
    merged.args(["-c", r#"exec "$0" run "$1" 2>&1"#, env!("CARGO_BIN_EXE_rollplay"), PLAYBOOK]);
    let mut run = merged.stdout(Stdio::piped()).spawn().unwrap();
    case.await_file(sign, &mut run);
    run
}

fn interrupt_twice(mut run: Child) {
    for answer in ["Interrupt again", "Ending the running steps"] {
        kill_process(Pid::from_child(&run), Signal::INT).unwrap();
        wait_for(&mut run, answer);
    }
    assert_eq!(run.wait().unwrap().code(), Some(130));
}

fn count(case: &Case, directory: &str) -> usize {
    fs::read_dir(case.path(directory)).unwrap().count()
}

#[test]
fn half_a_download_is_gone_after_two_interrupts_or_a_kill() {
    let kill = |mut run: Child| run.kill().and_then(|()| run.wait()).map(drop).unwrap();
    for end in [interrupt_twice, kill] {
        let case = Case::new(r#"fetch("big", dest="in/", flat=true)"#).stand_in("fetch", &[chunk("half")]);
        end(start(&case, "in"));
        assert_eq!(count(&case, "in"), 0);
    }
}

#[test]
fn new_content_that_waits_for_its_validator_is_gone_after_two_interrupts() {
    let playbook = r#"copy("out/file", content="new", validate="sh -c 'touch started; exec sleep 600' %s")"#;
    let case = Case::new(playbook).file("out/file", "old");
    let run = start(&case, "started");
    assert_eq!(count(&case, "out"), 2);
    interrupt_twice(run);
    assert_eq!((count(&case, "out"), case.read("out/file")), (1, "old".into()));
}
