//! `fn` and comprehensions.

use crate::case::Case;

#[test]
fn a_function_is_called_in_any_expression_with_the_hosts_own_inputs() {
    let library = r#"
input port: int = twice(1)
let base = 10
fn twice(n: int) -> int { yield n * 2 }
fn url(scheme: string = "http", path: string = "/" ~ scheme) { yield "{{ scheme }}://{{ host.name }}:{{ port + base }}{{ path }}" }
"#;
    let playbook = r#"
use "./lib.play"
fn minor_of(release: version) -> string { yield "{{ release.major }}.{{ release.minor }}" }
fn sign(n: int) -> string {
  if n < 0 { yield "-" } else if n == 0 { yield "" } else { yield "+" }
}
fn numbered(words: list) { for word in words { yield loop.index ~ word } }
let four = lib.twice(n=2)
debug([four, minor_of("3.10.2"), sign(-4), numbered(["a", "b"])])
play "On {{ four }}" {
  hosts "web"
  serial lib.twice(1)
  debug(lib.url()) when sign(four) == "+"
}
"#;
    let ran = Case::new(playbook).file("lib.play", library).hosts(&["a", "b port=5"]).json(&[]);
    assert_eq!(ran.exits(0).said("localhost"), [r#"[4,"3.10","-",["1a","2b"]]"#]);
    assert_eq!([ran.said("a"), ran.said("b")], [["http://a:12/http"], ["http://b:15/http"]]);
}

#[test]
fn comprehensions_make_lists_and_maps() {
    let case = Case::new(
        r#"
let ports = {client: 2379, peer: 2380}
let names = [name for name in ports]
task pairs(more: list = [n for n in range(2)]) { yield [a ~ b for a in names for b in more if b > 0] }
let joined = pairs()
debug([names, joined, {(port): name for name, port in ports if port > 2379}])
debug([lookup("template", "t.j2") for n in [1, 2]] + [rendered(3)])
fn rendered(n: int) { yield lookup("template", "t.j2") }
"#,
    );
    assert_eq!(
        case.file("t.j2", "{{ n + ports.peer }}").json(&[]).exits(0).said("localhost"),
        [r#"[["client","peer"],["client1","peer1"],{"2380":"peer"}]"#, r#"["2381","2382","2383"]"#]
    );
}

#[test]
fn a_functions_failure_is_its_steps() {
    let case = Case::new(
        r#"
fn odd(n: int) -> int {
  fail("{{ n }} is even") when n % 2 == 0
  yield n
}
fn small(n: int) { assert(n < 5) }
small(4)
small(9) when false
let ignored = command("touch {{ odd(2) }}") ignore_errors
do { small(7) } rescue { debug([ignored.msg, error.message]) }
command("touch {{ odd(4) }}")
"#,
    );
    let ran = case.json(&[]);
    assert_eq!(ran.exits(1).shows("4 is even").said("localhost"), [r#"["2 is even","`n < 5` is false"]"#]);
    assert!(!case.path("2").exists() && !case.path("4").exists());
}

#[test]
fn secrets_and_unknowns_pass_through() {
    let case = Case::new(
        r#"
input token: secret
fn both(text: string) { yield {plain: "seen", hidden: text ~ "!"} }
fn kind(text: string) { if text | length > 3 { yield "long" } else { yield "short" } }
debug([both(token), kind(token), [x for x in ["a"] if token != x]])
let made = command("echo made")
debug(kind(made.stdout))
debug([line for line in made.stdout_lines])
"#,
    );
    let said = case.json(&["-e", "token=hunter22", "--dry-run"]).exits(0).hides("hunter22").said("localhost");
    assert_eq!(
        said,
        [r#"[{"plain":"seen","hidden":"********"},"********","********"]"#, "<unknown>", "<unknown>"]
    );
}

#[test]
fn the_work_of_one_expression_is_limited() {
    let doubling = (0..40).map(|n| format!("fn f{n}() {{ yield [0 for a in big if f{}() == 1] }}", n + 1));
    let playbook = format!("let big = range(9)\n{}\n", doubling.collect::<Vec<_>>().join("\n"));
    let case = Case::new(&format!(
        "{playbook}fn f40() {{ yield [1 for a in range(100000) if false] }}\ndebug(f0())"
    ));
    case.run(&[]).exits(1).shows("ran past the limit of");
}

#[test]
fn the_new_words_still_name_variables_inputs_and_tasks() {
    let case = Case::new(
        r#"
input type: string = "t"
let fn = "f"
let require = true
task fn(type_: string) { debug(type_) }
task type() { debug(type) when require }
task require(require_: int = 1) { debug(require_) }
fn(fn)
type()
require()
  require (2)
"#,
    );
    assert_eq!(case.json(&[]).exits(0).said("localhost"), ["f", "t", "1", "2"]);
}
