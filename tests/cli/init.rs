use crate::case::Case;

#[test]
fn init_writes_playbooks_that_pass_check_and_overwrites_nothing() {
    let case = Case::new("").file("ops/inventory.ini", "mine");
    case.rollplay(&["init", "ops"])
        .exits(0)
        .shows("kept  ops/inventory.ini")
        .shows("wrote ops/playbooks/upgrade_etcd.play");
    assert_eq!(case.read("ops/inventory.ini"), "mine");
    case.rollplay(&["check", "--deny-warnings", "ops"]).exits(0);
    case.rollplay(&["init", "ops"]).exits(0).hides("wrote");
}
