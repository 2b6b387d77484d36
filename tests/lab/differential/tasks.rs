//! What each task did in a run, in the same words for both programs.

use std::fmt::Write;

use indexmap::IndexMap;
use serde_json::Value;

use crate::harness::Output;

/// These become no step of their own.
const UNSTEPPED: [&str; 10] = [
    "gather_facts",
    "import_role",
    "import_tasks",
    "include",
    "include_role",
    "include_tasks",
    "include_vars",
    "meta",
    "set_fact",
    "setup",
];

/// One time that a task ran and was not skipped. A loop has one for each item.
struct Execution {
    changed: bool,
    failed: bool,
    /// The message of a `debug`.
    shown: Option<Value>,
}

/// Ansible's and rollplay's, which are equal if they did the same.
pub fn transcripts(ansible: &Output, rollplay: &Output) -> [String; 2] {
    let tasks = of_ansible(ansible);
    assert!(tasks.values().any(|executions| !executions.is_empty()), "no named task ran\n{ansible}");
    let mut steps = rollplay.events("step_finished");
    steps.retain(|event| event["status"] != "skipped" && !event["step"]["module"].is_null());
    let names: Vec<_> = tasks.keys().map(|(name, _)| name.as_str()).collect();

    let [mut theirs, mut ours] = [String::new(), String::new()];
    for ((name, host), executions) in &tasks {
        for (index, execution) in executions.iter().enumerate() {
            execution.write(&mut theirs, name, host, index);
        }
        let is_this = |event: &&Value| {
            let label = event["step"]["label"].as_str().unwrap();
            event["step"]["host"] == **host && task_of(label, &names) == Some(name)
        };
        for (index, event) in steps.iter().filter(is_this).enumerate() {
            let expected = executions.get(index).and_then(|execution| execution.shown.as_ref());
            Execution::of_step(event, expected).write(&mut ours, name, host, index);
        }
    }
    [theirs, ours]
}

/// Why steps failed, meant or not, to read beside a difference.
pub fn failures(rollplay: &Output) -> String {
    let mut text = String::new();
    for event in rollplay.events("step_finished") {
        if event["status"] == "failed" || event["status"] == "ignored" {
            let _ = writeln!(text, "rollplay's {} failed: {}", event["step"]["label"], event["message"]);
        }
    }
    for event in rollplay.events("failure") {
        let _ = writeln!(text, "rollplay stopped: {}", event["error"]);
    }
    text
}

/// By the task's name and the host.
fn of_ansible(output: &Output) -> IndexMap<(String, String), Vec<Execution>> {
    // `pause` prints before the report.
    let text = &output.stdout[output.stdout.find("{\n").unwrap_or_default()..];
    let report: Value = serde_json::from_str(text).unwrap_or_else(|_| panic!("not JSON\n{output}"));
    let mut tasks = IndexMap::<_, Vec<_>>::new();
    for task in report["plays"].as_array().unwrap().iter().flat_map(|play| play["tasks"].as_array().unwrap())
    {
        let name = task["task"]["name"].as_str().unwrap();
        let name = name.split_once(" : ").map_or(name, |(_role, name)| name);
        for (host, result) in task["hosts"].as_object().unwrap() {
            let action = result["action"].as_str().unwrap_or_default();
            let module = action.rsplit('.').next().unwrap();
            if name.is_empty() || name == action || UNSTEPPED.contains(&module) {
                continue;
            }
            // A package module has `results` too, without a loop.
            let items = result["results"].as_array().filter(|items| items.iter().any(Value::is_object));
            let ran = items.map_or(std::slice::from_ref(result), Vec::as_slice);
            let executions = ran.iter().filter(|result| result["skipped"] != true).map(|result| Execution {
                changed: result["changed"] == true,
                failed: result["failed"] == true,
                shown: result.get("msg").filter(|_| module == "debug").cloned(),
            });
            tasks.entry((name.to_owned(), host.clone())).or_default().extend(executions);
        }
    }
    tasks
}

/// In a loop, a label may go on after the task's name.
fn task_of<'a>(label: &str, names: &[&'a str]) -> Option<&'a str> {
    let fits = |name: &&str| {
        label
            .strip_prefix(name)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(" (") || rest.starts_with(": "))
    };
    names.iter().copied().filter(fits).max_by_key(|name| name.len())
}

impl Execution {
    /// rollplay shows a message as text, so only Ansible's tells whether that is JSON.
    fn of_step(event: &Value, expected: Option<&Value>) -> Self {
        let message = &event["message"];
        let parsed = || serde_json::from_str(message.as_str()?).ok();
        Self {
            changed: event["status"] == "changed" || event["result"]["changed"] == true,
            failed: event["status"] != "changed" && event["status"] != "ok",
            shown: expected.map(|value| parsed().filter(|_| !value.is_string()).unwrap_or(message.clone())),
        }
    }

    fn write(&self, transcript: &mut String, name: &str, host: &str, index: usize) {
        let (changed, failed) = (self.changed, self.failed);
        let _ = writeln!(transcript, "{host}: {name} #{index}: changed={changed} failed={failed}");
        if let Some(mut shown) = self.shown.clone() {
            shown.sort_all_objects();
            let _ = writeln!(transcript, "{shown:#}");
        }
    }
}

#[test]
fn a_label_belongs_to_the_longest_name_that_starts_it() {
    let names = ["Copy", "Copy: again", "Copy it"];
    let labels = ["Copy", "Copy (a)", "Copy: again (a)", "Copy it", "Copying"];
    assert_eq!(
        labels.map(|label| task_of(label, &names)),
        [Some("Copy"), Some("Copy"), Some("Copy: again"), Some("Copy it"), None]
    );
}
