use crate::case::Case;

const PLAYBOOK: &str = r#"input unit: string = "etcd"

task restart(name: string) {
  service(name, state="restarted") as "Restart \"{{ name }}\""
}

play "Roll" {
  hosts "etcd"
  serial 1
  let data = stat("/var/lib/etcd")
  if data.exists {
    do { restart(unit) } rescue { fail(error.message) }
  }
}
"#;

fn graph(format: &str) -> String {
    Case::new(PLAYBOOK).rollplay(&["graph", "site.play", "--format", format]).exits(0).stdout.clone()
}

#[test]
fn text_dot_and_mermaid() {
    insta::assert_snapshot!(["text", "dot", "mermaid"].map(graph).join("\n"));
}

#[test]
fn json_links_reads_to_their_nodes_and_calls_to_their_routines() {
    let graph: serde_json::Value = serde_json::from_str(&graph("json")).unwrap();
    let [stat, branch] = [0, 1].map(|index| &graph["main"]["nodes"][0]["nodes"][index]);
    assert_eq!((&stat["module"], &stat["location"]["line"]), (&"stat".into(), &10.into()));
    assert_eq!(branch["waits_for"], serde_json::json!([{"id": stat["id"], "name": "data"}]));
    assert_eq!(branch["nodes"][0]["nodes"][0]["nodes"][0]["calls"], graph["routines"][0]["id"]);
}
