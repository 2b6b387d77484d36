use indexmap::IndexMap;
use serde_json::json;

use super::{Inventory, load, load_from, select, variables};
use crate::inventory::Variable;

#[test]
fn each_place_wins_over_those_before_it() {
    let places = [
        ("a/hosts", "[all:vars]\nx=N\n"),
        ("a/hosts", "[parent:vars]\nx=N\n"),
        ("a/hosts", "[child:vars]\nx=N\n"),
        ("b/hosts", "[child:vars]\nx=N\n"),
        ("a/group_vars/all", "x: N"),
        ("play/group_vars/all.json", "{\"x\": N}"),
        ("a/group_vars/parent.yaml", "x: N"),
        ("a/group_vars/child/1.yml", "x: N"),
        ("a/group_vars/child/2/deeper", "x: N"),
        ("b/group_vars/parent.yml", "x: N"),
        ("play/group_vars/parent.yml", "x: N"),
        ("b/hosts", "[child]\nh.example.com x=N\n"),
        ("a/host_vars/h.example.com", "x: N"),
        ("play/host_vars/h.example.com.yml", "x: N"),
    ];
    let groups = "[child]\nh.example.com\n[parent:children]\nchild\n";
    let mut files = IndexMap::from([("a/hosts", groups.to_owned()), ("b/hosts", String::new())]);
    for (rank, (file, text)) in places.into_iter().enumerate() {
        files.entry(file).or_default().insert_str(0, &text.replace('N', &rank.to_string()));
        let files: Vec<_> = files.iter().map(|(name, text)| (*name, text.as_str())).collect();
        let inventory = load_from(&["a/hosts", "b/hosts"], &files).unwrap();
        assert_eq!(variables(&inventory, "h.example.com"), json!({"x": rank}), "{file}");
    }
}

#[test]
fn groups_at_one_depth_go_by_priority_and_then_name() {
    let text = "[b]\nh\n[a]\nh\n[b:vars]\nx=b\n[a:vars]\nx=a\n";
    assert_eq!(variables(&load(text), "h"), json!({"x": "b"}));
    assert_eq!(variables(&load(&format!("{text}ansible_group_priority=2")), "h"), json!({"x": "a"}));
}

#[test]
fn the_implicit_localhost_sees_all_but_is_not_in_it() {
    let files = [("hosts", "h\n[all:vars]\na=1\n[ungrouped:vars]\nb=2"), ("host_vars/localhost", "c: 3")];
    let inventory = load_from(&["hosts"], &files).unwrap();
    assert_eq!(variables(&inventory, "localhost"), json!({"a": 1, "c": 3}));
    assert_eq!(variables(&inventory, "stranger"), json!({}));
    assert_eq!(select(&inventory, "all"), "h");
    assert!(inventory.is_implicit_localhost("localhost") && inventory.groups_of("localhost").is_empty());
    assert!(!load("localhost").is_implicit_localhost("localhost"));
}

#[test]
fn a_scalar_keeps_its_text() {
    for text in
        ["h v=3.10", "h\n[all:vars]\nv = 3.10 # c", "h v=\"'3.10'\"", "all:\n  hosts:\n    h: {v: 3.10}"]
    {
        assert_eq!(load(text).variable("h", "v").unwrap().text.as_deref(), Some("3.10"), "{text}");
    }
}

#[test]
fn unsafe_text_is_never_a_template() {
    let text =
        "a: ['{{ x }}']\nb: !unsafe ['{{ x }}']\nc: ['{{ 1 }}', !unsafe '{{{ x }} {% y {#']\nd: '{ x }'";
    let inventory = load_from(&["hosts"], &[("hosts", "h"), ("host_vars/h", text)]).unwrap();
    let read = ["a", "b", "c", "d"].map(|name| inventory.variable("h", name).unwrap());
    assert_eq!(read.map(|variable| variable.templated), [true, false, true, false]);
    let beside_a_template = read[2].value.get_item_by_index(1).unwrap().to_string();
    let rendered = minijinja::Environment::new().render_str(&beside_a_template, ()).unwrap();
    assert_eq!(rendered, "{{{ x }} {% y {#");
}

#[test]
fn a_variable_is_known_if_it_is_set_or_mentioned() {
    let inventory = load("h own=plain\n[g]\n[g:vars]\nurl=https://{{ domain_name }}/");
    let known = ["own", "url", "domain_name", "domain", "plain"].map(|name| inventory.knows_variable(name));
    assert_eq!(known, [true, true, true, false, false]);
}

#[test]
fn an_added_host_picks_up_its_files() {
    let files =
        [("hosts", "old"), ("group_vars/new", "a: 1"), ("host_vars/n", "b: 2"), ("host_vars/bad", "- 1")];
    let mut inventory = load_from(&["hosts"], &files).unwrap();
    inventory.declare_group("new");
    assert_eq!(select(&inventory, "new"), "");

    let groups = ["new".to_owned()];
    let own = |value: i32| IndexMap::from([("c".to_owned(), Variable::data(value.into()))]);
    let changes = [3, 3, 4].map(|value| inventory.add_host("n:22", &groups, own(value)).unwrap());
    assert_eq!(changes, [true, false, true]);
    assert_eq!(variables(&inventory, "n"), json!({"a": 1, "b": 2, "c": 4, "ansible_port": 22}));

    assert_eq!(inventory.add_host("old", &groups, IndexMap::new()), Ok(true));
    assert_eq!(inventory.add_host("loose", &[], IndexMap::new()), Ok(true));
    assert!(inventory.add_host("bad", &[], IndexMap::new()).unwrap_err().contains("host_vars/bad:1"));
    assert!(inventory.add_host("-oProxyCommand=x", &[], IndexMap::new()).is_err());
    assert_eq!(select(&inventory, "all"), "loose n old");
}

#[test]
fn the_controller_stays_local_when_it_joins_a_group() {
    let mut inventory = Inventory::default();
    inventory.add_host("localhost", &["g".into()], IndexMap::new()).unwrap();
    assert_eq!(variables(&inventory, "localhost"), json!({"ansible_connection": "local"}));
}
