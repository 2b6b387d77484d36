use std::process::Command;

use serde_json::json;

use crate::host::Host;

fn ask(script: &str) -> String {
    let output = Command::new("sh").args(["-c", script]).output().unwrap();
    assert!(output.status.success(), "{script}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[test]
fn facts_agree_with_the_systems_own_tools_and_need_none_of_them() {
    let number = |script| ask(script).parse::<u64>().unwrap();
    let mut host = Host::new();
    let call = host.call("setup", json!({})).env("PATH", "/nowhere");
    let facts = call.dry().keeps().has(json!({
        "system": ask("uname -s"),
        "kernel": ask("uname -r"),
        "architecture": ask("uname -m"),
        "nodename": ask("uname -n"),
        "user_uid": number("id -u"),
        "processor_vcpus": number("grep -c ^processor /proc/cpuinfo"),
        "memtotal_mb": number("set -- $(grep MemTotal /proc/meminfo); echo $(($2 / 1024))"),
    }));
    let list = |name: &str| facts.reply.fields[name].as_array().unwrap();
    assert!(list("interfaces").contains(&json!("lo")));
    assert!(!list("all_ipv4_addresses").contains(&json!("127.0.0.1")));
    let root = list("mounts").iter().find(|mount| mount["mount"] == "/").unwrap();
    assert_eq!(root["size_total"], number("echo $(($(stat -f -c '%b * %S' /)))"));
}

#[test]
fn fact_files_are_read_as_ansible_reads_them() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().display();
    ask(&format!(
        r"cd {path}; printf '[S]\nKey = 1\nb: two\n  lines\n' >ini.fact; echo '[1]' >json.fact; echo junk >bad.fact; : >other
        printf '#!/bin/sh\necho 3' >run.fact; printf '#!/bin/sh\necho no >&2; exit 2' >fails.fact; chmod +x run.fact fails.fact"
    ));
    Host::new().call("setup", json!({"fact_path": directory.path()})).keeps().has(json!({"ansible_local": {
        "bad": format!("error loading facts as JSON or ini - please check content: {path}/bad.fact"),
        "fails": format!("Failure executing fact script ({path}/fails.fact), rc: 2, err: no\n"),
        "ini": {"S": {"key": "1", "b": "two\nlines"}},
        "json": [1],
        "run": 3,
    }}));
}

#[test]
fn just_the_slow_facts_can_be_left_out() {
    let mut host = Host::new();
    let [all, quick] =
        [true, false].map(|slow| host.call("setup", json!({"slow": slow})).keeps().reply.fields.clone());
    assert!(all.contains_key("devices"));
    for name in all.keys() {
        assert_eq!(
            quick.contains_key(name),
            !rollplay_agent::modules::SLOW_FACTS.contains(&name.as_str()),
            "{name}"
        );
    }
}
