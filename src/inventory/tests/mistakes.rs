use super::{Inventory, load, load_from};

#[test]
fn a_mistake_names_its_line_and_cause() {
    for (text, line, words) in [
        ("a\n[web\nb", 2, "not closed"),
        ("a\nweb]", 2, "has no `[`"),
        ("[my group]", 1, "cannot hold spaces"),
        ("[]", 1, "cannot be empty"),
        ("[g]\n[g:var]", 2, "did you mean `vars`?"),
        ("[etcd]\n[ectd:vars]\na=1", 2, "did you mean `etcd`?"),
        ("[g:children]\nh1", 2, "`h1` is not defined"),
        ("[g:children]\na b", 2, "one group"),
        ("[g]\n[g:vars]\na: 1", 3, "`name=value`"),
        ("[g]\n[g:vars]\nansible_group_priority=high", 3, "whole number"),
        ("[g]\nansible_user=x", 2, "[group:vars]"),
        ("h a={{ b }}", 1, "put quotes"),
        ("h a='b", 1, "not closed"),
        ("h a=1 \\\n b=2", 1, "one line"),
        ("a,b", 1, "comma"),
        ("h:99999", 1, "1 to 65535"),
        ("-oProxyCommand", 1, "cannot start with `-`"),
        ("a\nh\u{200b}", 2, "U+200B"),
        ("h[1-3]", 1, "must be like"),
        ("h[1:3:0]", 1, "must be like"),
        ("h[a:3]", 1, "must be like"),
        ("h[3:1]", 1, "ends before"),
        ("h[01:100]", 1, "same number of digits"),
        ("h[0:18446744073709551615]", 1, "more than 100000"),
        ("h[1:1000]x[1:1000]", 1, "more than 100000"),
        ("[a:children]\nb\n[b:children]\na", 4, "b holds a holds b"),
        ("[a:children]\na", 2, "a holds a"),
        ("[a:children]\nall", 2, "cannot be a child"),
        ("g:\n  hosts:\n    - a", 3, "no `-`"),
        ("g:\n  hosts:\n    a\n    b", 3, "`name:`"),
        ("g:\n  host:\n    a:", 2, "did you mean `hosts`?"),
        ("g:\n  hosts:\n    a: x=1", 3, "must be a map"),
        ("- hosts: all", 1, "must be a map"),
        ("plugin: aws_ec2", 1, "plugins are not supported yet"),
        ("{\"_meta\": {}, \"web\": {\"hosts\": 3}}", 1, "must be a list of names"),
    ] {
        let error = load_from(&["hosts"], &[("hosts", text)]).expect_err(text);
        let shown = error.render(false);
        assert!(shown.contains(words) && shown.contains(&format!("hosts:{line}:")), "{text}\n{shown}");
    }
}

#[test]
fn a_missing_source_is_an_error() {
    let error = Inventory::load(&["no-such-host".into()], None).unwrap_err();
    assert!(error.render(false).contains("`-i no-such-host,`"));
}

#[test]
fn a_directory_that_links_to_itself_is_an_error() {
    let directory = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(".", directory.path().join("again")).unwrap();
    let error = Inventory::load(&[directory.path().display().to_string()], None).unwrap_err();
    assert!(error.message.ends_with("again links to a directory that holds it"), "{error}");
}

#[test]
fn what_ansible_drops_gets_a_warning() {
    let files = [("hosts", "[g]\nh"), ("group_vars/g.yml", ""), ("group_vars/g.json", "")];
    for (inventory, words) in [
        (load("\n"), "is empty"),
        (load("h password=a#b"), "starts a comment"),
        (load("[all:vars]\nuser=ops # on call\nn=1 # a comment"), "part of the value"),
        (load("h:1\nh:2\nh:1"), "port is ignored"),
        (load("g:\n  hosts: a\ng:\n  hosts: b"), "written twice"),
        (load_from(&["hosts"], &files).unwrap(), "g.json is ignored"),
    ] {
        assert!(
            matches!(inventory.warnings(), [only] if only.message.contains(words)),
            "{:?}",
            inventory.warnings()
        );
    }
}
