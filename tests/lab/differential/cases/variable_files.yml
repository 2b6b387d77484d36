# Files of variables, and whose variables they become.
- name: Variables
  hosts: all
  gather_facts: false
  tasks:
    - include_vars: { dir: vars/layers, name: top, depth: 1 }
    - include_vars: { dir: vars/layers, name: some, files_matching: "^[ai]", ignore_files: [a.yml] }
    - include_vars: { dir: vars/layers, name: no_json, extensions: [json], ignore_unknown_extensions: true }
    - name: From a directory
      debug: { msg: "{{ [top, some, no_json] }}" }
    - include_role: { name: flavours }
    - include_role: { name: flavours, vars_from: other, defaults_from: other.yml }
    - set_fact: { told_by: "{{ inventory_hostname }}" }
      delegate_to: host2
      delegate_facts: true
      run_once: true
    - name: What another host stored
      debug: msg="{{ told_by | default('nobody') }} {{ hostvars.host2.told_by }}"
    - name: Versions are loose
      debug: { msg: "{{ [20.04 is version('18.10', '>'), '3.5' is version('3.5.0', '<')] }}" }
