- name: Greet
  hosts: all
  gather_facts: false
  vars: { word: outranked }
  tasks:
    - name: Say the word
      debug: msg="{{ word }}"
