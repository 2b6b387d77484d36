# When handlers run, in which order, and what they see.
- name: Handlers
  hosts: all
  gather_facts: false
  pre_tasks:
    - name: Change before the tasks
      copy: dest=/srv/early content=early
      notify: [second, first]
  tasks:
    - name: Note the tasks
      shell: echo tasks >> /srv/order
    - set_fact: stage=flush
    - name: Change twice
      copy: dest=/srv/{{ item }} content={{ item }}
      loop: [a, b]
      notify: topic
    - meta: flush_handlers
    - name: A handler's result is there after the flush
      debug: msg="{{ chained.stdout | default('not run') }}"
    - set_fact: stage=end
    - name: Notify without a change
      command: "true"
      changed_when: false
      notify: never
    - block:
        - name: Change in a block
          copy: dest=/srv/block content=block
      notify: first
  post_tasks:
    - name: Note the end
      shell: echo post >> /srv/order
      notify: second
  handlers:
    - name: first
      shell: echo first {{ stage | default('start') }} >> /srv/order
    - name: listener
      shell: echo listener >> /srv/order
      listen: topic
      notify: chained
    - name: second
      shell: echo second >> /srv/order
      listen: [topic]
    - name: chained
      command: echo chained at {{ stage }}
      register: chained
    - name: never
      shell: echo never >> /srv/order
