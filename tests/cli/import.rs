use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::case::{Case, Ran};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/differential/cases");

pub fn playbook(yaml: &str) -> Case {
    Case::new("").file("site.yml", yaml).hosts(&["web1", "web2"])
}

/// A play on `web` with these tasks.
pub fn tasks(tasks: &str) -> Case {
    playbook(&format!("- hosts: web\n  tasks:\n{}\n", tasks.trim_matches('\n')))
}

impl Case {
    pub fn import(&self) -> Ran {
        // What is converted must not depend on whether this machine has Ansible.
        self.bash("PATH=$(dirname \"$(command -v rollplay)\") rollplay import site.yml -o new")
    }

    pub fn run_imported(&self, flags: &[&str]) -> Ran {
        self.rollplay(&[&["run", "new/site.play", "--json"], flags].concat())
    }
}

/// The lab compares what these do with what Ansible does. Here is how they read.
#[test]
fn the_control_flow_cases_are_formatted_and_pass_check() {
    for name in ["handlers", "includes", "loops", "meetings", "precedence", "rescue", "roles"] {
        let case = Case::new("");
        let import = format!("cd '{CASES}' && rollplay import {name}.yml -o \"$OLDPWD/new\"");
        case.bash(&import).exits(0);
        case.rollplay(&["fmt", "--check", "new"]).exits(0);
        case.rollplay(&["check", "new"]).exits(0);
        let listing = case.bash("cd new && find . -name '*.play' | LC_ALL=C sort | xargs tail -v -n +1");
        insta::assert_snapshot!(name, listing.stdout);
    }
}

#[test]
fn what_cannot_be_converted_is_listed_and_stops_check() {
    let case = tasks(
        "
    # Keep me.
    - name: Make a cloud
      cloud_maker: size=large
      register: cloud
    - debug: msg={{ cloud.id }}
    - include_tasks: missing.yml
    - debug: msg={{ 1 | no_such_filter }}
",
    );
    let ran = case.import();
    insta::assert_snapshot!(format!("{}\n{}", ran.exits(1).stdout, case.read("new/site.play")));
    case.rollplay(&["check", "new"]).exits(1).shows("could not convert this").shows("3 errors");
}

#[test]
fn nothing_is_overwritten_and_a_second_import_is_harmless() {
    let case = tasks("    - copy: src=run.sh dest=copied").program_file("run.sh", "echo hi\n");
    case.import().exits(0);
    assert_eq!(fs::metadata(case.path("new/run.sh")).unwrap().permissions().mode() & 0o111, 0o111);
    case.import().exits(0);
    fs::remove_file(case.path("new/run.sh")).unwrap();
    let case = case.file("new/site.play", "mine");
    case.import().exits(2).shows("new/site.play exists with other content");
    assert_eq!(case.read("new/site.play"), "mine");
    assert!(!case.path("new/run.sh").exists());
}

#[test]
fn roles_are_found_through_the_flag_and_ansible_cfg() {
    let case = playbook("- hosts: web\n  roles: [far, team.tools.near]")
        .file("elsewhere/far/tasks/main.yml", "- debug: msg=far")
        .file("shared/near/tasks/main.yml", "- debug: msg=near")
        .file("shared/near/tasks/spare.yml", "- debug: msg=spare")
        .file("ansible.cfg", "[defaults]\nroles_path = ./shared\n");
    case.rollplay(&["import", "site.yml", "-o", "first"])
        .exits(1)
        .shows("site.yml:2: cannot find the role `far`");
    let ran = case.rollplay(&["import", "site.yml", "-o", "new", "--roles-path", "elsewhere"]);
    ran.exits(0).shows("left out: shared/near/tasks/spare.yml");
    assert_eq!(case.run_imported(&[]).exits(0).said("web1"), ["far", "near"]);
}

#[test]
fn the_inventory_and_the_command_line_keep_their_precedence() {
    let case = playbook(
        "- hosts: web\n  vars: {fixed: play, open: play, both: '{{ fixed }}+{{ open }}'}\n  roles: [app]",
    )
    .file("roles/app/defaults/main.yml", "soft: default\nderived: \"{{ soft }}!\"")
    .file("roles/app/tasks/main.yml", "- debug: msg=\"{{ derived }} {{ fixed }} {{ open }} {{ both }}\"")
    .file("group_vars/web.yml", "soft: group\nfixed: group");
    case.import().exits(0);
    assert_eq!(
        case.run_imported(&["-e", "open=extra"]).exits(0).said("web1"),
        ["group! play extra play+extra"]
    );
}

#[test]
fn passwords_that_ansible_has_kept_are_found_again() {
    let case = playbook("- hosts: web\n  roles: [app]")
        .file(
            "roles/app/tasks/main.yml",
            "- assert:\n    that: [\"lookup('password', 'kept/' + inventory_hostname + ' length=9') == 'old'\", shared == 'older', motd == 'hello']",
        )
        .file("group_vars/web.yml", "shared: \"{{ lookup('password', 'all/db') }}\"\nmotd: \"{{ lookup('file', 'motd') }}\"")
        .file("kept/web1", "old\n")
        .file("kept/web2", "old\n")
        .file("all/db", "older\n")
        .file("files/motd", "hello\n");
    case.import().exits(0);
    case.run_imported(&[]).exits(0);
}

#[test]
fn tags_select_through_roles_and_facts() {
    let case = playbook(
        "
- hosts: web
  roles: [{role: app, tags: app}]
  tasks:
    - set_fact: word=own
      tags: [own]
    - debug: msg={{ word }}
      tags: own, other
",
    )
    .file("roles/app/tasks/main.yml", "- debug: msg=app");
    case.import().exits(0);
    assert_eq!(case.run_imported(&["-t", "app"]).exits(0).said("web1"), ["app"]);
    assert_eq!(case.run_imported(&["-t", "own"]).exits(0).said("web1"), ["own"]);
}

#[test]
fn roles_that_include_each_other_still_load() {
    let case = playbook("- hosts: web\n  roles: [ping]")
        .file("roles/ping/tasks/main.yml", "- include_role: name=pong")
        .file("roles/ping/tasks/last.yml", "- debug: msg=last")
        .file("roles/pong/tasks/main.yml", "- include_role: name=ping tasks_from=last");
    case.import().exits(0);
    assert_eq!(case.run_imported(&[]).exits(0).said("web1"), ["last"]);
}

#[test]
fn input_that_is_no_playbook_or_has_no_end_is_refused_by_its_cause() {
    let refused = |yaml: &str, cause: &str| _ = playbook(yaml).import().exits(2).shows(cause);
    refused("- debug: msg=hi", "holds no play");
    refused("hosts: all", "as a file of variables is");
    refused("", "holds no play");
    refused("- include: more.yml\n- debug: msg=hi", "holds no play");
    let includer = playbook("- include: more.yml").file("more.yml", "- debug: msg=hi");
    includer.import().exits(2).shows("site.yml holds no play");
    refused("- hosts: [all", "site.yml:1");
    refused("$ANSIBLE_VAULT;1.1;AES256\n00", "is encrypted");
    Case::new("").import().exits(2).shows("site.yml: No such file");
    let looped =
        tasks("    - include_tasks: again.yml").file("again.yml", "- include_tasks: again.yml\n- debug:");
    looped.import().exits(1).shows("again.yml:1: again.yml includes itself");
}

#[test]
fn files_above_the_playbook_keep_their_paths_and_stay_inside_the_result() {
    let case = Case::new("")
        .hosts(&["web1"])
        .file("old/deep/site.yml", "- hosts: all\n  roles: [../../far]\n  tasks:\n    - debug: msg={{ lookup('file', '../note') }}{{ a }}")
        .file("old/deep/group_vars/all.yml", "a: '!'")
        .file("far/tasks/main.yml", "- debug: msg={{ role_name }}")
        .file("old/note", "text");
    case.rollplay(&["import", "old/deep/site.yml", "-o", "a/new"]).exits(0);
    assert_eq!(case.bash("ls a; rm -r old far").stdout, "new\n");
    assert_eq!(
        case.rollplay(&["run", "a/new/site.play", "--json"]).exits(0).said("web1"),
        ["../../far", "text!"]
    );
}

#[test]
fn a_mistake_of_the_original_blocks_the_run_unless_a_condition_guards_it() {
    let case = tasks(
        "    - assert: {msg: no}\n      when: inventory_hostname == 'web2'\n    - win_ping:\n      when: false\n    - debug: msg=on",
    );
    case.import().exits(0).shows("fails, as in Ansible: site.yml:3: `assert` needs `that`");
    let ran = case.run_imported(&[]);
    assert_eq!([ran.exits(1).said("web1"), ran.said("web2")], [vec!["on"], vec![]]);
    tasks("    - package: name=app ensure=latest")
        .import()
        .exits(1)
        .shows("`package` has no parameter `ensure`");
}
