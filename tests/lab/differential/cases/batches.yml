# How a play ends early, for one batch or for all.
- name: One batch ends
  hosts: all
  gather_facts: false
  serial: 2
  tasks:
    - name: Before the batch ends
      copy: dest=/srv/batch-before content=x
      throttle: "{{ false }}"
    - meta: end_batch
      when: "'host1' in ansible_play_batch"
    - name: After the batch ends
      copy: dest=/srv/batch-after content=x
- name: The play ends
  hosts: all
  gather_facts: false
  serial: 1
  tasks:
    - name: Before the play ends
      copy: dest=/srv/play-before content=x
    - meta: end_play
      when: inventory_hostname == "host2"
    - name: After the play ends
      copy: dest=/srv/play-after content=x
- name: One failure stops all
  hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check
      command: test {{ inventory_hostname }} != host3
    - name: Destroy
      file: path=/srv/batch-before state=absent
