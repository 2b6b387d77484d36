- name: The modules that edit text
  hosts: all
  gather_facts: false
  tasks:
    - name: The last match
      lineinfile: {path: /srv/lines1, regexp: ^port, line: port = 9, backup: true}
      register: replaced
    - name: Its result
      debug: {msg: "{{ [replaced.msg, replaced.backup | length > 0] }}"}
    - name: The first match of plain text
      lineinfile: {path: /srv/lines2, search_string: "port =", line: port = 9, firstmatch: true}
    - name: After a line
      lineinfile: {path: /srv/lines3, regexp: ^user, line: user = u, insertafter: ^port}
    - name: Before the first of some lines
      lineinfile: {path: /srv/lines4, line: user = u, insertbefore: ^port, firstmatch: true}
    - name: At the start
      lineinfile: {path: /srv/lines5, line: "#!/bin/sh", insertbefore: BOF, mode: "0755"}
    - name: A line that is elsewhere
      lineinfile: {path: /srv/lines6, line: host = a, insertafter: bottom}
    - name: Back references
      lineinfile: {path: /srv/lines7, regexp: '^(host) = (?P<name>\w)$', line: '\1 = \g<name>.example', backrefs: true}
    - name: Removal
      lineinfile: {path: /srv/lines8, regexp: ^port, state: absent}
      register: removed
    - name: The count
      debug: {msg: "{{ [removed.found, removed.msg] }}"}
    - name: After a last line that has no end
      lineinfile: {path: /srv/unended, line: more}
    - name: In a new file
      lineinfile: {path: /srv/new/lines, line: only, create: true, owner: app}
    - name: In a missing file
      lineinfile: {path: /srv/missing, line: only}
      ignore_errors: true

    - name: Replace with groups
      replace: {path: /srv/replace1, regexp: '^(port) = (\d)$', replace: '\1: \2'}
    - name: Replace between two places
      replace: {path: /srv/replace2, regexp: '=', replace: ':', after: 'port = 1', before: 'port'}
    - name: Replace with nothing, before a place
      replace: {path: /srv/replace3, regexp: '^#.*\n', before: host}
    - name: Replace in Latin-1
      replace: {path: /srv/latin, regexp: 'é', replace: 'è', encoding: iso-8859-1}

    - name: A block at the end
      blockinfile: {path: /srv/block1, block: "one\ntwo\n", backup: true}
      register: inserted
    - name: The block's result
      debug: {msg: "{{ [inserted.msg, inserted.backup_file is defined] }}"}
    - name: A block after a line, set apart
      blockinfile: {path: /srv/block2, block: one, insertafter: ^port, prepend_newline: true, append_newline: true}
    - name: A block before a line, with other markers
      blockinfile: {path: /srv/block3, block: one, insertbefore: ^port, marker: "<!-- {mark} -->", marker_begin: from, marker_end: to}
    - name: A block at the start
      blockinfile: {path: /srv/block4, content: one, insertbefore: BOF, prepend_newline: true, append_newline: true}
    - name: A block after several lines
      blockinfile: {path: /srv/block5, block: one, insertafter: '(?m)^host.*\nport'}
    - name: A block before nothing
      blockinfile: {path: /srv/block6, block: one, insertbefore: ^nothing, append_newline: true}
    - name: A block after a last line that has no end
      blockinfile: {path: /srv/block-unended, block: one}
    - name: A block that is there
      blockinfile: {path: /srv/managed, block: new, insertbefore: BOF}
    - name: An empty block
      blockinfile: {path: /srv/emptied, block: ""}
    - name: A block with one marker
      blockinfile: {path: /srv/half, block: new}
    - name: A block in a new file
      blockinfile: {path: /srv/newer/block, block: one, create: true, mode: "0600"}
    - name: No block in a missing file
      blockinfile: {path: /srv/missing, state: absent}
      ignore_errors: true
