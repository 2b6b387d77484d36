use crate::case::Case;

const PLAYBOOK: &str = r#"
task inner() {
  debug("inherited")
  debug("deep") tags "deep"
}
play "Tags" {
  hosts "localhost"
  handler "after" { debug("handler") }
  debug("untagged")
  debug("always") tags ["always"]
  debug("never") tags ["never", "rare"]
  inner() tags ["call"]
  let here = command("echo read") readonly
  let word = here.stdout | upper
  let unused = command("touch changed")
  let broken = unused.stdout
  do {
    debug(word)
    command("true") notify "after"
  } tags ["block"]
}
"#;

fn said(flags: &[&str]) -> String {
    Case::new(PLAYBOOK).json(flags).exits(0).said("localhost").join(" ")
}

#[test]
fn tags_select_as_in_ansible() {
    assert_eq!(said(&[]), "untagged always inherited deep READ handler");
    assert_eq!(said(&["-t", "call"]), "always inherited deep");
    assert_eq!(said(&["-t", "deep,rare"]), "always never deep");
    assert_eq!(said(&["-t", "untagged", "--skip-tags", "always"]), "untagged");
    assert_eq!(said(&["--skip-tags", "deep,block"]), "untagged always inherited");
}

#[test]
fn a_read_that_a_selected_step_needs_runs_too_but_no_change_does() {
    let case = Case::new(PLAYBOOK);
    assert_eq!(case.json(&["-t", "block"]).exits(0).said("localhost"), ["always", "READ", "handler"]);
    assert!(!case.path("changed").exists());
}

#[test]
fn a_misspelt_tag_is_refused() {
    Case::new(PLAYBOOK).run(&["--skip-tags", "blokc"]).exits(2).shows("did you mean `block`?");
}
