//! The etcd library's functions, which need no host. Each playbook in etcd/ asserts on one part of it.

use crate::case::Case;

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

#[track_caller]
fn holds(name: &str) {
    Case::new("").rollplay(&["run", &format!("{CHECKOUT}/tests/cli/etcd/{name}.play")]).exits(0);
}

#[test]
fn each_blocker_applies_where_it_should() {
    holds("blockers");
}

#[test]
fn settings_are_migrated_at_the_hop_that_needs_it() {
    holds("migrations");
}

#[test]
fn the_plan_skips_no_minor_and_the_hosts_are_one_cluster() {
    holds("plan");
}

#[test]
fn releases_probes_logs_and_rollback_states_are_read() {
    holds("kinds");
}

#[test]
fn the_playbooks_that_the_first_release_wrote_still_pass_check() {
    Case::new("")
        .rollplay(&["check", "--deny-warnings", &format!("{CHECKOUT}/tests/fixtures/released-playbooks")])
        .exits(0);
}

#[test]
fn a_refusal_is_its_message_and_the_state_of_the_cluster_comes_last() {
    let case = Case::new("use 'std/etcd'\nsummary('the last word')\netcd.survey()").hosts(&["one"]);
    let run = case.run(&[]);
    run.exits(1).shows("no host in the group etcd").hides("std/etcd");
    assert!(run.stdout.split("Failed after").nth(1).unwrap().contains("the last word"));
    case.run(&["-v"]).exits(1).shows("std/etcd/cluster.play");
}
