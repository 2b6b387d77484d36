//! `rollplay inventory`, and the paths that an inventory's values can use.

use serde_json::{Value as Json, json};

use crate::case::Case;
use crate::vault::{PASSWORD, VARIABLES};

const HOSTS: &str = "solo\n[web]\nw2 port=1\nw1\n[db]\nd1\nw1\n[empty]\n[prod:children]\ndb\nweb\n\
                     [web:vars]\nport=2\n[all:vars]\nansible_connection=local\n";

const SHOW: &str = r#"
input release: version
debug("{{ release }} {{ groups | to_json(sort_keys=true) }}")
play "Show" {
  hosts "all"
  debug("{{ release }} {{ host.groups }} {{ host.vars | to_json }}")
}"#;

fn site() -> Case {
    Case::new(SHOW)
        .file("prod/hosts", HOSTS)
        .file("prod/group_vars/all/a.yml", "release: 3.9\nport: 3\n")
        .file(
            "prod/group_vars/all/b.yml",
            "release: 3.10\nme: '{{ inventory_hostname }}'\nraw: [!unsafe '{{ x }}']\n",
        )
}

#[test]
fn the_graph_is_the_default() {
    let graph = "@all:\n  |--@ungrouped:\n  |  |--solo\n  |--@empty:\n  |--@prod:\n  |  |--@db:\n  |  |  |--d1\n  \
                 |  |  |--w1\n  |  |--@web:\n  |  |  |--w2\n  |  |  |--w1\n";
    assert_eq!(site().rollplay(&["inventory", "-i", "prod"]).exits(0).all(), graph);
}

#[test]
fn the_list_loads_as_the_same_inventory() {
    let case = site();
    let listed = case.rollplay(&["inventory", "-i", "prod", "--list"]).exits(0).all();
    let json: Json = serde_json::from_str(&listed).unwrap();
    assert_eq!(
        (&json["web"], &json["prod"]),
        (&json!({"hosts": ["w2", "w1"]}), &json!({"children": ["db", "web"]}))
    );
    assert_eq!(json["_meta"]["hostvars"]["w2"]["raw"], json!([{"__ansible_unsafe": "{{ x }}"}]));

    let case = case.file("saved.json", &listed);
    let [original, saved] = ["prod", "saved.json"].map(|source| {
        let ran = case.json(&["-i", source]);
        ["localhost", "solo", "w1", "w2", "d1"].map(|host| ran.exits(0).said(host).concat())
    });
    assert_eq!(original, saved);
    assert!(saved[2].starts_with("3.10 ") && saved[2].contains(r#""me": "w1""#), "{}", saved[2]);
}

#[test]
fn explain_gives_each_values_line_and_what_it_overrode() {
    let ran = site().rollplay(&["inventory", "-i", "prod", "--host", "w2", "--explain"]);
    ran.exits(0)
        .shows("port = 1\n  from prod/hosts:3\n  overrides 3 from prod/group_vars/all/a.yml:2\n  overrides 2 from prod/hosts:13\n")
        .shows("release = 3.10\n  from prod/group_vars/all/b.yml:1\n  overrides a value from prod/group_vars/all/a.yml:1\n");
}

#[test]
fn secrets_are_masked_in_every_form() {
    let case = Case::new("")
        .hosts(&["a ansible_password=hunter2-typed proxy=http://me:hunter2-url@proxy/"])
        .file("group_vars/web", VARIABLES)
        .file("group_vars/all", format!("nested: [!vault {:?}]", crate::vault::VALUE))
        .file("pass", PASSWORD);
    for form in [&["--list"][..], &["--host", "a"], &["--host", "a", "--explain"]] {
        let locked = [&["inventory"], form].concat();
        case.rollplay(&locked).exits(2).shows("no password was given");
        let ran = case.rollplay(&[&locked[..], &["--vault-password-file=pass"]].concat());
        ran.exits(0).shows("token").shows("nested").shows("********").hides("hunter2");
    }
}

#[test]
fn mistakes_are_named() {
    let case = site();
    case.rollplay(&["inventory"]).exits(2).shows("no inventory was found");
    case.rollplay(&["inventory", "-i", "prod", "--host", "sola"]).exits(2).shows("did you mean `solo`");
    case.rollplay(&["inventory", "-i", "prod", "--list", "--explain"]).exits(2).shows("--explain");
}

#[test]
fn values_know_where_the_inventory_and_the_playbook_are() {
    let case = Case::new("")
        .file("plays/show.play", "debug(host.vars.paths)\nplay 'p' {\nhosts 'all'\ndebug(host.vars.paths)\n}")
        .file(
            "one/hosts",
            "a\n[all:vars]\npaths='{{ inventory_dir }} {{ inventory_file }} {{ playbook_dir }}'",
        )
        .file("two/hosts", "a\nb");
    let ran = case.rollplay(&["run", "plays/show.play", "-i", "./one/hosts", "-i", "two", "--json"]);
    let root = case.path("").canonicalize().unwrap().display().to_string();
    for (host, directory) in [("localhost", "one"), ("a", "one"), ("b", "two")] {
        assert_eq!(
            ran.exits(0).said(host),
            [format!("{root}/{directory} {root}/{directory}/hosts {root}/plays")]
        );
    }
}
