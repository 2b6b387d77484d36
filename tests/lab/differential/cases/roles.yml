# Dependencies, duplicates, parameters, and what a role's defaults and files reach.
- name: Roles
  hosts: all
  gather_facts: false
  vars:
    site_owner: ops
  pre_tasks:
    - name: A later role's default is visible already
      debug: msg="{{ site_port }} {{ base_root }}"
  roles:
    - base
    - site
    - role: site
      site_name: blog
      site_port: 8081
    - { role: site, site_name: blog, site_port: 8081 }
    - role: site
      vars: { site_name: shop }
      when: inventory_hostname == "host1"
  tasks:
    - name: Parameters have not leaked
      debug: msg="{{ site_port }}"
    - include_role: { name: site, tasks_from: report }
      vars: { site_name: "{{ item }}" }
      loop: [one, two]
    - import_role: { name: base }
    - name: A role's result outlives it
      debug: msg="{{ base_made.changed }}"
