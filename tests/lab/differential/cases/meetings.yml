# What hosts see of each other, and how a play goes on without one.
- name: Together
  hosts: all
  gather_facts: false
  tasks:
    - name: Be slow on one host
      shell: "{{ 'sleep 0.5;' if inventory_hostname == 'host2' else '' }} echo {{ inventory_hostname }}"
      register: own
    - set_fact: loud="{{ own.stdout | upper }}"
    - name: Read the others in the same play
      debug: msg="{{ groups.all | map('extract', hostvars, 'loud') | join(' ') }} {{ hostvars.host2.own.stdout }}"
    - name: Once for all
      command: echo {{ inventory_hostname }}
      run_once: true
      register: first
    - set_fact: leader={{ inventory_hostname }}
      run_once: true
      when: inventory_hostname == "host1"
    - name: Every host has the first one's values
      debug: msg="{{ first.stdout }} {{ leader }}"
    - name: Write on the first host
      copy: dest=/srv/from-{{ inventory_hostname }} content={{ loud }}
      delegate_to: host1
    - name: Fail on one host
      fail: msg=gone
      when: inventory_hostname == "host2"
    - name: The other goes on
      copy: dest=/srv/survived content=yes
- name: Later
  hosts: all
  gather_facts: false
  tasks:
    - name: Only the survivor is here
      copy: dest=/srv/later content={{ loud }}
