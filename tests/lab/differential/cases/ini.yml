- name: INI files
  hosts: all
  gather_facts: false
  tasks:
    - name: A value in place of two
      community.general.ini_file: {path: /srv/1.ini, section: main, option: size, value: "2", backup: true}
      register: one
    - name: Its result
      debug: {msg: "{{ [one.msg, one.path, one.mode] }}"}
    - name: A value in place of a comment
      community.general.ini_file: {path: /srv/2.ini, section: main, option: color, value: blue, no_extra_spaces: true}
    - name: A value beside a comment
      community.general.ini_file: {path: /srv/3.ini, section: main, option: color, value: blue, modify_inactive_option: false}
    - name: Several values
      community.general.ini_file: {path: /srv/4.ini, section: main, option: size, values: ["3", "2", "4"]}
    - name: One more value
      community.general.ini_file: {path: /srv/5.ini, section: main, option: size, values: ["3", "1"], exclusive: false}
    - name: A value outside any section, whatever its spaces
      community.general.ini_file: {path: /srv/6.ini, option: top, value: "1", ignore_spaces: true}
    - name: A new value outside any section
      community.general.ini_file: {path: /srv/6.ini, option: other, value: ""}
    - name: An option without a value
      community.general.ini_file: {path: /srv/7.ini, section: main, option: flag, allow_no_value: true}
    - name: A new section
      community.general.ini_file: {path: /srv/8.ini, section: new one, option: a, value: b = c}
    - name: The section that has a value
      community.general.ini_file:
        path: /srv/9.ini
        section: peer
        section_has_values: [{option: key, value: "{{ item }}"}]
        option: address
        value: "9"
      loop: [b, c]
    - name: Remove an option
      community.general.ini_file: {path: /srv/10.ini, section: main, option: size, state: absent}
    - name: Remove one value
      community.general.ini_file: {path: /srv/11.ini, section: main, option: size, value: "1", state: absent, exclusive: false}
    - name: Remove a section
      community.general.ini_file: {path: /srv/12.ini, section: main, state: absent}
    - name: A new file
      community.general.ini_file: {path: /srv/new/file.ini, section: main, option: a, value: "1", mode: "0600"}
    - name: A missing file
      community.general.ini_file: {path: /srv/missing.ini, section: main, option: a, value: "1", create: false}
      ignore_errors: true
