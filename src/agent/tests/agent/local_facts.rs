use serde_json::{Value, json};

use crate::host::Host;

const VERSION_1: &str = include_str!("fixtures/local_facts_v1.json");

fn keep(values: &Value) -> Value {
    json!({"name": "etcd", "values": values, "fact_path": "facts"})
}

fn gather(host: &mut Host) -> Value {
    host.call("setup", json!({"fact_path": "facts"})).keeps().reply.fields["local"].clone()
}

#[test]
fn version_1_is_read_and_written() {
    let mut host = Host::new();
    let values = json!({"image": "registry:5000/etcd:3.5.16", "ports": [2379, 2380]});
    assert_eq!(gather(&mut host), json!({}));
    host.call("local_facts", keep(&values)).converges().has(json!({"facts": values}));
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert_eq!(parse(&host.read("facts/etcd.json")), parse(VERSION_1));
    assert_eq!([host.mode("facts"), host.mode("facts/etcd.json")], [0o755, 0o644]);

    host.write("facts/etcd.json", VERSION_1);
    assert_eq!(gather(&mut host), json!({"etcd": values}));
    host.call("local_facts", keep(&values)).keeps();
}

#[test]
fn keys_are_merged_removed_and_forgotten() {
    let mut host = Host::new();
    host.write("facts/etcd.json", VERSION_1);
    host.call("local_facts", keep(&json!({"ports": null, "note": "{{ \"a\"\n"}))).converges();
    assert_eq!(
        gather(&mut host)["etcd"],
        json!({"image": "registry:5000/etcd:3.5.16", "note": "{{ \"a\"\n"})
    );
    host.call("local_facts", json!({"name": "etcd", "state": "absent", "fact_path": "facts"})).converges();
    assert_eq!(gather(&mut host), json!({}));
}

#[test]
fn a_file_that_is_not_understood_is_named_and_left_alone() {
    let mut host = Host::new();
    host.write("facts/good.json", VERSION_1);
    for (text, why) in [("{\"version\": 2}", "needs a newer rollplay"), ("{", "not JSON"), ("[]", "it lacks")]
    {
        host.write("facts/etcd.json", text);
        host.call("local_facts", keep(&json!({"a": 1}))).refuses(why);
        let local = gather(&mut host);
        assert!(local["etcd"].as_str().unwrap().contains(why) && local["good"].is_object(), "{local}");
    }
    let stray = json!({"name": "../etcd", "values": {}, "fact_path": "facts"});
    host.call("local_facts", stray).refuses("cannot name local facts");
}
