use insta::assert_snapshot;
use rollplay_agent::protocol::{Diff, Stream};
use serde_json::{Value, json};

use super::{finished, location, play, retrying, step};
use crate::diag::Diagnostic;
use crate::report::Options;
use crate::report::style::{Paint, duration};
use crate::report::transcript::{Settings, Transcript};
use crate::run::event::{Event, HostStatus, Status, Tally};

/// With `one_destination` all that is printed, otherwise stderr alone.
fn printed(events: &[Event], verbosity: u8, one_destination: bool) -> String {
    let options = Options { json: false, verbosity, diff: true, quiet: false };
    let mut transcript = Transcript::new(Settings {
        options,
        stdout: Paint(false),
        stderr: Paint(false),
        one_destination,
        clock: || "03:00:00".into(),
    });
    let texts = events.iter().map(|event| transcript.tell(event));
    texts.filter(|text| one_destination || text.for_stderr).map(|text| text.lines).collect()
}

fn changed(before: &str, after: &str) -> Event {
    let diffs = vec![Diff { subject: "/etc/app.conf".into(), before: before.into(), after: after.into() }];
    let (step, status) = (step(1, "db1", "Configure"), Status::Changed);
    Event::StepFinished {
        step,
        status,
        duration_ms: 1250,
        message: None,
        result: Value::Null,
        diffs,
        failed_earlier: false,
    }
}

fn failure(host: &str, message: &str) -> [Event; 2] {
    let stderr: Vec<_> = (1..=14).map(|number| format!("error {number}")).collect();
    let result = json!({"stdout": "compiling\n", "stderr": if host == "db1" { stderr.join("\n") } else { String::new() }});
    let error = Diagnostic::error("step-failed", message).at(&location());
    [
        finished(&step(2, host, "Build"), Status::Failed, Some(message), result),
        Event::Failure { host: host.into(), error },
    ]
}

#[test]
fn a_run_is_aligned_and_ends_in_a_recap() {
    let tallies = [
        ("db1", Tally { ok: 12, changed: 1, ..Tally::default() }),
        ("db-two", Tally { skipped: 1, ..Tally::default() }),
    ];
    let events = [
        Event::RunStarted { id: "1".into(), file: "site.play".into(), dry: false },
        play(&["db1", "db-two"]),
        Event::BatchStarted { number: 1, of: 2, hosts: vec!["db1".into()] },
        changed("a\nb\n", "a\nc"),
        finished(&step(2, "db-two", "Migrate"), Status::Skipped, None, Value::Null),
        Event::HostFinished { host: "db-two".into(), status: HostStatus::Stopped },
        Event::PlayFinished { play: "Roll".into(), failed: false },
        finished(
            &step(3, "localhost", "Plan"),
            Status::Ok,
            Some("Two hops:\n  3.3 to 3.4\n\n  3.4 to 3.5\n"),
            Value::Null,
        ),
        Event::PlaySkipped { play: "Web".into(), reason: "the group `web` is empty".into() },
        Event::RunFinished {
            resume: Some("rollplay run site.play --resume=20260102T030405Z-00ff".into()),
            exit_code: 0,
            duration_ms: 65_000,
            recap: tallies.map(|(host, tally)| (host.into(), tally)).into(),
        },
    ];
    assert_snapshot!(printed(&events, 0, true));
}

#[test]
fn a_dry_run_says_so_throughout() {
    let events = [
        Event::RunStarted { id: "1".into(), file: "site.play".into(), dry: true },
        changed("", ""),
        finished(&step(2, "db1", "Build"), Status::Unknown, Some("not run"), Value::Null),
        Event::RunFinished { exit_code: 0, duration_ms: 20, recap: [].into(), resume: None },
    ];
    assert_snapshot!(printed(&events, 0, true));
}

#[test]
fn a_failure_gives_its_reason_and_its_source_once() {
    let events = [failure("db1", "exit status 2"), failure("db2", "exit status 3")].concat();
    assert_snapshot!(printed(&events, 0, true));
}

#[test]
fn stderr_makes_sense_alone() {
    let events = [failure("db1", "exit status 2"), failure("db2", "exit status 3")].concat();
    assert_snapshot!(printed(&events, 0, false));
}

#[test]
fn identical_retries_are_thinned_out() {
    let health = step(1, "db1", "Health");
    let events: Vec<_> =
        (1..14).map(|n| retrying(&health, n, if n < 12 { "refused" } else { "behind" })).collect();
    assert_snapshot!(printed(&events, 0, true));
    assert_eq!(printed(&events, 1, true).matches("retrying").count(), 13);
}

#[test]
fn verbosity_adds_output_and_then_results() {
    let build = step(1, "db1", "Build");
    let events = [
        Event::Output { step: build.clone(), stream: Stream::Stdout, line: "hello".into() },
        finished(&build, Status::Changed, None, json!({"rc": 0})),
    ];
    let printed = |verbosity| printed(&events, verbosity, true).replace("03:00:00 ", "");
    assert_eq!(printed(0), "db1  changed  Build\n");
    assert_eq!(printed(1), "db1  running  Build\ndb1  stdout   hello\ndb1  changed  Build\n");
    assert!(printed(2).ends_with("db1         | {\ndb1         |   \"rc\": 0\ndb1         | }\n"));
}

#[test]
fn no_text_drives_the_terminal_or_forges_a_line() {
    let odd = "x\u{1b}[2J\r\u{9b}\u{202e}\nforged";
    let odd_step = step(1, odd, odd);
    let diffs = vec![Diff { subject: odd.into(), before: String::new(), after: odd.into() }];
    let (message, result) = (Some(odd.into()), json!({"stdout": format!("{odd}!")}));
    let events = [
        Event::RunStarted { id: odd.into(), file: odd.into(), dry: true },
        Event::PlayStarted { play: odd.into(), hosts: vec![odd.into()] },
        Event::PlaySkipped { play: odd.into(), reason: odd.into() },
        Event::Output { step: odd_step.clone(), stream: Stream::Stderr, line: odd.into() },
        retrying(&odd_step, 1, odd),
        Event::Rescuing { host: odd.into(), message: odd.into() },
        Event::StepFinished {
            step: odd_step,
            status: Status::Failed,
            duration_ms: 0,
            message,
            result,
            diffs,
            failed_earlier: false,
        },
        Event::Failure { host: odd.into(), error: Diagnostic::error("odd", odd) },
        Event::Warning { host: Some(odd.into()), message: odd.into() },
        Event::PlayFinished { play: odd.into(), failed: true },
        Event::RunFinished {
            exit_code: 1,
            duration_ms: 0,
            recap: [(odd.into(), Tally::default())].into(),
            resume: None,
        },
    ];
    for verbosity in 0..3 {
        let text = printed(&events, verbosity, true);
        assert!(
            !text.contains(['\u{1b}', '\r', '\u{9b}', '\u{202e}']) && !text.contains("\nforged"),
            "{text}"
        );
    }
}

#[test]
fn durations_are_short() {
    let shown = [0, 999, 2000, 2150, 59_999, 60_000, 7_380_000].map(duration);
    assert_eq!(shown, ["0ms", "999ms", "2s", "2.1s", "59s", "1m00s", "2h03m"]);
}
