# Templates in values, conditions, the shape of results, and values in command lines.
- hosts: all
  gather_facts: false
  vars:
    switch: yes
    empty: ""
    nothing:
    ports: [2379, 2380]
    nested: [[1, 2], [3], 4]
    flags: "-n  a   b"
    folder: /srv/two
    kind: db
    db_port: 5432
    web_port: 80
    modes: [{name: a, mode: 0640}, {name: b, mode: 0600}]
  tasks:
    - name: values
      debug:
        msg:
          lone: "{{ ports }}"
          text: "{{ ports }} {{ switch }} <{{ nothing }}>"
          folded: >
            {{ kind }}
          no_else: "a{{ 'b' if empty }}"
          branch: "{% if empty %}x{% elif ports %}{{ ports }}{% endif %}"
          backslash: "{{ 'a.b' | regex_replace('(\\w)\\.', '\\1-') }}"
          braces: "{{ '{{' }} .Id }}"
          joined: "{% for p in ports %}{{ p }}{% if not loop.last %}, {% endif %}{% endfor %}"
          lines: |
            {% for p in ports %}
            port {{ p }}
            {% endfor %}
          ending: |
            a
            {% if switch %}
            b
            {% endif %}
          built: "{% set all = [] %}{% for p in ports %}{{ all.append(p + 1) }}{% endfor %}{{ all }}"
          computed: "{{ lookup('vars', kind + '_port') }}"
          extracted: "{{ groups['all'] | map('extract', hostvars, 'inventory_hostname') | list }}"
          own: "{{ hostvars[inventory_hostname].get('absent', 'none') }}"
    - name: pairs
      debug: msg="a\tb \"c\" {{ kind | default('x y') }}"
    - name: make a folder
      file: path={{ folder }} state=directory mode=0750
    - name: numeric modes
      copy: {dest: "{{ folder }}/{{ item.name }}", content: "{{ ports }}", mode: "{{ item.mode }}"}
      with_items: "{{ modes }}"
    - name: probe
      stat: path={{ folder }}
      register: probe
    - name: probe each
      stat: path={{ folder }}/{{ item }}
      with_items: [a, absent, skipped]
      when: item != 'skipped'
      register: probes
    - name: results
      debug:
        msg:
          ran: "{{ probes.results | rejectattr('skipped', 'defined') | selectattr('stat.exists') | map(attribute='item') | list }}"
          skipped: "{{ [probes.results[0].skipped is defined, probes.results[2].stat is defined, 'stat' in probe] }}"
          flags: "{{ [probes.changed, probes is skipped, probe.stat.mode] }}"
      when:
        - probe.stat.exists | bool
        - ports | length > 0
        - not empty
    - name: flattened
      debug: msg={{ item }}
      with_items: "{{ nested }}"
    - name: words
      command: printf '<%s>' {{ flags }} "{{ flags }}" {{ empty }} {{ flags | quote }} x={{ kind }} "\$a" ~ $HOME
      register: words
    - name: script
      shell: |
        printf '<%s>' {{ flags }} '{{ flags }}' `basename {{ folder }}` {{ folder }}/*
        cat <<END
        {{ flags }} $PWD
        END
      args: {chdir: /srv}
      register: script
    - name: output
      debug: msg="{{ words.stdout }} {{ script.stdout }}"
    - name: render
      template: src=peers.j2 dest={{ folder }}/peers
    - name: render with other delimiters
      template: {src: brackets.j2, dest: "{{ folder }}/brackets", variable_start_string: "[%", variable_end_string: "%]"}
      vars: {greeting: hello}
