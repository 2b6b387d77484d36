//! `rollplay runs RUN`.

use serde_json::{Value as Json, json};

use crate::case::Case;

const PLAYBOOK: &str = r#"
input word: string
input token: secret
play "Roll" {
  hosts "web"
  command("true") as "Look" readonly
  command("true") as "Quiet" changed_when false
  let judged = command("echo same") as "Judged" changed_when judged.stdout != "same"
  let probe = command("false") as "Tolerated" failed_when probe.rc > 1
  command("false") as "Tried" ignore_errors
  copy(host.name, content="{{ word }} {{ token }}") as "Write <b>|[x](y)"
  do {
    command("true") as "Drain"
    command("test -e ready") as "Check" readonly
  } always {
    command("true") as "Undrain"
  }
}"#;

/// A run that alice began and bob finished, so its key is gone.
fn finished() -> (Case, String) {
    let case = Case::new(PLAYBOOK).hosts(&["a"]).env("USER", "alice");
    let failed = case.json(&["-e", "word=plain-value", "-e", "token=hunter2-planted"]);
    let id = failed.exits(1).events("run_started")[0]["id"].as_str().unwrap().to_owned();
    case.rollplay(&["runs", &id]).exits(0).hides("hunter2");
    let case = case.file("ready", "").env("USER", "bob");
    case.run(&["--resume", "--unknown=retry", "-e", "token=hunter2-planted"]).exits(0);
    (case, id)
}

#[test]
fn the_record_has_every_attempt_and_every_change() {
    let (case, id) = finished();
    let ran = case.rollplay(&["runs", &id, "--format", "json"]);
    let record: Json =
        serde_json::from_str(&ran.exits(0).hides("hunter2").hides("plain-value").stdout).unwrap();
    let hash = case.bash("sha256sum site.play").stdout;
    for (attempt, user) in [(&record["attempts"][0], "alice@"), (&record["attempts"][1], "bob@")] {
        assert!(attempt["operator"].as_str().unwrap().starts_with(user), "{attempt}");
        assert_eq!(
            (&attempt["playbook_sha256"], &attempt["inputs"]),
            (&json!(hash[..64]), &json!(["word", "token"]))
        );
    }
    let steps = record["hosts"][0]["steps"].as_array().unwrap();
    let text = |value: &Json| value.as_str().unwrap().to_owned();
    let rows: Vec<_> =
        steps.iter().map(|step| format!("{} {}", text(&step["status"]), text(&step["label"]))).collect();
    let expected = "changed Tolerated, ignored Tried, changed Write <b>|[x](y), \
                    changed Drain, failed Check, changed Undrain, changed Drain, changed Undrain";
    assert_eq!(rows.join(", "), expected);
    let time = |value: &Json| value.as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    assert!(time(&steps[5]["time"]) <= time(&record["attempts"][1]["started"]));
    assert!(time(&steps[6]["time"]) >= time(&record["attempts"][1]["started"]));
}

#[test]
fn text_and_markdown_say_the_same() {
    let (case, id) = finished();
    let text = case.rollplay(&["runs", &id]);
    text.exits(0)
        .shows(" by alice@")
        .shows(" by bob@")
        .shows("word, token")
        .shows("a: finished \"Roll\"")
        .hides("#");
    let markdown = case.rollplay(&["runs", &id, "--format", "markdown"]);
    markdown.exits(0).shows("- **Inputs:** word, token\n").shows(r"| Write \<b\>\|\[x\](y) |");
}
