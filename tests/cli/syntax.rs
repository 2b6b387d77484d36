use crate::check::verdicts;

const ANSIBLE_PLAYBOOK: &str = r#"# Web servers.
---
- name: Set up
  hosts: web
  become: true
  tasks:
    - name: Install
      ansible.builtin.apt:
        name: "{{ item }}"
      with_items: "{{ packages }}"
      register: installed
      when: ansible_os_family == "Debian"
      notify: restart nginx
      tags: [web, 'apt']
"#;

#[test]
fn one_run_reports_every_broken_statement() {
    insta::assert_snapshot!(verdicts(&[
        "debug(1 +)\nif a = 1 {\n  file(\"f\", mode=0644)\n  debug(\"open)\n} else {\n  debug(2) whne true\n}",
        "do {\n  if true {\n    debug(1)\n} rescue {\n}",
        "if true {\n} always {\n}",
        "debug(1)\n}",
        "shell(\"\"\"\n  id\n  )\nshell(\"\"\"\n  id -u\n  \"\"\")\ndebug(1 +)",
        "do {\n  retries 3\n}",
    ]));
}

#[test]
fn ansible_habits_are_shown_the_rollplay_form() {
    insta::assert_snapshot!(verdicts(&[
        ANSIBLE_PLAYBOOK,
        "play \"p\" {\n  hosts: web\n  become: no\n  - name: Ask\n    command: id\n    delegate_to: localhost\n}",
        "command(\"id\")\n  register: who\n  when: \"{{ ready }}\"\n  with_fileglob: '*.conf'",
        "command(\"id\") register who\ndebug(item) with_items [1, 2]\ndebug(1) when: ready",
        "command(\"id\")\n  delegate_to \"localhost\"\n  run_once true",
        "command(\"id\", register=\"who\") when \"{{ run.dry }}\"",
        "debug(1)\n  with_items [\"a\"]\n  run_once",
        "if {{ a.b }} == 1 {\n}\n{% if a %}\nfor name in hosts:\n  debug(name)",
    ]));
}
