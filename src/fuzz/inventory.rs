use super::{fuzz, fuzz_text};
use crate::inventory::{Inventory, Pattern};
use crate::value::to_json;

const INI: &str = r#"solo ansible_port=22 note="two words" # a comment
[web]
web[01:03].example.com:2222 list="[1, 'a', {'k': (True, None)}]" size=0x1F
[2001:db8::1]:22 url='https://{{ domain }}/'
[db]
db-[a:c] ansible_become_password=x\ y
[site:children]
web
db
[site:vars]
ansible_group_priority=2
ratio = -1.5e3
text = r'\d' "\x41\u00e9\101"
"#;

const YAML: &str = r#"---
all:
  vars: &shared
    mode: 0644
    text: >-
      folded
    raw: !unsafe "{{ x }}"
    sealed: !vault |
      $ANSIBLE_VAULT;1.1;AES256
      6162
  children:
    web:
      hosts:
        web[1:2]: {<<: *shared, time: 1:30, list: [yes, ~, 1_0.5, !!str 1]}
        ? "quoted:22"
    db:
      hosts: db1
"#;

const JSON: &str = r#"{"web": {"hosts": {"a": {"n": 1e3, "s": "\ud83d\ude00"}}, "children": {"b": null}}}"#;

fn load(directory: &tempfile::TempDir, bytes: &[u8]) -> Result<Inventory, crate::diag::Diagnostic> {
    let file = directory.path().join("hosts");
    std::fs::write(&file, bytes).unwrap();
    Inventory::load(&[file.display().to_string()], None)
}

/// It loads consistently, or is refused by name.
fn fuzz_format(samples: &[&str], words: &str) {
    let directory = tempfile::tempdir().unwrap();
    fuzz(samples, words, 1000, |bytes| {
        let loaded =
            load(&directory, bytes).inspect_err(|error| assert!(error.render(false).contains("hosts")));
        let Ok(inventory) = loaded else { return false };
        assert!(inventory.warnings().iter().all(|warning| warning.render(false).contains("hosts")));
        let hosts = inventory.host_names();
        assert_eq!(inventory.members("all").unwrap().len(), hosts.len());
        for host in hosts.iter().take(20) {
            assert!(
                inventory
                    .groups_of(host)
                    .iter()
                    .all(|group| inventory.members(group).unwrap().contains(host))
            );
            for name in inventory.variable_names(host) {
                let variable = inventory.variable(host, &name).unwrap();
                if variable.encrypted {
                    _ = variable.protect("name", variable.value.clone());
                }
                to_json(&variable.value);
            }
        }
        true
    });
}

#[test]
fn ini() {
    fuzz_format(
        &[INI],
        "all¦ungrouped¦localhost¦:vars¦:children¦[all:children]¦[ungrouped:children]¦[0:9]¦;¦'''",
    );
}

#[test]
fn yaml() {
    fuzz_format(
        &[YAML, JSON],
        "all¦ungrouped¦children¦hosts¦vars¦<<¦&a ¦*a¦*shared¦!!int ¦!vault ¦- ¦? ¦|¦---¦...¦%YAML 1.1",
    );
}

#[test]
fn patterns() {
    let inventory = load(&tempfile::tempdir().unwrap(), INI.as_bytes()).unwrap();
    let samples = [
        "web:db:&site:!db-a",
        "web[0],db[1:],site[-2:-1]",
        r"~(web|db)\d*-?[a-c]",
        "*.example.co? 2001:db8::1",
    ];
    fuzz_text(&samples, "!¦&¦~¦*¦**¦?¦[!a]¦all¦(?=¦\\1¦{9}", 2000, |text| {
        let selected = Pattern::parse(text).and_then(|pattern| inventory.select(&pattern));
        selected.inspect(|hosts| assert!(hosts.iter().all(|host| inventory.host(host).is_some()))).is_ok()
    });
}
