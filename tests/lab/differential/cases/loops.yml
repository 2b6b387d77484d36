# Loops, their controls and their results.
- name: Loops
  hosts: all
  gather_facts: false
  vars:
    pairs: { a: 1, b: 2 }
    more: [c, d]
    users: [{ name: ada, ids: [1, 2] }, { name: bob, ids: [3] }]
  tasks:
    - name: Items are flattened once
      debug: msg="{{ item }}"
      with_items: [a, "{{ more }}", [e]]
    - name: A loop is not
      debug: msg="{{ item }}"
      loop: [a, "{{ more }}"]
    - name: Over a map
      debug: msg="{{ item.key }}={{ item.value }}"
      with_dict: "{{ pairs }}"
    - name: Nested
      debug: msg="{{ item.0 }}{{ item.1 }}"
      with_nested: [[x, y], "{{ more }}"]
    - name: Subelements
      debug: msg="{{ item.0.name }}{{ item.1 }}"
      with_subelements: ["{{ users }}", ids]
    - name: Controls
      debug: msg="{{ place }} {{ letter }} {{ ansible_loop.last }} {{ loud }}"
      loop: "{{ more }}"
      loop_control: { loop_var: letter, index_var: place, extended: true, label: "{{ letter }}" }
      vars:
        loud: "{{ letter | upper }}"
    - name: Register with a skipped item
      command: echo {{ item }}
      loop: [1, 2, 3]
      when: item != 2
      register: echoed
    - name: Read the passes
      debug: msg="{{ item.item }} {{ item.stdout | default('skipped') }}"
      loop: "{{ echoed.results }}"
    - name: The whole loop changed
      debug: msg="{{ echoed.changed }} {{ echoed is skipped }}"
    - name: An undefined list under a false condition
      debug: msg="{{ item }}"
      loop: "{{ nowhere }}"
      when: nowhere is defined
    - set_fact:
        total: "{{ total | default(0) + item }}"
      loop: [1, 2, 3]
    - set_fact:
        found: "{{ item }}"
      loop: [c, d]
      when: found is not defined
    - name: Facts carry over passes
      debug: msg="{{ total }} {{ found }}"
    - name: Failures that are ignored
      command: test {{ item }} = b
      loop: [a, b]
      register: tested
      ignore_errors: true
    - name: The whole loop failed
      debug: msg="{{ tested is failed }}"
    - name: Retry until the third
      shell: echo try >> /srv/tries; wc -l < /srv/tries
      register: tries
      until: tries.stdout | int % 3 == 0
      retries: 4
      delay: 0
