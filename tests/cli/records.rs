//! Record types, `list[T]`, `map[T]` and `->`.

use crate::case::Case;

const OFFERS: &str = r"
type Offer {
  ## What it installs.
  release: version,
  names: list[string] = [],
  hint: string?,
}
input offers: list[Offer]
debug([[offer.release.minor, offer.names, offer.hint] for offer in offers])
";

#[test]
fn values_from_outside_are_converted_and_held_to_the_declared_fields() {
    let given = |offers: &str| {
        Case::new(OFFERS).file("vars.yml", format!("offers: {offers}")).json(&["-e", "@vars.yml"])
    };
    assert_eq!(
        given("[{release: '3.10', names: 'a,b'}]").exits(0).said("localhost"),
        [r#"[[10,["a","b"],null]]"#]
    );
    given("[{release: 3.10}]").exits(2).shows("item 0: `release`: expected a version, found a float");
    given("[{release: '3', names: [0644]}]").exits(2).shows("put it in quotes");
    given("[{release: '3', hnt: x}]").exits(2).shows("has no field `hnt`").shows("did you mean `hint`?");
    given("[{}]").exits(2).shows("the type `Offer` needs the field `release`");
    let inline = Case::new(OFFERS).json(&["-e", "offers=[{release: 3.5.1}]"]);
    assert_eq!(inline.exits(0).said("localhost"), ["[[5,[],null]]"]);
}

#[test]
fn a_result_fits_a_record_and_keeps_its_other_fields() {
    let playbook = r#"
use "./lib.play"
task printed() -> lib.Printed { command("echo 3.10") }
fn minor(all: map[lib.Printed]) -> int? { yield all.one.stdout.minor if all | length > 0 else none }
flow everywhere() -> map[lib.Printed] {
  play "Print" {
    hosts "web"
    printed()
  }
}
let result = printed()
let all = everywhere()
debug([minor({one: result}), minor({}), result.rc, result is changed, result.note, all.a.stdout > "3.9"])
"#;
    let case = Case::new(playbook)
        .file("lib.play", "type Printed {stdout: version, note: string = 'n'}")
        .hosts(&["a"]);
    assert_eq!(case.json(&[]).exits(0).said("localhost"), [r#"[10,null,0,true,"n",true]"#]);
    case.run(&["--dry-run"]).exits(0);
}

#[test]
fn what_check_cannot_see_is_refused_by_the_run() {
    let run = |statements: &str| Case::new(&format!("input v: any = none\n{statements}")).run(&[]);
    run("fn f() -> string { yield v }\ndebug(f())")
        .exits(1)
        .shows("the value of `f`: expected a string, found none");
    run("task t() -> int { yield v }\nt()")
        .exits(1)
        .shows("the value of `t`: expected an integer, found none");
    run("task t(all: map[int]) { debug(all) }\nt({a: v})").exits(1).shows("`all`: `a`: expected an integer");
}

#[test]
fn a_task_whose_value_the_tags_leave_out_is_not_held_to_its_type() {
    let case = Case::new(
        "task t() -> int {\n  debug('ran') tags 'a'\n  let r = command('true')\n  yield r.rc\n}\nt()",
    );
    assert_eq!(case.json(&["--tags", "a"]).exits(0).said("localhost"), ["ran"]);
}
