- name: Make the root
  file: path={{ base_root }} state=directory mode=0750
  register: base_made
- name: Copy a file of the role
  copy: src=motd dest={{ base_root }}/motd mode=0640
