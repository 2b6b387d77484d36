use serde_json::Value;

use crate::report::json::line;
use crate::run::event::Event;

#[test]
fn an_event_is_one_timed_line_that_cannot_drive_a_terminal() {
    let message = "a\n\u{1b}[2J\u{7f}\u{9b}\u{202e}\u{2028}é";
    let text = line(&Event::Warning { host: None, message: message.into() }, jiff::Timestamp::UNIX_EPOCH);
    assert_eq!(
        text,
        r#"{"time":"1970-01-01T00:00:00.000Z","event":"warning","host":null,"message":"a\n\u001b[2J\u007f\u009b\u202e\u2028é"}"#
            .to_owned()
            + "\n"
    );
    assert_eq!(serde_json::from_str::<Value>(&text).unwrap()["message"], message);
}
