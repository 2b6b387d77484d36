use crate::case::Case;

#[test]
fn a_file_with_no_play_is_a_local_script() {
    let case = Case::new(
        r#"
copy("greeting", content="hello {{ host.name }}")
let read = command("cat greeting") readonly
debug(read.stdout)
"#,
    );
    assert_eq!(case.json(&[]).exits(0).said("localhost"), ["hello localhost"]);
    assert_eq!(case.read("greeting"), "hello localhost");
    assert_eq!(case.json(&[]).exits(0).statuses("localhost"), ["ok", "ok", "ok"]);
}

#[test]
fn a_library_gives_tasks_flows_inputs_and_constants_but_runs_nothing() {
    let library = r#"
input word: string = "from the library"
input size: int = 1
let greeting = "hello"
command("touch ran")
play "Never" {
  hosts "all"
  command("touch ran")
}
task say(text: string = greeting) { yield lookup("file", "note.txt") ~ " " ~ text }
flow everywhere() {
  let said = play "Say" {
    hosts "web"
    say(host.name)
  }
  yield said
}
"#;
    let playbook = r#"
use "./lib/common.play" as lib
input word: string = "from the playbook"
let said = lib.say()
let all = lib.everywhere()
debug([said, all.b, lib.greeting, word, size])
"#;
    let case = Case::new(playbook)
        .file("lib/common.play", library)
        .file("lib/note.txt", "note\n")
        .hosts(&["a", "b"]);
    assert_eq!(
        case.json(&[]).exits(0).said("localhost"),
        [r#"["note hello","note b","hello","from the playbook",1]"#]
    );
    assert!(!case.path("ran").exists());
}

#[test]
fn a_let_is_evaluated_once_where_it_stands() {
    let case = Case::new(
        r#"
input stamp: string = lookup("pipe", "echo x >> defaults; echo s")
copy("note", content="written")
let note = lookup("pipe", "echo x >> lets; cat note")
play "Read" {
  hosts "web"
  debug(note ~ note)
}
set other = 1
debug(stamp)
set other = 2
debug(stamp)
"#,
    )
    .hosts(&["a", "b"]);
    assert_eq!(case.json(&[]).exits(0).said("b"), ["writtenwritten"]);
    assert_eq!((case.read("lets"), case.read("defaults")), ("x\n".into(), "x\n".into()));
}

#[test]
fn loops_and_branches_have_values() {
    let case = Case::new(
        r#"
let pairs = for key, item in {a: 1, b: 2} { yield "{{ loop.index }}:{{ key }}={{ item }}{{ '' if loop.last else ',' }}" }
let kind = if 1 > 2 { yield "if" } else if 2 > 1 { yield "else if" } else { yield "else" }
let none_taken = if false { debug("no") }
let unpacked = for left, right in [[1, 2]] { yield left + right }
debug([pairs | join, kind, none_taken.skipped, unpacked])
"#,
    );
    assert_eq!(case.json(&[]).exits(0).said("localhost"), [r#"["1:a=1,2:b=2","else if",true,[3]]"#]);
}

#[test]
fn a_file_with_nothing_to_run_says_so() {
    Case::new("task unused() { }").run(&[]).exits(0).shows("site.play has no step or play to run");
}

#[test]
fn a_play_may_name_a_host_that_is_yet_to_be_added_but_not_misspell_a_group() {
    let playbook = |pattern| {
        format!(
            "add_host('node2', groups='fresh', ansible_connection='local')\nplay 'p' {{ hosts '{pattern}' }}"
        )
    };
    Case::new(&playbook("node2")).hosts(&["node1"]).run(&[]).exits(0);
    Case::new(&playbook("frehs")).hosts(&["node1"]).run(&[]).exits(2).shows("did you mean `fresh`?");
}

#[test]
fn add_host_feeds_later_plays() {
    let case = Case::new(
        r#"
input role: string
for name in ["n1", "n2"] { add_host(name, groups="new", ansible_connection="local", role="role of {{ name }}") }
play "New" {
  hosts "new"
  debug([role, host.groups, groups.new])
}
"#,
    );
    assert_eq!(case.json(&[]).exits(0).said("n2"), [r#"["role of n2",["new"],["n1","n2"]]"#]);
}

#[test]
fn values_stay_values_in_commands_and_scripts() {
    let case = Case::new(
        r#"
input text: string
let words = command("printf '<%s>' a{{ text }}b {{ [text, 2] }} {{ 'x y' | raw }}")
let script = shell("""
  printf '<%s>' {{ text }} "in {{ text }}" 'in {{ text }}'
  """)
let braces = command("echo '\{{ nope }}'")
debug(words.stdout)
debug(script.stdout)
debug("{{ braces.stdout }}")
"#,
    );
    let text = r#"$(touch x) '" `id` ;*"#;
    let said = case.json(&["-e", &format!("text={text}")]).exits(0).said("localhost");
    assert_eq!(
        said,
        [
            format!("<a{text}b><{text}><2><x><y>"),
            format!("<{text}><in {text}><in {text}>"),
            "{{ nope }}".into()
        ]
    );
    assert!(!case.path("x").exists());
}

#[test]
fn env_is_inherited_and_merged() {
    let case = Case::new(
        r#"
task show() { shell('echo "$A$B$C"') env {C: 3} }
play "Env" {
  hosts "localhost"
  env {A: "a", B: "b"}
  let shown = show() env {B: "B"}
  debug(shown.stdout)
}
"#,
    );
    assert_eq!(case.json(&[]).exits(0).said("localhost"), ["aB3"]);
}

#[test]
fn a_run_time_error_shows_its_line_its_host_and_its_callers() {
    let case = Case::new(
        r#"task inner(settings: map) {
  debug(settings.network.prot)
}
task outer() { inner('network: {port: 1}' | from_yaml) }
play "Read" {
  hosts "a"
  outer()
}
"#,
    );
    insta::assert_snapshot!(case.hosts(&["a"]).run(&[]).exits(1).stderr);
}

#[test]
fn a_playbook_reads_the_same_however_it_was_saved() {
    let clean = "#! Doc\nlet text = \"\"\"\n\tné\n\t  deeper\n\t\"\"\"\ndebug([text])  \n\twhen true # why";
    for saved in
        [clean.to_owned(), clean.replace('\n', "\r"), format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n"))]
    {
        assert_eq!(Case::new(&saved).json(&[]).exits(0).said("localhost"), [r#"["né\n  deeper\n"]"#]);
    }
    Case::new("").file("site.play", b"debug('caf\xe9')").run(&[]).exits(2).shows("is not UTF-8 at line 1");
    Case::new("").file("site.play", b"\xff\xfed\0").run(&[]).exits(2).shows("UTF-16");
}
