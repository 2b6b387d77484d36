//! Imported playbooks give what ansible-core 2.19 gives.

use crate::case::Case;
use crate::import::{playbook, tasks};

impl Case {
    /// What `debug` shows on each of the two hosts.
    #[track_caller]
    fn shown(&self, flags: &[&str], code: i32) -> [Vec<String>; 2] {
        self.import().exits(0);
        let ran = self.run_imported(flags);
        ["web1", "web2"].map(|host| ran.exits(code).said(host))
    }

    #[track_caller]
    fn gives(&self, expected: &[&str]) {
        assert_eq!(self.shown(&[], 0)[0], expected);
    }
}

fn role(defaults: &str, tasks: &str) -> Case {
    playbook("- hosts: web\n  gather_facts: false\n  roles: [app]")
        .file("roles/app/defaults/main.yml", defaults)
        .file("roles/app/tasks/main.yml", tasks)
}

#[test]
fn the_inventory_may_give_a_default_any_type() {
    role(
        "bind: '::1'\nproxy: x\ncount: 2\nnames: [a]",
        "- debug: msg=\"{{ 'on' if bind else 'off' }} <{{ proxy }}> {{ count }} {{ names }}\"",
    )
    .file("group_vars/all.yml", "bind: false\nproxy:\ncount: many\nnames: b")
    .gives(&["off <> many b"]);
}

#[test]
fn a_mode_is_octal_as_text_and_bits_as_a_number() {
    let steps = "
- copy: {content: x, dest: '{{ item.0 }}', mode: '{{ item.1 }}', force: 'yes'}
  loop: [[a, '{{ bits }}'], [b, '{{ text }}']]
- {command: stat -c %a a b, register: modes}
- debug: msg={{ modes.stdout_lines | join(' ') }}";
    role("bits: 0640\ntext: '0750'", steps).gives(&["640 750"]);
}

#[test]
fn a_command_is_split_after_its_values_are_pasted_in() {
    let steps = "
- {command: 'printf [%s] {{ two }} {{ nothing }} {{ two | quote }} #x', register: out}
- debug: var=out.stdout";
    role("two: a b\nnothing: ''", steps).gives(&["out.stdout = [a][b][a b][#x]"]);
}

#[test]
fn each_rank_of_variable_beats_those_below() {
    let show = "- debug: msg={{ a }}{{ b }}{{ c }}{{ d }}{{ e }}{{ f }}{{ g }}{{ h }}";
    let from = |rank: usize| {
        let names = "abcdefgh".chars().skip(rank - 1);
        format!("{{{}}}", names.map(|name| format!("{name}: {rank}")).collect::<Vec<_>>().join(", "))
    };
    let steps = format!("- set_fact: {}\n- include_vars: more.yml\n{show}\n  vars: {}", from(6), from(4));
    let case = playbook(&format!("- hosts: web\n  vars: {}\n  roles: [{{role: app, g: 7, h: 7}}]", from(3)))
        .file("roles/app/defaults/main.yml", from(1))
        .file("group_vars/web.yml", from(2))
        .file("roles/app/vars/more.yml", from(5))
        .file("roles/app/tasks/main.yml", steps);
    assert_eq!(case.shown(&["-e", "h=8"], 0)[0], ["12345678"]);
}

#[test]
fn a_variable_is_worked_out_where_it_is_read() {
    let steps = "
- include_vars: late.yml
- set_fact: release=3
- {debug: {msg: '{{ label }}'}, loop: [x, y]}
- debug: msg=\"{{ query('varnames', '^rel') }} {{ vars['rel' ~ 'ease'] }} {{ 'nothing' in vars }}\"";
    role("label: '{{ item }}-{{ package }}'", steps)
        .file("roles/app/vars/late.yml", "package: tool{{ release }}")
        .gives(&["x-tool3", "y-tool3", "['release'] 3 False"]);
}

#[test]
fn a_block_tests_its_condition_for_each_task_and_an_include_once() {
    tasks(
        "
    - when: done is not defined
      block: [{debug: msg=first}, {set_fact: done=1}, {debug: msg=never, register: later}]
    - {include_tasks: more.yml, when: again is not defined}
    - debug: msg={{ later is skipped }}/{{ later.failed is defined }}",
    )
    .file("more.yml", "- set_fact: again=1\n- debug: msg=included")
    .gives(&["first", "included", "True/False"]);
}

#[test]
fn a_loop_goes_on_after_a_failure_until_it_breaks() {
    tasks(
        "
    - block:
        - command: test {{ item }} != 1
          loop: [1, 2, 3, 4]
          loop_control: {index_var: at, break_when: at == 2}
          register: all
      rescue:
        - debug: msg=\"{{ all.results | map(attribute='rc') | join }} {{ all.results[1].item }} {{ ansible_failed_result.failed }}\"",
    )
    .gives(&["100 2 True"]);
}

#[test]
fn results_have_ansibles_fields() {
    tasks(
        "
    - {stat: path=/, register: root}
    - shell: echo >>{{ inventory_hostname }}; wc -l <{{ inventory_hostname }}
      register: tries
      until: tries.stdout | int == 2
      delay: 0
      failed_when: false
    - debug: msg=\"{{ root.stat.isdir }} {{ root.skipped is defined }} {{ tries.attempts }} {{ tries.failed_when_result }}\"",
    )
    .gives(&["True False 2 False"]);
}

#[test]
fn a_failure_stops_its_host_and_under_any_errors_fatal_all() {
    let steps = "[{command: 'test {{ inventory_hostname }} = web2'}, {debug: msg=on}]";
    let shown = |play: &str| playbook(&format!("- hosts: web\n  {play}")).shown(&[], 1)[1].clone();
    assert_eq!(shown(&format!("tasks: {steps}")), ["on"]);
    assert_eq!(shown(&format!("any_errors_fatal: true\n  tasks: {steps}")), [""; 0]);
    assert_eq!(shown(&format!("max_fail_percentage: 49\n  tasks: {steps}")), [""; 0]);
    assert_eq!(shown(&format!("serial: 1\n  tasks: {steps}")), [""; 0]);
    let block = format!("tasks: [{{any_errors_fatal: true, block: {steps}, always: [{{debug: msg=tidy}}]}}]");
    assert_eq!(shown(&block), ["tidy"]);
}

#[test]
fn what_runs_once_gives_every_host_its_variables() {
    let case = tasks(
        "
    - {set_fact: {first: '{{ inventory_hostname }}'}, run_once: true}
    - {set_fact: {'{{ item }}': '{{ inventory_hostname }}'}, loop: [told], delegate_to: web1, delegate_facts: true, when: inventory_hostname == 'web2'}
    - debug: msg=\"{{ first }} {{ told | default('-') }} {{ hostvars.web1.told }}\"",
    );
    assert_eq!(case.shown(&[], 0), [["web1 web2 web2"], ["web1 - web2"]]);
}

#[test]
fn an_includes_tags_are_not_its_tasks() {
    let case = tasks("    - {include_tasks: more.yml, tags: a}\n    - {include_tasks: more.yml}\n    - {import_tasks: more.yml, tags: a}")
        .file("more.yml", "- {debug: msg=tagged, tags: a}\n- debug: msg=plain");
    assert_eq!(case.shown(&["-t", "a"], 0)[0], ["tagged", "tagged", "plain"]);
}

#[test]
fn a_notice_may_be_computed_and_needs_a_handler_only_after_a_change() {
    let case = tasks(
        "
    - {debug: msg=same, notify: nobody}
    - {debug: msg=edit, changed_when: true, notify: 'restart {{ inventory_hostname }}'}
  handlers:
    - {name: restart web1, debug: msg=one}
    - {name: other, listen: restart web2, debug: msg=two}",
    );
    assert_eq!(case.shown(&[], 0), [["same", "edit", "one"], ["same", "edit", "two"]]);
    tasks("    - {debug: msg=edit, changed_when: true, notify: nobody}").shown(&[], 1);
}

#[test]
fn ansible_cfg_merges_maps_and_forces_handlers() {
    let case = role(
        "site: {a: 1, b: 1}",
        "- {debug: {msg: '{{ site }} {{ ansible_managed }}'}, changed_when: true, notify: h}\n- fail:",
    )
    .file("roles/app/handlers/main.yml", "- {name: h, debug: msg=handled}")
    .file("group_vars/all.yml", "site: {b: 2}")
    .file("ansible.cfg", "[defaults]\nhash_behaviour = merge\nforce_handlers = yes\nansible_managed = Ours");
    assert_eq!(case.shown(&[], 1)[0], ["{'a': 1, 'b': 2} Ours", "handled"]);
}

#[test]
fn a_dependency_runs_once_unless_it_was_skipped_or_has_other_parameters() {
    playbook("- hosts: web\n  roles: [{role: a, when: false}, a, b, {role: base, n: 2}]")
        .file("roles/a/meta/main.yml", "dependencies: [base]")
        .file("roles/b/meta/main.yml", "dependencies: [base]")
        .file(
            "roles/base/tasks/main.yml",
            "- debug: msg={{ ansible_parent_role_names | default([]) | join }}{{ n | default(1) }}",
        )
        .gives(&["a1", "2"]);
}

#[test]
fn a_template_is_found_in_the_role_and_then_beside_the_playbook() {
    role("", "- {debug: {msg: \"{{ lookup('template', item) }}\"}, loop: [both.j2, own.j2]}")
        .file("roles/app/templates/both.j2", "role {{ item }}")
        .file("templates/both.j2", "playbook")
        .file("templates/own.j2", "{% for word in 'a', 8.1 is version(8, '>') %}{{ word }}{% endfor %}")
        .gives(&["role both.j2", "aTrue"]);
}

#[test]
fn check_mode_overrides_the_run_and_module_defaults_fill_in() {
    let case = tasks(
        "
    - module_defaults: {file: {state: touch}}
      block:
        - {file: path=predicted, check_mode: true}
        - {file: path=forced, check_mode: false}",
    );
    case.shown(&["--check"], 0);
    assert!(case.path("forced").exists());
    case.shown(&[], 0);
    assert!(!case.path("predicted").exists());
}

#[test]
fn a_file_may_include_itself_to_try_again() {
    let again = "
- block:
    - set_fact: {round: '{{ round | default(0) + 1 }}'}
    - assert: {that: round == 3}
  rescue:
    - include_tasks: again.yml";
    tasks("    - include_tasks: again.yml\n    - debug: msg={{ round }}")
        .file("again.yml", again)
        .gives(&["3"]);
}

#[test]
fn a_job_is_awaited_by_its_id() {
    tasks(
        "
    - {command: 'echo {{ item }}', async: 9, poll: 0, register: jobs, loop: [a, b]}
    - {async_status: {jid: '{{ item.ansible_job_id }}'}, loop: '{{ jobs.results }}', register: ended, until: ended.finished}
    - debug: msg={{ ended.results | map(attribute='stdout') | join }}",
    )
    .gives(&["ab"]);
}

#[test]
fn a_resume_has_the_variables_and_repeats_no_command() {
    let case = tasks(
        "
    - {shell: 'echo {{ item }} >>{{ inventory_hostname }}; echo {{ item }}', loop: [a, b], register: out}
    - {set_fact: {seen: '{{ out.results[1].stdout }}'}, run_once: true}
    - {command: 'test -e {{ item }}', loop: [/, go]}
    - debug: msg={{ seen }}",
    );
    case.shown(&[], 1);
    let case = case.file("go", "");
    assert_eq!(case.run_imported(&["--resume"]).exits(0).said("web2"), ["b"]);
    assert_eq!(case.read("web1") + &case.read("web2"), "a\nb\na\nb\n");
}

#[test]
fn without_use_ansible_its_words_are_refused_and_may_name_tasks() {
    Case::new("debug(1) register a").check().exits(1).shows("only for a file that has `use ansible`");
    let own = "task register() { debug(1) }\ntask dynamic() { debug(2) }\ndebug(0)\nregister()\ndynamic()";
    assert_eq!(Case::new(own).json(&[]).exits(0).said("localhost"), ["0", "1", "2"]);
}

#[test]
fn a_role_goes_by_the_name_that_was_written() {
    let names = "- debug: msg=\"{{ role_name }} {{ ansible_role_name }} {{ ansible_parent_role_names | default([]) }}\"";
    let inside = "collections/ansible_collections/acme/tools/roles/web/tasks/main.yml";
    playbook("- hosts: web\n  gather_facts: false\n  roles: [acme.tools.web]\n  tasks: [{debug: 'msg={{ role_names | first }}'}]")
        .file(inside, format!("{names}\n- include_role: name=db/main"))
        .file("roles/db/main/tasks/main.yml", names)
        .gives(&["web acme.tools.web []", "db/main db/main ['acme.tools.web']", "acme.tools.web"]);
}

#[test]
fn synchronize_finds_its_source_in_the_role_and_changes_once() {
    let steps = "
- synchronize: {src: site/, dest: '{{ inventory_hostname }}', rsync_opts: [--exclude=*.tmp]}
  loop: [1, 2]
  register: copied
- {command: 'ls {{ inventory_hostname }}', register: listed}
- debug: msg=\"{{ copied.results | map(attribute='changed') }} {{ listed.stdout }}\"";
    role("", steps)
        .file("roles/app/files/site/page", "")
        .file("roles/app/files/site/a.tmp", "")
        .gives(&["[True, False] page"]);
}
