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
fn more_files_than_may_be_open_go_out_and_are_found() {
    let playbook = r#"
copy("out", src="tree/", mode="0640")
let found = find("out", recurse=true, get_checksum=true)
let last = found.files[-1]
debug([found.matched, found.files | map(attribute="size") | sum, last.path, last.mode, last.rgrp, last | length])
let seen = stat(last.path)
assert(last.checksum == seen.checksum and last == last | to_json | from_json)"#;
    let content = |number: usize| format!("{number:4000}");
    let case = (100..400)
        .fold(Case::new(playbook), |case, number| case.file(&format!("tree/{number}"), content(number)));
    case.bash("ulimit -n 128; rollplay run site.play")
        .exits(0)
        .shows(r#"[300,1200000,"out/399","0640",true,32]"#);
    assert!((100..400).all(|number| case.read(&format!("out/{number}")) == content(number)));
}

#[test]
fn nothing_runs_after_a_fetch_that_the_controller_cannot_store() {
    let playbook = r#"
fetch("site.play", dest="taken/copy", flat=true)
command("touch after")"#;
    let case = Case::new(playbook).file("taken", "a file, not a directory");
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

/// Steps that fail if the agent has ever held 96 MiB. `$PPID` is the agent.
const AGENT_STAYED_SMALL: &str = r#"
let peak = shell("grep VmHWM /proc/$PPID/status | tr -dc 0-9")
assert(peak.stdout | int < 96 * 1024, msg="the agent took {{ peak.stdout }} KiB")"#;

#[test]
fn a_file_larger_than_the_memory_cap_goes_out_and_comes_back() {
    const MIB: u64 = 96;
    let playbook = r#"
copy("out", src="big")
fetch("out", dest="back", flat=true)"#;
    let case = Case::new(&[playbook, AGENT_STAYED_SMALL].concat());
    fs::File::create(case.path("big")).unwrap().set_len((MIB + 1) << 20).unwrap();
    case.run_within(MIB, &[]).exits(0);
    assert!(case.program("cmp").args(["big", "back"]).status().unwrap().success());
}

#[test]
fn output_larger_than_the_memory_cap_says_that_it_is_truncated() {
    let playbook = r#"
let ran = shell("echo first; head -c 400000000 /dev/zero | tr '\\0' x; echo; echo last")
debug("{{ ran.truncated }}: {{ ran.truncated_fields | join(' ') }}")"#;
    let ran = Case::new(&[playbook, AGENT_STAYED_SMALL].concat()).run_within(256, &[]);
    ran.exits(0).shows("True: stdout stdout_lines");
}

#[test]
fn a_truncated_field_cannot_be_used_and_the_rest_of_its_result_can() {
    let playbook = r#"
let ran = shell("seq 200001; echo whole >&2")
do { copy("out", content=ran.stdout_lines | default([])) } rescue { debug("{{ error.message }}") }
do { copy("out", content=ran.get("stdout_lines", [])) } rescue { debug("{{ error.message }}") }
do { copy("out", content=ran | to_json) } rescue { debug("{{ error.message }}") }
do { copy("out", content=[ran] | map(attribute="stdout_lines") | list) } rescue { debug("{{ error.message }}") }
do { template("out", src="cut.j2") } rescue { debug("{{ error.message }}") }
template("kept", src="whole.j2")
debug("{{ ran.stdout | length }} {{ [ran] | selectattr('changed') | map(attribute='stderr') | join }}")"#;
    let case =
        Case::new(playbook).file("cut.j2", "{{ ran.stdout_lines[0] }}").file("whole.j2", "{{ ran.rc }}");
    let said = case.json(&[]).exits(0).said("localhost");
    assert_eq!(said[..5], ["`stdout_lines` was too large to keep whole, so it cannot be used"; 5]);
    assert_eq!(said[5], "1288901 whole");
    assert_eq!((case.path("out").exists(), case.read("kept")), (false, "0".into()));
}

#[test]
fn copy_and_template_keep_line_ends_and_odd_bytes_and_can_keep_a_link() {
    let playbook = r#"
copy("copied", src="odd", follow=true)
template("rendered", src="crlf.j2", follow=true, newline_sequence="\r\n")"#;
    let odd = b"a\r\n\xff\n\r";
    let case = Case::new(playbook).file("odd", odd).file("crlf.j2", "a={{ 1 }}\r\nb\r\n");
    let case = case.file("real/copied", "old").file("real/rendered", "old");
    for name in ["copied", "rendered"] {
        std::os::unix::fs::symlink(format!("real/{name}"), case.path(name)).unwrap();
    }
    case.run(&[]).exits(0);
    assert_eq!(fs::read(case.path("real/copied")).unwrap(), odd);
    assert_eq!(case.read("real/rendered"), "a=1\r\nb\r\n");
    assert!(case.path("copied").is_symlink() && case.path("rendered").is_symlink());
}
