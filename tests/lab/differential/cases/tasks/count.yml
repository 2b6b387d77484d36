- set_fact:
    counted: "{{ counted | default([]) + [outer ~ item] }}"
  loop: [a, b]
- name: So far
  debug: msg="{{ counted | length }}"
