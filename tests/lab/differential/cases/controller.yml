- hosts: all
  gather_facts: false
  vars:
    web_port: 80
    db_port: 5432
    folder: {path: /srv/spread, state: directory, mode: "0750"}
    place: {chdir: /srv/spread}
  tasks:
    - name: Add a host
      add_host: {name: extra, groups: [late, spare], colour: green}
    - name: The inventory
      debug: {msg: "{{ [groups.late, groups.spare, hostvars.extra.colour] }}"}
    - name: What holds
      assert: {that: [web_port == 80, db_port > 0], success_msg: Fine, quiet: true}
    - name: What does not
      assert: {that: web_port == 81, fail_msg: Another port}
      register: refused
      ignore_errors: true
    - name: Why not
      debug: {msg: "{{ refused.msg }}"}
    - name: Scalars as YAML 1.1 has them
      debug:
        msg: [yes, Off, y, ~, Null, 0644, 0o17, 089, 0x1F, 0b11, 1_000, +1, 1:30, 1e3, 1.0e+3, .5, 1., 3.10, "007", !!str 5, !unsafe "{{ a }}"]
    - name: A variable
      debug: {var: web_port}
    - name: Only when asked for more
      debug: {msg: unseen, verbosity: 2}
    - name: Pause for seconds
      pause: {seconds: 1, prompt: A moment, echo: false}
    - name: Pause for minutes
      pause: {minutes: 0}

    - name: A command that removes
      command: {cmd: rm /srv/once, removes: /srv/once}
    - name: A command that reads a line without its end
      command: {cmd: tee /srv/read, stdin: text, stdin_add_newline: false}
    - name: A script that creates and removes
      shell: {cmd: mv twice moved, chdir: /srv, creates: moved, removes: twice}
    # These have no names, since Ansible calls a script that is ruled out skipped, and rollplay unchanged.
    - script: {cmd: report.sh first, creates: /srv/counted}
    - script: {cmd: report.sh second, removes: /srv/missing}
    - name: A raw command in another shell
      raw: echo "${BASH_VERSION:+bash}" >/srv/raw
      args: {executable: /bin/bash}

    - name: Arguments in a map
      file: "{{ folder }}"
    - name: Some of them in a map
      command: touch here
      args: "{{ place }}"
    - name: Other arguments for each item
      copy: "{{ item }}"
      loop: [{dest: /srv/spread/a, content: text, mode: "0600"}, {dest: /srv/spread/b, src: plain.txt}]
    - name: Names that match
      vars: {own_port: 1}
      debug:
        msg:
          names: "{{ query('varnames', '^(web|db|own)_port$') | sort }}"
          values: "{{ query('vars', *query('varnames', '^(web|db|own)_port$')) | sort }}"
    - name: The value of each
      debug: {msg: "{{ item }} is {{ lookup('vars', item) }}"}
      loop: "{{ query('varnames', '^(web|db)_port$') | sort }}"

    - include_vars: {dir: vars/layers}
    - set_fact: switch=yes count=1
    - name: Variables from a folder, and from words
      debug: {msg: "{{ [first, second, last, switch, count] }}"}
