- name: The colour inside
  debug: msg="{{ colour }}"
