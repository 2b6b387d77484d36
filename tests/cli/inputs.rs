use crate::case::Case;

const SHOW: &str = "play 'Show' {\nhosts 'web'\ndebug(value)\n}";

#[test]
fn text_is_converted_to_the_inputs_type() {
    for (kind, given, shown) in [
        ("version", "3.10", "3.10"),
        ("string", "007", "007"),
        ("string", "two words", "two words"),
        ("string", "{{ 1 }}", "{{ 1 }}"),
        ("bool", "no", "false"),
        ("duration", "90", "90s"),
        ("list", "a, b", r#"["a","b"]"#),
        ("list", "[1, 2]", "[1,2]"),
        ("map", r#"{"k": 1.5}"#, r#"{"k":1.5}"#),
    ] {
        let case = Case::new(&format!("input value: {kind}\ndebug(value)"));
        assert_eq!(case.json(&["-e", &format!("value={given}")]).exits(0).said("localhost"), [shown]);
    }
    Case::new("input n: int = 1").run(&["-e", "n=many"]).exits(2).shows("`many` is not an integer");
}

#[test]
fn a_version_keeps_its_zero_from_yaml_and_json() {
    let case = Case::new(&format!("input value: version\n{SHOW}"))
        .hosts(&["a"])
        .file("group_vars/web.yml", "value: 3.10\n");
    assert_eq!(case.json(&[]).exits(0).said("a"), ["3.10"]);
    assert_eq!(case.json(&["-e", r#"{"value": 3.20}"#]).exits(0).said("a"), ["3.20"]);
}

#[test]
fn the_command_line_then_set_then_host_then_group_then_default() {
    let playbook = format!(
        "input value: string = 'default'\ndebug(value)\nplay 'Set' {{\nhosts 's'\nset value = 'set'\n}}\n{SHOW}"
    );
    let case = Case::new(&playbook)
        .hosts(&["s value=host", "h value=host", "g"])
        .file("group_vars/web", "value: group");
    let ran = case.json(&[]);
    assert_eq!(
        ["s", "h", "g", "localhost"].map(|host| ran.exits(0).said(host).concat()),
        ["set", "host", "group", "default"]
    );
    assert_eq!(case.json(&["-e", "value=flag"]).said("s"), ["flag"]);
}

#[test]
fn defaults_and_inventory_values_use_other_inputs_and_facts_per_host() {
    let playbook = format!(
        "input port: int = 1\ninput url: string\ninput value: string = \"{{{{ url }}}} {{{{ host.facts.system }}}}\"\n{SHOW}"
    );
    let case = Case::new(&playbook)
        .hosts(&["a", "b port=2"])
        .file("group_vars/all.yml", "url: '{{ inventory_hostname }}:{{ port + 1 }}'");
    let ran = case.json(&[]);
    assert_eq!([ran.exits(0).said("a"), ran.said("b")].concat(), ["a:2 Linux", "b:3 Linux"]);
}

#[test]
fn a_cycle_is_an_error_before_the_run() {
    let case = Case::new(&format!("input other: any\ninput value: any = other\n{SHOW}"))
        .hosts(&["a other='{{ value }}'"]);
    case.run(&[]).exits(2).shows("value → other → value");
}

#[test]
fn a_missing_input_stops_the_run_only_if_a_play_on_that_host_reads_it() {
    let playbook = "input value: string\ninput unread: string\ncommand('touch ran')\ntask t() { debug(value) }\nplay 'p' {\nhosts 'web'\nt()\n}";
    let case = Case::new(playbook).hosts(&["a value=1", "b"]);
    case.run(&[]).exits(2).shows("the input `value` has no value for b");
    assert!(!case.path("ran").exists());
    case.run(&["-l", "a"]).exits(0);
}

#[test]
fn a_template_counts_as_reading_an_input() {
    let case = Case::new("input value: string\ncommand('touch ran')\ntemplate('out', src='t.j2')")
        .file("t.j2", "{{ value }}");
    case.run(&[]).exits(2).shows("the input `value` has no value");
    assert!(!case.path("ran").exists());
}

#[test]
fn a_misspelt_input_is_refused_rather_than_left_at_its_default() {
    Case::new("input etcd_version: version = '3.5'")
        .run(&["-e", "etcd_verison=3.4"])
        .exits(2)
        .shows("did you mean `etcd_version`?");
}

#[test]
fn an_unknown_group_is_refused_and_an_empty_one_skips_its_play() {
    let case = Case::new("command('touch ran')\nplay 'p' { hosts 'wbe' }").hosts(&[]);
    case.run(&[]).exits(2).shows("wbe");
    assert!(!case.path("ran").exists());
    let case = Case::new("let done = play 'p' { hosts 'web' }\ndebug(done)").hosts(&[]);
    let ran = case.json(&[]);
    assert_eq!(
        (ran.exits(0).events("play_skipped").len(), ran.said("localhost")),
        (1, vec!["{}".to_owned()])
    );
}

#[test]
fn an_input_that_is_missing_outside_a_play_says_which_groups_count() {
    let case = Case::new("input port: int\ndebug(port)").hosts(&["a"]).file("group_vars/web", "port: 1");
    case.run(&[]).exits(2).shows("outside a play").shows("no other group's variables count");
}

#[test]
fn a_default_that_reads_a_fact_follows_it() {
    let playbook = r"
input moment: string = host.facts.date_time.iso8601_micro
debug(moment)
debug(moment)
setup()
debug(moment)";
    let said = Case::new(playbook).json(&[]).exits(0).said("localhost");
    assert!(said[0] == said[1] && said[1] != said[2], "{said:?}");
}

#[test]
fn a_file_of_variables_that_is_empty_or_does_not_fit_is_pointed_out() {
    let case = Case::new("input port: int = 1\ndebug(port)").file("empty.yml", "");
    case.run(&["-e", "@empty.yml"]).exits(2).shows("-e @empty.yml sets no variable");
    case.run(&["-e", "version=3.4"]).exits(2).shows("-e sets `version`, which the playbook does not read");
    let case = case.file("float.json", r#"{"port": 1.5}"#);
    case.run(&["-e", "@float.json"]).exits(2).shows("found a float").shows("that value comes from -e");
}

#[test]
fn libraries_that_disagree_on_a_default_leave_the_choice_to_the_playbook() {
    let with = |line: &str| {
        let case = Case::new(&format!("use './a.play'\nuse './b.play'\n{line}\ndebug(port)"));
        case.file("a.play", "input port: int = 1").file("b.play", "input port: int = 2")
    };
    with("").run(&[]).exits(2).shows("two libraries give the input `port` different defaults");
    assert_eq!(with("input port: int = 3").json(&[]).exits(0).said("localhost"), ["3"]);
}
