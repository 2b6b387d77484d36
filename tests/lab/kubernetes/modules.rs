use serde_json::{Value, json};

use crate::harness::{Lab, Output};

/// Runs module calls, each left open for the kubeconfig and labelled with its place.
fn call(lab: &Lab, calls: &[&str], flags: &[&str]) -> Output {
    let steps = calls
        .iter()
        .enumerate()
        .map(|(index, call)| format!("{call}, kubeconfig=kubeconfig) as \"{index}\" ignore_errors"));
    let text = format!("input kubeconfig: string\n{}\n", steps.collect::<Vec<_>>().join("\n"));
    lab.play(&text).kubeconfig(lab).json().arg("--diff").args(flags).run().exits(0)
}

/// The ends of the steps, which must be as expected.
#[track_caller]
fn ends(run: &Output, expected: &[&str]) -> Vec<Value> {
    let steps: Vec<_> = (0..expected.len()).map(|index| run.step("localhost", &index.to_string())).collect();
    let statuses: Vec<_> = steps.iter().map(|step| step["status"].as_str().unwrap()).collect();
    assert_eq!(statuses, expected, "{run}");
    steps
}

pub fn an_object_converges(lab: &Lab) {
    let create = r#"k8s("ConfigMap", name="notes", definition={data: {a: "1", b: "it's\n--all"}}"#;
    let patch = r#"k8s("ConfigMap", name="notes", definition={data: {a: none, c: "3"}}"#;
    let delete = r#"k8s("ConfigMap", name="notes", state="absent", wait=true"#;
    let read = r#"k8s_info("ConfigMap", name="notes""#;

    ends(&call(lab, &[create], &["--check"]), &["changed"]);
    let steps = ends(&call(lab, &[read, create, create], &[]), &["ok", "changed", "ok"]);
    assert_eq!(steps[0]["result"]["resources"], json!([]));

    let predicted = ends(&call(lab, &[patch, delete], &["--check"]), &["changed", "changed"]);
    assert_eq!(lab.object("configmap notes")["data"], json!({"a": "1", "b": "it's\n--all"}));
    let run = call(lab, &[patch, patch, read, delete, delete], &[]);
    let steps = ends(&run, &["changed", "ok", "ok", "changed", "ok"]);
    assert_eq!(steps[0]["diffs"], predicted[0]["diffs"]);
    assert_eq!(steps[0]["diffs"][0]["subject"], "ConfigMap notes in default");
    assert_eq!(steps[2]["result"]["resources"][0]["data"], json!({"b": "it's\n--all", "c": "3"}));
    assert_eq!(lab.kubectl("get configmap --ignore-not-found notes"), "");

    let apply = |data| format!(r#"k8s("ConfigMap", name="applied", apply=true, definition={{data: {data}}}"#);
    let (first, second) = (apply(r#"{a: "1"}"#), apply(r#"{b: "2"}"#));
    ends(&call(lab, &[&first, &second, &second], &[]), &["changed", "changed", "ok"]);
    assert_eq!(lab.object("configmap applied")["data"], json!({"b": "2"}));
}

pub fn custom_resources_secrets_and_selectors(lab: &Lab) {
    super::define(lab, "example.com/v1", "Widget", "Namespaced");
    let create = r#"k8s(namespace="shop", definition=[
        {kind: "Namespace", metadata: {name: "shop"}},
        {apiVersion: "example.com/v1", kind: "Widget", metadata: {name: "a", labels: {size: "big"}}},
        {apiVersion: "example.com/v1", kind: "Widget", metadata: {name: "b"}}]"#;
    ends(&call(lab, &[create], &["--check"]), &["changed"]);
    assert_eq!(lab.kubectl("get namespace --ignore-not-found shop"), "");

    let paint = r#"k8s("Widget", namespace="shop", label_selectors="size=big", state="patched", definition={spec: {red: true}}"#;
    let everywhere = r#"k8s_info("Widget", all_namespaces=true"#;
    let run = call(lab, &[create, paint, paint, everywhere, r#"k8s_info("Gadget""#], &[]);
    let steps = ends(&run, &["changed", "changed", "ok", "ok", "ok"]);
    let widgets = &steps[3]["result"]["resources"];
    assert_eq!((&widgets[0]["spec"], &widgets[1]["spec"]), (&json!({"red": true}), &Value::Null));
    assert_eq!(steps[4]["result"]["api_found"], false);

    let secret =
        |word| format!(r#"k8s("Secret", name="word", definition={{stringData: {{word: "{word}"}}}}"#);
    let run = call(lab, &[&secret("one"), &secret("two"), &secret("two")], &[]);
    let steps = ends(&run, &["changed", "changed", "ok"]);
    let diff = steps[1]["diffs"].to_string();
    assert!(diff.contains("(hidden, new)") && !diff.contains("b25l") && !diff.contains("dHdv"), "{diff}");
}

pub fn mistakes_are_named(lab: &Lab) {
    let cases = [
        (r#"k8s("ConfigMap", state="absent""#, "give `name` or `label_selectors`"),
        (r#"k8s("ConfigMap", state="absent", name="""#, "cannot be the name"),
        (r#"k8s("ConfigMap", state="absent", label_selectors="""#, "would match every ConfigMap"),
        (r#"k8s("Pod,ConfigMap", state="absent", name="applied""#, "must be one kind"),
        (r#"k8s("ConfigMap", state="patched", name="--all""#, "there is no ConfigMap --all to patch"),
        (r#"k8s(definition="kind: Pod""#, "from_yaml"),
        (r#"k8s("ConfigMap", name="Bad Name""#, "RFC 1123"),
        (r#"k8s_info("Pod", kubectl="/nowhere/kubectl", wait=true"#, "cannot run /nowhere/kubectl"),
        (r#"k8s_info("Pod", context="""#, "cannot be empty"),
        (r#"k8s_info("Pod", name="late", wait=true, wait_timeout=10ms"#, "there is no Pod late"),
        (
            r#"k8s_info("ConfigMap", name="applied", wait_condition={type: "Ripe"}, wait_timeout=0s"#,
            "has no condition Ripe",
        ),
    ];
    let run = call(lab, &cases.map(|(call, _)| call), &[]);
    for (index, (call, expected)) in cases.into_iter().enumerate() {
        let step = run.step("localhost", &index.to_string());
        assert!(step["message"].as_str().is_some_and(|said| said.contains(expected)), "{call}: {step}");
    }
    assert_eq!(lab.kubectl("get --output=name configmap applied"), "configmap/applied");
}
