use crate::converge::{Converge, assert_says};
use crate::harness::Lab;

#[test]
fn images_are_pulled_and_facts_are_read_back() {
    let lab = Lab::of(1).registry().boot();
    let module =
        Converge { lab: &lab, host: lab.host(1), snapshot: "podman images --format '{{.Id}} {{.Names}}'" };
    let call = |options: &str| format!("container_image(\"registry:5000/etcd:3.5.16\"{options})");

    module.refuses("container_image(\"registry:5000/etcd\")", "has no tag");
    module.refuses(&call(", pull=\"never\""), "podman does not have");
    module.refuses(&call(", runtime=\"docker\""), "needs docker, which is not installed");
    let missing = module.harmless("container_image(\"registry:5000/etcd:0\")", &[], "ignored");
    assert_says(&missing, "cannot pull registry:5000/etcd:0");

    module.harmless(&call(""), &["--check"], "changed");
    let run = module.play(&[&call(""), &call(""), &call(", pull=\"always\"")]).run().exits(0);
    let steps = ["0", "1", "2"].map(|label| run.step("host1", label));
    assert_eq!(steps.each_ref().map(|step| &step["status"]), ["changed", "ok", "ok"]);
    assert_eq!(steps[0]["result"]["runtime"], "podman");
    assert_eq!(steps[0]["result"]["id"], module.host.sh("podman images --format '{{.Id}}'"));
    module.changes(&call(", state=\"absent\""));
    assert_eq!(module.host.sh(module.snapshot), "");

    let keep = r#"play "Keep" {
  hosts "all"
  assert(host.facts.local == {})
  local_facts("app", values={port: 80})
  assert(host.facts.local.app.port == 80)
}"#;
    lab.play(keep).run().exits(0);
    let read = "play \"Read\" {\n  hosts \"all\"\n  assert(host.facts.local.app.port == 80)\n}";
    lab.play(read).var("ansible_user", "app").run().exits(0);
}
