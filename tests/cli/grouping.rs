//! `group_by`, and the other steps that change what later ones know of a host.

use crate::case::Case;

fn grouped(call: &str, pattern: &str) -> Case {
    let playbook = format!(
        "play \"Sort\" {{\n  hosts \"web\"\n  {call}\n}}\n\n\
         play \"Use\" {{\n  hosts \"{pattern}\"\n  debug(host.groups | join(\" \"))\n  command(\"test -e ready\")\n}}\n"
    );
    Case::new(&playbook).hosts(&["a role=store", "b role=cache"]).file("ready", "")
}

#[test]
fn a_computed_group_is_known_and_has_its_parents() {
    let call = r#"group_by("is {{ host.vars.role }}", parents=["sorted"])"#;
    let case = grouped(call, "sorted:!is-cache:!is-queue");
    case.check().exits(0);
    let ran = case.json(&[]);
    assert_eq!((ran.exits(0).said("a"), ran.said("b")), (vec!["is-store sorted web".to_owned()], vec![]));
    grouped(call, "is-queue").run(&[]).exits(0).shows("no host is left");
    grouped(call, "as-queue").run(&[]).shows("no group or host named `as-queue`");
}

#[test]
fn a_key_that_could_be_anything_excuses_no_slip() {
    grouped("group_by(host.vars.role)", "queue").run(&[]).exits(0).shows("no host is left");
    grouped("group_by(host.vars.role)", "wbe").run(&[]).exits(2).shows("did you mean `web`?");
}

#[test]
fn a_group_cannot_come_to_hold_itself() {
    let calls = "group_by(\"inner\", parents=\"outer\")\n  group_by(\"outer\", parents=\"inner\")";
    grouped(calls, "outer").run(&[]).exits(1).shows("the group outer cannot be in inner");
}

#[test]
fn a_resume_has_the_groups_and_the_added_facts_of_finished_plays() {
    let calls = "getent(\"passwd\", key=\"root\")\n  \
                 group_by(\"{{ host.vars.role }}{{ host.facts.getent_passwd.root[1] }}\")\n  \
                 shell(\"echo {{ host.name }} >>trace\")";
    let case = grouped(calls, "store0");
    std::fs::remove_file(case.path("ready")).unwrap();
    case.run(&[]).exits(1);
    let case = case.file("ready", "");
    assert_eq!(case.json(&["--resume"]).exits(0).said("a"), ["store0 web"]);
    assert_eq!(case.read("trace").lines().count(), 2);
}

#[test]
fn the_controller_is_never_rebooted() {
    let case = Case::new("reboot(reboot_command=\"touch rebooted\", reboot_timeout=1s)\n");
    case.run(&[]).exits(1).shows("would reboot the controller");
    assert!(!case.path("rebooted").exists());
}
