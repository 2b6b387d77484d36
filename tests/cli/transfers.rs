//! Files between the controller and the real agent, and the loss of that agent.

use std::fs;

use crate::case::Case;

#[test]
fn a_tree_with_large_files_goes_out_and_comes_back_unchanged() {
    let large: Vec<u8> = (0..=250).cycle().take(3_000_001).collect();
    let playbook = r#"
copy("out", src="tree/")
fetch("out/deep/large", dest="back/large", flat=true)
fetch("out/empty", dest="back/empty", flat=true)"#;
    let case = Case::new(playbook).file("tree/deep/large", &large).file("tree/other", &large[7..]);
    let case = case.file("tree/empty", "");
    assert_eq!(case.json(&[]).exits(0).statuses("localhost"), ["changed"; 3]);
    assert!(fs::read(case.path("back/large")).unwrap() == large);
    assert!(fs::read(case.path("out/other")).unwrap() == large[7..]);
    assert_eq!(case.read("back/empty"), "");
    assert_eq!(case.json(&[]).exits(0).statuses("localhost"), ["ok"; 3]);
}

#[test]
fn nothing_runs_after_a_fetch_that_the_controller_cannot_store() {
    let playbook = r#"
fetch("site.play", dest="taken/copy", flat=true)
command("touch after")"#;
    let case = Case::new(playbook).file("taken", "a file, not a folder");
    case.run(&[]).exits(1).shows("on the controller");
    assert!(!case.path("after").exists());
}

#[test]
fn an_agent_that_dies_fails_its_step_and_the_next_step_gets_a_new_one() {
    let playbook = r#"
do {
  shell('kill -9 $PPID')
} always {
  command("touch cleaned")
}"#;
    let case = Case::new(playbook);
    case.run(&[]).exits(1).shows("the agent ended unexpectedly");
    assert!(case.path("cleaned").exists());
}
