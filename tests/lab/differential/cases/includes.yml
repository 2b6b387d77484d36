# Imports and includes of tasks and plays.
- import_playbook: plays/greet.yml
  vars: { word: hello }
- import_playbook: plays/greet.yml
  vars: { word: "bye {{ inventory_hostname }}" }
- import_playbook: plays/greet.yml
  vars: { word: never }
  when: false
- name: Includes
  hosts: all
  gather_facts: false
  vars:
    kind: colour
  tasks:
    - name: Ask
      command: echo teal
      register: asked
    - include_tasks: "tasks/{{ kind }}.yml"
      vars: { colour: "{{ asked.stdout }}" }
    - include_tasks: tasks/count.yml
      loop: [1, 2]
      loop_control: { loop_var: outer }
    - include_tasks: tasks/count.yml
      vars: { outer: 3 }
      when: counted | length == 4
    - import_tasks: tasks/count.yml
      vars: { outer: 4 }
      when: counted | length == 6
    - name: What the includes gathered
      debug: msg="{{ counted }}"
