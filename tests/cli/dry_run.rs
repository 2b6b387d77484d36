use crate::case::Case;

fn statuses(playbook: &str, code: i32) -> String {
    let case = Case::new(playbook).file("old", "text\n");
    let statuses = case.json(&["--check"]).exits(code).statuses("localhost").join(" ");
    assert!(!case.path("new").exists());
    assert_eq!(case.read("old"), "text\n");
    statuses
}

#[test]
fn reads_run_and_changes_are_predicted() {
    let playbook = "let r = command('cat old') readonly\nassert(r.stdout == 'text' and run.dry)\ncopy('old', content=\"text\\n\")\n\
                    lineinfile('old', line='more')\ncommand('touch new')\ncommand('touch new', creates='old')";
    assert_eq!(statuses(playbook, 0), "ok ok ok changed changed ok");
}

#[test]
fn what_depends_on_an_unmade_change_is_unknown() {
    let computed = "let r = command('touch new')\ncopy('new', content=r.stdout)\nif r.rc != 0 { fail() }\nfor line in r.stdout_lines { fail() }\nassert(r.rc == 0)";
    assert_eq!(statuses(computed, 0), "changed unknown unknown unknown unknown");
    let by_path = "file('new', state='directory')\ncopy('new/file', content='x')\nlet s = stat('new')\nassert(s.exists)";
    assert_eq!(statuses(by_path, 0), "changed unknown unknown unknown");
    let by_command = "command('touch new')\nlet s = stat('new')\nassert(s.exists)\nfail() when not s.exists\ndebug(s.mode)\nslurp('new')";
    assert_eq!(statuses(by_command, 0), "changed ok unknown unknown unknown unknown");
}

#[test]
fn a_failure_that_no_unmade_change_explains_is_still_a_failure() {
    assert_eq!(statuses("copy('new', content='x')\nslurp('absent')", 1), "changed failed");
    assert_eq!(statuses("command('touch new')\nassert(1 > 2)", 1), "changed failed");
}

#[test]
fn a_predicted_fetch_casts_no_doubt_on_its_source() {
    let case = Case::new("play 'p' {\nhosts 'a'\nfetch('old', dest='new')\nstat('old')\n}")
        .file("old", "")
        .hosts(&["a"]);
    assert_eq!(case.json(&["--check"]).exits(0).statuses("a"), ["changed", "ok"]);
}

#[test]
fn a_wait_that_is_not_over_yet_is_unknown() {
    assert_eq!(statuses("wait_for(path='old')\nwait_for(path='new', timeout=1h)", 0), "ok unknown");
}

#[test]
fn until_tries_once_and_nothing_waits() {
    let playbook = "command('touch new')\npause(1h)\ncommand('test -e new') readonly until result.rc == 0 retries 100 delay 1h";
    assert_eq!(statuses(playbook, 0), "changed ok unknown");
}
