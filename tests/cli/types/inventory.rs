use super::{findings, flagged_in, run_well_in};
use crate::case::Case;

const INVENTORY: [&str; 2] = ["-i", "inventory.ini"];

fn case(playbook: &str) -> Case {
    Case::new(playbook).hosts(&["web1 port=1", "web2", "[masters]", "web1", "[empty]"])
}

fn after_a_survey(reader: &str) -> String {
    format!("let before = play 'Survey' {{\n  hosts 'masters'\n  yield 1\n}}\n{reader}")
}

#[test]
fn an_inventory_shows_more() {
    let playbooks = [
        "debug(groups.master)",
        "play 'p' { hosts groups.wbe }",
        "let pattern = 'wbe'\nplay 'p' { hosts pattern }",
        "debug(groups.master) when run.dry",
        "debug(inventory.web3.address)\ndebug(1) on 'wbe1'",
        "input port: int\nplay 'p' {\n  hosts 'web'\n  debug(port)\n}",
        "input token: string\ndebug(token)\nplay 'p' {\n  hosts 'web'\n  debug(token)\n}",
        &after_a_survey("debug(before.web2)"),
        &after_a_survey("play 'Roll' {\n  hosts 'web'\n  order by before[host.name]\n}"),
        &after_a_survey(
            "task show(all: map) { debug(all[host.name]) }\nflow roll(all: map) { play 'Roll' {\n  hosts groups.web\n  show(all)\n} }\nroll(before)",
        ),
    ];
    insta::assert_snapshot!(flagged_in(&playbooks, case, &INVENTORY));
}

#[test]
fn run_stops_for_the_same_before_its_first_step() {
    let case = case(&after_a_survey(
        "command('touch ran')\nplay 'Roll' {\n  hosts 'web'\n  debug(before[host.name])\n}",
    ));
    case.run(&[]).exits(2).shows("this is read for web2");
    assert!(!case.path("ran").exists());
    case.run(&["-l", "web1"]).exits(0);
}

#[test]
fn what_is_optional_or_yet_to_be_added_is_left_alone() {
    let playbooks = [
        "debug(groups.master | default([]))\nif 'master' in groups { debug(groups.master) }",
        "if run.dry { debug(groups.proxies) }\nplay 'p' {\n  hosts 'empty'\n  debug(groups.proxies)\n}",
        "add_host('new', groups='fresh', ansible_connection='local')\ndebug(groups.fresh) on 'new'",
        &after_a_survey("play 'Roll' {\n  hosts 'web'\n  debug(before[host.name] | default(0))\n}"),
        &after_a_survey(
            "play 'Roll' {\n  hosts 'web'\n  debug(before[host.name]) when host.name in before\n}",
        ),
        &after_a_survey(
            "play 'Roll' {\n  hosts 'web'\n  if 'masters' not in host.groups { end() }\n  debug(before[host.name])\n}",
        ),
    ];
    for playbook in playbooks {
        assert_eq!(findings(&case(playbook), &INVENTORY), Vec::<serde_json::Value>::new(), "{playbook}");
    }
    run_well_in(&playbooks, case);
}
