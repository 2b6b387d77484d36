//! Declarations `from ansible`, with no Ansible installed. The lab runs real modules.

use crate::case::Case;

const PAGE: &str = include_str!("../../docs/write/custom-modules.md");

fn without_ansible(playbook: &str) -> Case {
    Case::new(playbook).hosts(&["a"]).file("library/kube.py", "").env("PATH", "/nowhere")
}

#[test]
fn the_manuals_example_is_checked_and_described_but_not_run() {
    let example = PAGE.split("```play\n").nth(2).unwrap().split("```").next().unwrap();
    let case = without_ansible(example);
    case.rollplay(&["fmt", "--check", "site.play"]).exits(0);
    case.rollplay(&["check", "--deny-warnings", "site.play"]).exits(0);
    let page = case.rollplay(&["doc", "site.play"]);
    page.exits(0).shows("Modify Linux PAM limits").shows("It takes any other argument too.");
    case.run(&[]).exits(2).shows("Ansible is not installed").shows("let limit = pam_limits(");
    assert!(!case.path(".state").exists());
}

#[test]
fn only_a_selected_call_needs_ansible() {
    let playbook = "module ufw(**) from ansible 'ufw'\nufw(state='enabled') tags 'firewall'\ndebug('done')";
    without_ansible(playbook).run(&["--skip-tags", "firewall"]).exits(0).shows("done");
}

#[test]
fn check_holds_calls_to_the_declaration() {
    let playbook = r#"
module db(name: any, in: any = none) -> (size: int) from ansible "a.b.db"
module open(name: any, **) from ansible "open"
module own(**) from "./library/kube.py"
module gone(**) from ansible "./library/gone.py"
module odd() from ansible "community.general"
db(nmae="x")
open(other=1)
open("x", other=1, other=2)
open("x", again=1, **{again: 2})
"#;
    let checked = without_ansible(playbook).check();
    for error in [
        "`db` has no parameter `nmae`",
        "`open` needs `name`",
        "`other` is given twice",
        "`again` is given twice",
        "`**` is only for a module `from ansible`",
        "there is no file",
        "`community.general` is not the name of an Ansible module",
    ] {
        checked.exits(1).shows(error);
    }
    without_ansible("module m(**, a: any) from ansible 'm'").check().exits(1).shows("expected `)`");
}

#[test]
fn a_test_mocks_any_argument_field_and_fact() {
    let playbook = r#"
module ansible(in: any = none, **) from ansible "a.b.c" predicts
play "Ask" {
  hosts "web"
  let answer = ansible(in=1, when=2, **{"x-y": 3})
  debug([answer.sum, host.vars.color, host.facts.color, host.facts.host, host.vars.ansible_host is defined])
}
"#;
    let test = r#"
use "./site.play"
test "Mocked" {
  inventory {web: ["a"]}
  mock ansible {
    yield {sum: args.in + args.when + args["x-y"], ansible_facts: {color: "red", ansible_host: "other"}}
  }
  let outcome = playbook("./site.play")
  assert('[6,"red","red","other",false]' in outcome.output)
}
"#;
    let case = without_ansible(playbook).file("site.test.play", test);
    case.rollplay(&["test", "site.test.play"]).exits(0);
    case.rollplay(&["test", "site.play", "-i", "inventory.ini"]).shows("mock ansible { yield {sum:");
}
