//! What a host cannot do to the controller, whatever it says.

use rollplay_agent::protocol::{Diff, FromAgent, Reply, Stream};
use serde_json::json;

use crate::case::{Case, Ran};
use crate::stand_in::{changed, chunk, done, frame};

const MEMORY_MIB: u64 = 200;
const STEP: &str = r#"command("true")"#;

/// Clears the screen, sets the title, starts a sequence with one character, and turns the text around.
const CONTROLS: &str = "\u{1b}[2J\u{1b}]0;title\u{7}\u{9b}1m\r\u{8}\u{202e}seen";

/// A sound reply, but for one field that holds this `MessagePack`.
fn reply_with(value: &[u8]) -> Vec<u8> {
    let sound = done(changed(json!({"stdout": "@@"})));
    let place = sound.windows(3).position(|bytes| bytes == b"\xa2@@").unwrap();
    let body = [&sound[4..place], value, &sound[place + 3..]].concat();
    [&u32::try_from(body.len()).unwrap().to_be_bytes()[..], &body].concat()
}

fn live(bytes: impl Into<Vec<u8>>) -> Vec<u8> {
    frame(&FromAgent::Output(0, Stream::Stdout, bytes.into()))
}

#[test]
fn a_reply_that_is_too_long_deep_or_wide_ends_the_link() {
    let (list_of_one, long_list, null) = (0x91, 0xdd, 0xc0);
    let deep = [vec![list_of_one; 100_000], vec![null]].concat();
    let wide = [&[long_list][..], &8_000_000_u32.to_be_bytes(), &vec![null; 8_000_000]].concat();
    for (bytes, reason) in [
        (vec![0xff; 4], "over the limit of 67108864"),
        (reply_with(&deep), "nested more than 256 levels deep"),
        (reply_with(&wide), "more than 4000000 values"),
        (reply_with(&[long_list, 0xff, 0xff, 0xff, 0xff]), "malformed"),
    ] {
        let case = Case::new(STEP).stand_in("command", &[bytes]);
        case.run_within(MEMORY_MIB, &[]).exits(1).shows("the agent broke the protocol").shows(reason);
    }
}

#[test]
fn the_deepest_reply_that_is_accepted_can_be_shown() {
    let deep = [vec![0x91; 250], vec![0xc0]].concat();
    let case = Case::new(&format!("let ran = {STEP}\ndebug(ran.stdout)"));
    case.stand_in("command", &[reply_with(&deep)]).run(&["-vv"]).exits(0).shows("null");
}

#[test]
fn live_output_is_cut_off_and_shown_only_when_asked_for() {
    let frames = [live("first\n"), live(vec![b'x'; 16 << 20]), live("late\n"), done(changed(json!({})))];
    let case = Case::new(STEP).stand_in("command", &frames);
    let ran = case.json(&["-v"]);
    let lines: Vec<_> = ran.exits(0).events("output").iter().map(|event| event["line"].clone()).collect();
    assert_eq!(lines, ["first", "", "[no more of this step's output is shown while it runs]"]);
    assert!(case.json(&[]).exits(0).events("output").is_empty());
}

#[test]
fn a_long_reason_and_long_diffs_are_cut_short() {
    let diffs = vec![Diff { subject: "f".into(), before: String::new(), after: "\n".repeat(1_000_000) }];
    let failure = Some(format!("it broke: {}", "x".repeat(2_000_000)));
    let case = Case::new(STEP).stand_in("command", &[done(Reply { failure, diffs, ..Reply::default() })]);
    let ran = case.run(&["--diff"]);
    ran.exits(1).shows("it broke: [2000000 more bytes left out]").shows("diffs are too large to show");
    assert!(ran.all().len() < 2000);
}

#[test]
fn of_noise_and_stderr_only_the_end_is_kept() {
    let flood = "head -c 5000000 /dev/zero | tr '\\0' x";
    for (when, script, reason) in [
        ("BEFORE", format!("{flood}; echo; echo goodbye; exit"), "the agent did not start"),
        ("AFTER", format!("{flood} >&2; echo goodbye >&2"), "the agent ended unexpectedly"),
    ] {
        let ran = Case::new(STEP).stand_in("command", &[]).env(when, &script).run(&["--reconnect-timeout=0"]);
        assert!(ran.exits(1).shows(reason).all().len() < 20_000);
    }
}

#[test]
fn a_download_is_no_larger_than_the_playbook_allows() {
    let playbook = r#"fetch("source", dest="kept", flat=true, max_size=4)"#;
    let case = |pieces: &[&str]| {
        let frames: Vec<_> = pieces.iter().copied().map(chunk).chain([done(changed(json!({})))]).collect();
        Case::new(playbook).file("kept", "old").stand_in("fetch", &frames)
    };
    for case in [case(&["123", "45", ""]), Case::new(playbook).file("kept", "old").file("source", "12345")] {
        case.run(&[]).exits(1).shows("more than 4 bytes; raise `max_size`");
        assert_eq!(case.read("kept"), "old");
    }
    let case = case(&["123", "4", ""]);
    case.run(&["--check"]).exits(1).shows("a file that was not asked for");
    assert_eq!(case.read("kept"), "old");
    case.run(&[]).exits(0);
    assert_eq!(case.read("kept"), "1234");
}

#[test]
fn a_host_does_not_choose_where_a_fetched_file_goes() {
    for (arguments, place) in [
        (r#""../../escaped", dest="deep/in""#, "deep/in/localhost/escaped"),
        (r#""/a/../../../escaped", dest="deep/in""#, "deep/in/localhost/escaped"),
        (r#""../../escaped", dest="deep/in/", flat=true"#, "deep/in/escaped"),
    ] {
        let frames = [chunk("content"), chunk(""), done(changed(json!({"dest": "escaped"})))];
        let case = Case::new(&format!("let got = fetch({arguments})\ndebug(got.dest)"));
        let case = case.stand_in("fetch", &frames);
        assert_eq!(case.json(&[]).exits(0).said("localhost"), [case.path(place).display().to_string()]);
        assert_eq!(case.read(place), "content");
        assert!(!case.path("escaped").exists() && !case.path("deep/escaped").exists());
    }
}

/// In text and in JSON. `times` counts the places in the text where the host's words must show.
#[track_caller]
fn shows_controls_spelt_out(case: &Case, times: usize) {
    let harmless = |ran: &Ran| {
        let control = |character: char| CONTROLS.contains(character) && !character.is_ascii_graphic();
        assert!(!ran.all().contains(control), "{:?}", ran.all());
    };
    let ran = case.run(&["--diff"]);
    assert!(ran.all().matches(r"\u{1b}]0;title").count() >= times, "{}", ran.all());
    harmless(&ran);
    harmless(case.run(&["-vv", "--diff"]).shows("seen"));
    harmless(case.json(&["-vv", "--diff"]).shows("seen"));
}

#[test]
fn a_reply_cannot_drive_the_terminal() {
    let diffs = vec![Diff { subject: CONTROLS.into(), before: String::new(), after: CONTROLS.into() }];
    let fields = json!({"stdout": CONTROLS, CONTROLS: [CONTROLS]});
    let reply = Reply { failure: Some(format!("{CONTROLS}!")), diffs, ..changed(fields) };
    shows_controls_spelt_out(&Case::new(STEP).stand_in("command", &[live(CONTROLS), done(reply)]), 6);
}

#[test]
fn facts_cannot_drive_the_terminal_wherever_a_playbook_puts_them() {
    let playbook = r#"
let name = host.facts.hostname
debug(name) as "Label {{ name }}"
assert(false, msg=name) retries 1 delay 1ms ignore_errors
add_host(name, groups=["found"])
play "Play {{ name }}" {
  hosts "found"
  do { debug(groups[name]) } rescue { fail(name) }
}"#;
    let facts = done(changed(json!({"hostname": CONTROLS})));
    shows_controls_spelt_out(&Case::new(playbook).stand_in("setup", &[facts]), 4);
}

#[test]
fn what_ssh_a_profile_or_sudo_says_cannot_drive_the_terminal() {
    let say = r#"printf '%s\n' "$SAID""#;
    let stand_in = || Case::new(STEP).stand_in("command", &[]);
    for case in [
        Case::new(r#"command("true") on "far""#)
            .file("inventory.ini", "far ansible_host=127.0.0.1")
            .tool("ssh", &format!("{say} >&2; exit 255")),
        Case::new(r#"command("true") become "other""#).tool("sudo", &format!("{say} >&2; exit 1")),
        stand_in().env("BEFORE", &format!("{say}; exit")),
        stand_in().env("AFTER", &format!("{say} >&2")),
        stand_in().tool("uname", say),
    ] {
        shows_controls_spelt_out(&case.env("SAID", CONTROLS), 1);
    }
}
