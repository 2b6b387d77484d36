# No lab host has SELinux, so these show only that a label is taken and then passed over.
- hosts: all
  gather_facts: false
  vars:
    ports: [2379]
    all: &all
      owner: app
      group: deploy
      mode: "0640"
      attributes: d
      unsafe_writes: true
      seuser: system_u
      serole: object_r
      setype: etc_t
      selevel: s0
  roles: [collector]
  tasks:
    - name: A block
      blockinfile: {<<: *all, path: /srv/block.txt, block: new, validate: grep -q new %s}
    - name: A line
      lineinfile: {<<: *all, path: /srv/line.txt, line: new, validate: grep -q new %s}
    - name: A replacement
      replace: {<<: *all, path: /srv/replace.txt, regexp: top, replace: new, backup: true, validate: grep -q new %s}
    - name: An option, through a link
      community.general.ini_file: {<<: *all, path: /srv/link.ini, section: a, option: b, value: c, follow: true}
    - name: A file that stays encrypted
      copy: {<<: *all, dest: /srv/copy.txt, src: sealed, decrypt: false}
    - name: A template
      template: {<<: *all, dest: /srv/template.txt, src: list.j2, backup: true, validate: test -s %s}
    - name: A time of access
      file: {<<: *all, path: /srv/file.txt, access_time: "2020-02-03", access_time_format: "%Y-%m-%d"}

    - name: A block that is not valid
      blockinfile: {path: /srv/invalid-block, block: new, validate: grep -q good %s}
      ignore_errors: true
    - name: A line that is not valid
      lineinfile: {path: /srv/invalid-line, line: new, validate: grep -q good %s}
      ignore_errors: true
    - name: A replacement that is not valid
      replace: {path: /srv/invalid-replace, regexp: top, validate: grep -q good %s}
      ignore_errors: true
    - name: A template without force
      template: {dest: /srv/kept.txt, src: list.j2, force: false}
    - name: A template through a link
      template: {dest: /srv/link, src: list.j2, follow: true}
    - name: What the host's links point to
      copy: {dest: /srv/followed, src: /srv/source/, remote_src: true, local_follow: true}

    - name: The status behind a link
      stat: {path: /srv/link, follow: true, get_checksum: false, get_attributes: false}
      register: behind
    - name: A type that is read but not asked for
      stat: {path: /srv/line.txt}
      register: typed
    - name: Their fields
      debug:
        msg:
          behind: "{{ [behind.stat.islnk, behind.stat.checksum is defined, behind.stat.attr_flags is defined] }}"
          typed: "{{ [typed.stat.mimetype, typed.stat.charset] }}"

    - name: Find beyond links
      find: {paths: /srv/found, recurse: true, follow: true, patterns: far}
      register: far
    - name: Find by the time of access
      find: {paths: /srv/found, recurse: true, age: 1w, age_stamp: atime}
      register: unread
    - name: Find across lines, in Latin-1
      find: {paths: /srv/found, contains: 'é\nlast', read_whole_file: true, encoding: latin-1}
      register: whole
    - name: Find one with any of some bits
      find: {paths: /srv/found, mode: "0005", exact_mode: false, limit: 1}
      register: open
    - name: What was found
      debug: {msg: "{{ (far.files + unread.files + whole.files + open.files) | map(attribute='path') | list }}"}
