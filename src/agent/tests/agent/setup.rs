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
