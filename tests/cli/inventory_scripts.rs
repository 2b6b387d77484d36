//! Inventories that a program prints.

use crate::case::Case;

const SHOW: &str = r#"
play "Show" {
  hosts "production"
  debug([host.groups, host.vars.port, host.vars.note | default("-")])
}
"#;

const GROUPS: &str = r#""web": {"hosts": ["web1", "web2"], "vars": {"port": 80}}, "db": ["db1"], "empty": {},
  "production": {"children": ["web", "db", "later"], "vars": {"port": 1}}"#;

fn with_script(body: &str) -> Case {
    Case::new(SHOW).program_file("inventory", &format!("#!/bin/sh\necho \"$*\" >>calls\n{body}\n"))
}

#[test]
fn with_hostvars_it_is_asked_once_and_its_values_are_data() {
    let known = r#"{"web1": {"note": "{{ 1 }}", "ansible_password": "swordfish"},
        "web2": {"note": [{"__ansible_unsafe": "{{ 2 }}"}]}, "stray": {}}"#;
    let case =
        with_script(&format!(r#"echo slow >&2; echo '{{{GROUPS}, "_meta": {{"hostvars": {known}}}}}'"#));
    let case = case.file("host_vars/db1.yml", "port: '{{ 5431 + 1 }}'");
    let ran = case.json(&[]);
    assert_eq!(ran.exits(0).said("web1"), [r#"[["production","web"],80,"{{ 1 }}"]"#]);
    assert_eq!(ran.said("web2"), [r#"[["production","web"],80,["{{ 2 }}"]]"#]);
    assert_eq!(ran.said("db1"), [r#"[["db","production"],5432,"-"]"#]);
    ran.shows("`inventory --list` says: slow")
        .shows("`note` from inventory looks like a template")
        .hides("swordfish");
    assert_eq!(case.read("calls"), "--list\n");
}

#[test]
fn without_them_it_is_asked_for_each_host() {
    let body =
        format!(r#"if [ "$1" = --list ]; then echo '{{{GROUPS}}}'; else echo "{{\"note\": \"$2\"}}"; fi"#);
    let case = with_script(&body).file("more.ini", "[later]\nweb1 port=2");
    let ran = case.json(&["-i", "inventory", "-i", "more.ini"]);
    assert_eq!(ran.exits(0).said("web1"), [r#"[["later","production","web"],2,"web1"]"#]);
    assert_eq!(case.read("calls"), "--list\n--host web1\n--host web2\n--host db1\n");
}

#[test]
fn a_script_that_goes_wrong_stops_the_run_and_says_why() {
    for (body, complaint) in [
        ("echo no credentials >&2; exit 3", "`inventory --list` failed (exit status: 3): no credentials"),
        ("true", "must print JSON, but printed nothing"),
        ("echo Loading; echo {}", "expected value at line 1 column 1"),
        ("echo []", "the answer to `--list` must be a map, not a list"),
        (r#"echo '{"g": {"host": []}}'"#, "did you mean `hosts`?"),
        (r#"echo '{"g": {"hosts": "a"}}'"#, "the hosts of `g` must be a list, not a string"),
        (r#"echo '{"g": [1]}'"#, "each of the hosts of `g` must be a string"),
        (r#"echo '{"g": {"children": ["g"]}}'"#, "g holds g"),
        (r#"echo '{"g": ["a"]}'; [ "$1" = --list ]"#, "`inventory --host a` failed"),
        (r#"echo '{"g": ["a"], "_meta": {"hostvars": {"a": 1}}}'"#, "the variables of `a` must be a map"),
    ] {
        with_script(body).run(&[]).exits(2).shows(complaint);
    }
    Case::new(SHOW).file("inventory", "#!/bin/sh\n").run(&[]).exits(2).shows("is not executable");
}

#[test]
fn a_text_inventory_that_is_executable_is_only_read() {
    let case = Case::new(SHOW).program_file("inventory", "[production]\na port=3\n");
    assert_eq!(case.json(&[]).exits(0).said("a"), [r#"[["production"],3,"-"]"#]);
}
