use crate::case::{Case, Ran};

const GREET_ALL: &str = "play \"Greet\" {\n  hosts \"all\"\n  serial 1\n  debug(\"hi\")\n}\n";

fn in_web(inputs: &str, steps: &str) -> Case {
    Case::new(&format!("{inputs}\nplay \"Test\" {{\n  hosts \"web\"\n{steps}\n}}\n"))
}

fn visited(ran: &Ran) -> String {
    let steps = ran.exits(0).events("step_finished");
    steps.iter().map(|event| event["step"]["host"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_inventory_is_found_in_the_documented_order() {
    let case = Case::new(GREET_ALL)
        .file("ansible.cfg", "[ssh]\ninventory = no\n[defaults]\n# inventory = no\ninventory = a, b ; both\n")
        .file("a", "a")
        .file("b", "b");
    assert_eq!(visited(&case.json(&[])), "a b");
    let case = case
        .file("conf/my.cfg", "[defaults]\r\ninventory: c")
        .file("conf/c", "c")
        .env("ANSIBLE_CONFIG", "conf/my.cfg");
    assert_eq!(visited(&case.json(&[])), "c");
    let case = case.file("inventory.yml", "all:\n  hosts: d");
    assert_eq!(visited(&case.json(&[])), "d");
    let case = case.file("inventory.ini", "e");
    assert_eq!(visited(&case.json(&[])), "e");
    let case = case.file("inventory/hosts", "f");
    assert_eq!(visited(&case.json(&[])), "f");
    let case = case.env("ROLLPLAY_INVENTORY", "b,a");
    assert_eq!(visited(&case.json(&[])), "b a");
    assert_eq!(visited(&case.json(&["-i", "g,", "-i", "a"])), "g a");
    case.env("ROLLPLAY_INVENTORY", "a,gone").run(&[]).exits(2).shows("`gone` does not exist");
}

#[test]
fn a_limit_narrows_the_play_and_a_slip_in_it_stops_the_run() {
    let case = Case::new(GREET_ALL).hosts(&["web[1:4]"]).file("retry", "web4\nweb2\n");
    assert_eq!(visited(&case.json(&["-l", "web[1:]:!web3"])), "web2 web4");
    assert_eq!(visited(&case.json(&["-l", "@retry"])), "web2 web4");
    case.run(&["-l", "web:!wbe3"]).exits(2).shows("did you mean `web3`?").hides("Greet");
}

#[test]
fn inputs_come_from_the_strongest_place_and_keep_their_text() {
    let case = in_web("input target: version\ninput url: string", r#"debug("{{ url }} {{ target.minor }}")"#)
        .hosts(&["a", "b target=3.20", "c target=1"])
        .file("group_vars/web.yml", "target: 3.10\nurl: 'https://{{ inventory_hostname }}'")
        .file("host_vars/c/main.yml", "target: 3.30")
        .file("extra.yml", "target: 3.40");
    let ran = case.json(&[]);
    let said = ["a", "b", "c"].map(|host| ran.exits(0).said(host).concat());
    assert_eq!(said, ["https://a 10", "https://b 20", "https://c 30"]);
    assert_eq!(case.json(&["-e", "@extra.yml"]).exits(0).said("c"), ["https://c 40"]);
}

#[test]
fn unsafe_and_extra_values_are_never_templates() {
    let values = "mixed: ['{{ 1 + 1 }}', !unsafe '{{ x }} {% y']";
    let case = in_web("input mixed: list", "debug(mixed | join('|'))")
        .hosts(&["a"])
        .file("group_vars/all", values)
        .file("extra.yml", values);
    assert_eq!(case.json(&[]).exits(0).said("a"), ["2|{{ x }} {% y"]);
    assert_eq!(case.json(&["-e", "@extra.yml"]).exits(0).said("a"), ["{{ 1 + 1 }}|{{ x }} {% y"]);
}

#[test]
fn a_broken_inventory_stops_the_run_and_a_doubtful_one_warns() {
    Case::new(GREET_ALL).hosts(&["a", "b port"]).run(&[]).exits(2).shows("inventory.ini:3:3").hides("Greet");
    Case::new(GREET_ALL).hosts(&["a key=x#y"]).run(&[]).exits(0).shows("this `#` starts a comment");
}

#[test]
fn an_inventory_value_stays_text_in_commands_and_scripts() {
    let steps = r#"
  let direct = command("printf %s '<{{ text }}>'")
  let script = shell("""
    printf '%s|' {{ text }} "$(printf %s '{{ text }}')"
    cat <<EOF
    {{ text }}
    EOF
    """)
  debug(direct.stdout)
  debug(script.stdout)
"#;
    let text = "a'b\" $(exit 1) `x` \\\nEOF\n*";
    let case = in_web("input text: string", steps)
        .hosts(&["a"])
        .file("host_vars/a.json", serde_json::json!({"text": text}).to_string());
    assert_eq!(case.json(&[]).exits(0).said("a"), [format!("<{text}>"), format!("{text}|{text}|{text}")]);
}

#[test]
fn a_list_is_several_words_only_where_a_word_stands() {
    let case = in_web("", r#"shell("touch {{ ['one', 'two words'] }}")"#).hosts(&["a"]);
    case.run(&[]).exits(0);
    assert!(case.path("one").exists() && case.path("two words").exists());

    let case = in_web("", r#"shell("names={{ ['a', 'touch', 'ran'] }}")"#).hosts(&["a"]);
    case.run(&[]).exits(1).shows("a list cannot be part of a word");
    assert!(!case.path("ran").exists());
}

#[test]
fn a_limit_that_leaves_no_host_is_refused() {
    let case = Case::new("play 'All' {\nhosts 'web'\ndebug(1)\n}").hosts(&["a", "b"]);
    case.run(&["-l", "web[5:9]"]).exits(2).shows("--limit `web[5:9]` leaves no host");
}
