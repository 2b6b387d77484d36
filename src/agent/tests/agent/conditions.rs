//! Steps that come with a table of the results under which they run.

use rollplay_agent::condition::{Class, Condition, Keep};
use rollplay_agent::protocol::{FromAgent, Outcome, RequestId, ToAgent};
use serde_json::json;

use crate::builder::Answer;
use crate::host::Host;

/// Step `step` touches a file of that name if the field of the step before it is in the class.
fn touch_if(host: &mut Host, step: u64, field: &str, class: Class, otherwise: Option<Class>) -> RequestId {
    let cases =
        [(vec![class], true)].into_iter().chain(otherwise.map(|class| (vec![class], false))).collect();
    let condition = Condition { step, fields: vec![(step - 1, vec![field.into()])], cases };
    let call = host.call("file", json!({"path": step.to_string(), "state": "touch"})).lane(1);
    call.with(|request| {
        (request.condition, request.keep) = (Some(condition), Some(Keep { step, changed: None }));
    })
    .send()
}

fn print_long_text(host: &mut Host) {
    let keep = Some(Keep { step: 1, changed: None });
    host.shell("printf %01000d 0").with(|request| request.keep = keep).changes();
}

#[test]
fn a_table_decides_and_the_lane_goes_on() {
    let mut host = Host::new();
    print_long_text(&mut host);
    let prefix = "0".repeat(256);
    let skipped =
        touch_if(&mut host, 2, "stdout", Class::Text(prefix.clone()), Some(Class::OtherText(vec![prefix])));
    let run = touch_if(&mut host, 3, "skipped", Class::Bool(true), None);
    assert!(matches!(host.outcome(skipped), Outcome::Skipped));
    Answer::from(host.outcome(run)).succeeded(true);
    assert_eq!(host.list(), ["3"]);
}

#[test]
fn a_case_that_the_table_lacks_waits_for_the_controller() {
    for (answer, expected) in [
        (ToAgent::Decide(1, 2, true), "Finished"),
        (ToAgent::Decide(1, 2, false), "Skipped"),
        (ToAgent::Halt(1), "NotRun"),
        (ToAgent::Kill(1), "NotRun"),
    ] {
        let mut host = Host::new();
        print_long_text(&mut host);
        let id = touch_if(&mut host, 2, "stdout_lines", Class::Bool(true), Some(Class::Absent));
        assert!(matches!(host.receive(), FromAgent::Undecided(asked) if asked == id));
        host.send(&ToAgent::Decide(1, 9, true));
        host.send(&answer);
        assert!(format!("{:?}", host.outcome(id)).starts_with(expected));
        assert_eq!(host.exists("2"), expected == "Finished");
    }
}
