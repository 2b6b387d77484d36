# Which definition of a name wins, and when it is evaluated.
- name: First
  hosts: all
  gather_facts: false
  vars:
    colour: red
    shade: "dark {{ colour }}"
    late: "{{ answer.stdout }}"
    octal: 010
    toggle: off
  vars_files: [vars/sizes.yml]
  tasks:
    - name: The play's own
      debug: msg="{{ shade }} {{ size }} {{ octal }} {{ toggle }} {{ late is defined }}"
    - name: A task's variable reaches into the play's
      debug: msg="{{ shade }}"
      vars: { colour: green }
    - vars: { colour: blue, size: small }
      block:
        - name: A block's
          debug: msg="{{ shade }} {{ size }}"
        - set_fact: colour=pink
        - name: A fact outranks a block's
          debug: msg="{{ shade }}"
    - name: Answer
      command: echo 42
      register: answer
    - name: A variable is evaluated when it is read
      debug: msg="{{ late }}"
    - set_fact: { left: 1, right: 2 }
    - set_fact: { left: "{{ right }}", right: "{{ left }}" }
    - name: Facts are set together
      debug: msg="{{ left }} {{ right }}"
    - include_tasks: tasks/colour.yml
      vars: { colour: gold }
    - import_tasks: tasks/colour.yml
      vars: { colour: silver }
    - include_vars: "{{ item }}"
      with_first_found: ["vars/{{ inventory_hostname }}.yml", vars/sizes.yml]
    - name: Included variables
      debug: msg="{{ size }} {{ boxed }}"
- name: Second
  hosts: all
  gather_facts: false
  vars:
    colour: white
  tasks:
    - name: Facts last, and a play's variables do not
      debug: msg="{{ colour }} {{ left }} {{ shade | default('gone') }} {{ answer.rc }} {{ size }}"
