- name: Fetch to the playbook's folder, not the role's
  fetch: {src: /srv/kept.txt, dest: out/kept, flat: true}
