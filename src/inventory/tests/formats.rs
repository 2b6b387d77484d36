use std::fmt::Write;

use serde_json::json;

use super::{Inventory, load, load_from, select, variables};

#[test]
fn a_hosts_line_has_shell_words_and_python_values() {
    let inventory = load(concat!(
        r#"h a=1 b=0644 c=3.10 d="x y " e='"7"' f=true g=True h=None i=[1,2] j="{'a': (1,), 'b': {2}}" k=1_000 "#,
        r#"l=0x1f m=1e3 n=-5 o=1,2 p= q="a\"b\n" r=10.0.0.1 s=a=b t="{{ 1 }}" u=1-2 v=Nonesuch w="a#b" x=é # y=1"#,
    ));
    let expected = json!({
        "a": 1, "b": "0644", "c": 3.1, "d": "x y ", "e": "7", "f": "true", "g": true, "h": null, "i": [1, 2],
        "j": {"a": [1], "b": [2]}, "k": 1000, "l": 31, "m": 1000.0, "n": -5, "o": [1, 2], "p": "", "q": "a\"b\\n",
        "r": "10.0.0.1", "s": "a=b", "t": "{{ 1 }}", "u": "1-2", "v": "Nonesuch", "w": "a#b", "x": "é",
    });
    assert_eq!(variables(&inventory, "h"), expected);
}

#[test]
fn a_groups_variable_is_the_rest_of_its_line() {
    let text =
        "[g:vars]\na = x y # c\nb=\"q r\"\nc=5 # five\nd='a' b\ne=\nf='\\t\\d\\x41\\101\\u00e9'\n[g]\nh";
    let expected = json!({"a": "x y # c", "b": "q r", "c": 5, "d": "'a' b", "e": "", "f": "\t\\dAAé"});
    assert_eq!(variables(&load(text), "h"), expected);
}

#[test]
fn ranges_expand() {
    let inventory = load("w[08:10]\n[a:b].x\ny[0:6:3]\nk[:1]\nr[1:2]n[y:A]");
    assert_eq!(select(&inventory, "all"), "w08 w09 w10 a.x b.x y0 y3 y6 k0 k1 r1ny r1nz r1nA r2ny r2nz r2nA");
}

#[test]
fn ports_and_ipv6_addresses() {
    let inventory = load("a:2222\n[::1]:22\nfe80::1\n[2001:db8::[1:2]]:23\n[1:2]:24\nb:1 ansible_port=25");
    assert_eq!(select(&inventory, "all"), "a ::1 fe80::1 2001:db8::1 2001:db8::2 1 2 b");
    let port = |host| variables(&inventory, host)["ansible_port"].as_u64().unwrap_or(0);
    assert_eq!(["a", "::1", "fe80::1", "2001:db8::2", "2", "b"].map(port), [2222, 22, 0, 23, 24, 25]);
}

#[test]
fn members_are_listed_level_by_level() {
    let inventory =
        load("u\nd\n[p:children]\ndb\nweb # c\n[web]\nw\n[db]\nd\n[p]\nown\n[all]\nfirst\n[empty]");
    assert_eq!(select(&inventory, "all"), "first u own w d");
    assert_eq!(select(&inventory, "ungrouped"), "u first");
    assert_eq!(inventory.groups_of("d").join(" "), "db p");
    assert_eq!(inventory.groups_of("first").join(" "), "ungrouped");
    assert_eq!(inventory.members("empty"), Some(vec![]));
    assert_eq!(inventory.members("other"), None);
}

#[test]
fn every_form_of_one_inventory_reads_the_same() {
    let ini = "[web]\nw[1:2]:22 a=é\n\n[site:children]\nweb\n[site:vars]\nb=1\n";
    let yaml =
        "site:\n  vars: {b: 1}\n  children:\n    web:\n      hosts:\n        w[1:2]:22:\n          a: é\n";
    let json =
        r#"{"site": {"vars": {"b": 1}, "children": "web"}, "web": {"hosts": {"w[1:2]:22": {"a": "é"}}}}"#;
    let mut forms = vec![ini.replace(' ', "\t").replace('\n', " \n\t"), format!("# c\n---\n{yaml}")];
    for text in [ini, yaml, json] {
        forms.extend([
            text.trim_end().into(),
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
            text.replace('\n', "\r"),
        ]);
    }
    for (text, name) in forms.iter().flat_map(|text| [(text, "hosts"), (text, "hosts.yml")]) {
        let inventory = load_from(&[name], &[(name, text)]).unwrap();
        assert_eq!(select(&inventory, "site"), "w1 w2", "{text}");
        assert_eq!(variables(&inventory, "w2"), json!({"ansible_port": 22, "a": "é", "b": 1}), "{text}");
    }
}

#[test]
fn yaml_names_stay_as_written() {
    assert_eq!(select(&load("no:\n  hosts:\n    010:\n    1.10:\n"), "no"), "010 1.10");
}

#[test]
fn a_directory_is_read_in_order_without_its_clutter() {
    let files = [
        ("i/2.yml", "g:\n  hosts:\n    b:\n    a: {x: 2}"),
        ("i/1.ini", "a x=1\n[top:children]\ng"),
        ("i/sub/3", "c"),
        ("i/README.md", "not an inventory"),
        ("i/1.ini~", "old"),
        ("i/.hidden", "old"),
        ("i/group_vars/top", "y: 3"),
    ];
    let inventory = load_from(&["i"], &files).unwrap();
    assert_eq!(select(&inventory, "all"), "c b a");
    assert_eq!(variables(&inventory, "a"), json!({"x": 2, "y": 3}));
}

#[test]
fn a_comma_makes_a_list_of_hosts() {
    let inventory = Inventory::load(&["a, b:2222,".into(), "c[1:2],".into()], None).unwrap();
    assert_eq!(select(&inventory, "ungrouped"), "a b c1 c2");
    assert_eq!(variables(&inventory, "b"), json!({"ansible_port": 2222}));
}

#[test]
fn many_hosts_share_their_variables() {
    let inventory = load("[g]\nh[1:20000] own=1\n[g:vars]\nshared=2");
    assert_eq!(inventory.members("all").unwrap().len(), 20_000);
    for name in ["own", "shared"] {
        assert!(std::ptr::eq(
            inventory.variable("h1", name).unwrap(),
            inventory.variable("h20000", name).unwrap()
        ));
    }
}

#[test]
fn groups_may_nest_deeply() {
    let mut text = "[g0]\nh\n[g0:vars]\nx=0\n".to_owned();
    for level in 1..10_000 {
        writeln!(text, "[g{level}:children]\ng{}\n[g{level}:vars]\nx={level}", level - 1).unwrap();
    }
    let inventory = load(&text);
    assert_eq!(select(&inventory, "g9999"), "h");
    assert_eq!(variables(&inventory, "h"), json!({"x": 0}));
}
