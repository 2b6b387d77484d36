//! A check whose answer nothing reads fails its step. No etcd listens at the endpoint, so the answer is no.

use std::net::TcpListener;

use crate::case::Case;

const TASKS: &str = r#"
task plain() { CHECK }
task kept() {
  let answer = CHECK
  yield answer.healthy
}
task nested() { if true { plain() } }
task cleans_up() { do { command("true") } always { CHECK } }
"#;

fn reaches_the_next_step(steps: &str) -> bool {
    // It accepts nobody, and keeps the port from any other program.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let check =
        format!(r#"etcdctl("health", endpoint="http://{}", timeout=10ms)"#, silent.local_addr().unwrap());
    let tasks = if steps.contains("()") { TASKS } else { "" };
    let playbook = format!("{tasks}\n{steps}\nfile(\"next\", state=\"touch\")").replace("CHECK", &check);
    let case = Case::new(&playbook).file("page.j2", "text");
    let (ran, reached) = (case.run(&[]), case.path("next").exists());
    ran.exits(i32::from(!reached));
    assert_eq!(ran.all().contains("`healthy` is false: "), !reached, "{steps}");
    reached
}

#[test]
fn an_unread_no_fails_the_step() {
    for steps in [
        "CHECK",
        "CHECK changed_when false",
        "let unused = CHECK\ntemplate(\"page\", src=\"page.j2\")",
        "let answer = CHECK\nlet unused = answer.healthy",
        "let job = CHECK async\nawait(job)",
        "nested()",
        "kept()",
        "let first = plain()\ndebug(first.healthy)\nplain()",
        "let value = cleans_up()\ndebug(value.rc)",
    ] {
        assert!(!reaches_the_next_step(steps), "{steps}");
    }
}

#[test]
fn a_no_that_is_read_is_left_to_the_playbook() {
    for steps in [
        "let answer = CHECK\ndebug(answer.reason)",
        "CHECK failed_when result.healthy",
        "CHECK until not result.healthy",
        "CHECK ignore_errors",
        "let all = for n in [1] { nested() }\nassert(not all[0].healthy)",
        "let well = kept()\nassert(not well)",
        "plain() until not result.healthy",
    ] {
        assert!(reaches_the_next_step(steps), "{steps}");
    }
}
