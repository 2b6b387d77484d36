- name: Count the reload
  shell: echo reloaded >> {{ base_root }}/reloads
  listen: Sites changed
