use std::time::{Duration, Instant};

use insta::assert_snapshot;
use serde_json::Value;

use super::{finished, play, retrying, step};
use crate::report::board::Board;
use crate::report::style::Paint;
use crate::run::event::{Event, HostStatus, Status};

/// The board at the tenth second, after events at the given seconds.
fn board(events: Vec<(u64, Event)>, size: (usize, usize)) -> String {
    let start = Instant::now();
    let mut board = Board::new(Paint(false), start);
    for (second, event) in events {
        board.follow(&event, start + Duration::from_secs(second));
    }
    board.lines(start + Duration::from_secs(10), size).join("\n")
}

fn busy() -> Vec<(u64, Event)> {
    let hosts = ["db1", "db2", "db-three", "db4", "db5"];
    let mut events = vec![(0, play(&hosts))];
    events.extend(hosts.map(|host| (0, Event::HostStarted { host: host.into() })));
    let health = step(2, "db2", "Wait until the member has caught up with the leader");
    events.extend([
        (1, Event::StepStarted { step: step(1, "db1", "Install") }),
        (1, Event::StepStarted { step: step(3, "db1", "Sent ahead") }),
        (2, Event::StepStarted { step: health.clone() }),
        (8, retrying(&health, 2, "not yet")),
        (4, Event::HostWaiting { host: "db-three".into(), at: "barrier" }),
        (5, Event::HostFinished { host: "db4".into(), status: HostStatus::Finished }),
        (5, Event::HostFinished { host: "db5".into(), status: HostStatus::Unreachable }),
    ]);
    events
}

#[test]
fn each_host_shows_what_holds_it_up() {
    assert_snapshot!(board(busy(), (24, 72)));
}

#[test]
fn a_transfer_shows_how_far_it_has_come() {
    let event = Event::Transferring {
        step: step(1, "db1", "Snapshot"),
        bytes: 250_000_000,
        total: Some(1_000_000_000),
    };
    assert!(board(vec![(8, event)], (24, 72)).ends_with("db1  Snapshot  2s  250.00 MB of 1.00 GB"));
}

#[test]
fn a_thousand_hosts_fit_with_the_slowest_on_top() {
    let started = |number: u64| Event::StepStarted { step: step(number, &format!("web{number}"), "Install") };
    let events = (0..1000).map(|number| (if number == 777 { 1 } else { 9 }, started(number)));
    assert_snapshot!(board(events.collect(), (12, 40)));
}

#[test]
fn no_screen_is_too_small() {
    for (height, width) in [(0, 0), (1, 1), (3, 2), (5, 12)] {
        let text = board(busy(), (height, width));
        assert!(text.lines().count() <= 3 && text.lines().all(|line| line.chars().count() <= width.max(1)));
    }
}

#[test]
fn an_idle_controller_has_no_board() {
    let local = step(1, "localhost", "Plan");
    let events = vec![
        (0, Event::StepStarted { step: local.clone() }),
        (1, finished(&local, Status::Ok, None, Value::Null)),
    ];
    assert_eq!(board(events, (24, 80)), "");
}
