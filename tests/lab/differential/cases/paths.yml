- name: The modules that manage and read paths
  hosts: all
  gather_facts: false
  tasks:
    - name: Nested directories
      file: {path: /srv/new/er, state: directory, mode: "2750", owner: app, group: deploy}
      register: made
    - name: Its result
      debug: {msg: "{{ [made.path, made.state, made.mode, made.owner, made.group, made.uid, made.gid] }}"}
    - name: Recursion with a symbolic mode
      file: {path: /srv/tree, recurse: true, mode: "u=rwX,g=rX,o=", owner: app}
    - name: Touch
      file: {path: /srv/touched, state: touch, mode: 0600}
      register: touched
    - name: The result of a touch
      debug: {msg: "{{ [touched.dest, touched.state, touched.size] }}"}
    - name: Touch that keeps the times
      file: {path: /srv/one, state: touch, modification_time: preserve, access_time: preserve}
    - name: Times in another format
      file: {path: /srv/two, modification_time: "2020-02-03 04:05", modification_time_format: "%Y-%m-%d %H:%M"}
    - name: Attributes through a link, with a label that a host without SELinux ignores
      file: {path: /srv/to-one, mode: g+w, setype: etc_t, seuser: system_u}
    - name: A link that points elsewhere
      file: {dest: /srv/moved, src: one, state: link, owner: deploy, follow: false}
      register: moved
    - name: The result of a link
      debug: {msg: "{{ [moved.dest, moved.src, moved.state] }}"}
    - name: A link over a file
      file: {path: /srv/full/kept, src: /srv/one, state: link}
      ignore_errors: true
    - name: A forced link over a file, to nothing
      file: {path: /srv/taken, src: /srv/missing, state: link, force: true, follow: false}
    - name: A forced link over a full directory
      file: {path: /srv/full, src: /srv/one, state: link, force: true}
      ignore_errors: true
    - name: A hard link
      file: {path: /srv/hard, src: /srv/two, state: hard}
    - name: Attributes of a missing file
      file: {path: /srv/missing, mode: "0644"}
      ignore_errors: true
    - name: Removal
      file: {path: "/srv/{{ item }}", state: absent}
      loop: [gone, dangling]

    - name: The status of a file
      stat: {path: /srv/hard, checksum_algorithm: sha256, get_mime: true}
      register: hard
    - name: Its fields
      debug:
        msg:
          kind: "{{ [hard.stat.exists, hard.stat.isreg, hard.stat.isdir, hard.stat.islnk, hard.stat.nlink] }}"
          access: "{{ [hard.stat.mode, hard.stat.pw_name, hard.stat.gr_name, hard.stat.wusr, hard.stat.executable] }}"
          content: "{{ [hard.stat.size, hard.stat.checksum, hard.stat.mimetype, hard.stat.charset, hard.stat.mtime | int] }}"
    - name: The status of a link
      stat: {path: /srv/moved}
      register: link
    - name: Its target
      debug: {msg: "{{ [link.stat.islnk, link.stat.lnk_target, link.stat.lnk_source, link.stat.checksum is defined] }}"}

    - name: Find by name
      find: {paths: /srv/found, patterns: "*.conf,*.log", excludes: "b*", recurse: true, depth: 2}
      register: named
    - name: Find by expression, hidden ones too
      find: {paths: /srv/found, patterns: '.*\.conf$', use_regex: true, hidden: true, file_type: any, recurse: true}
      register: matched
    - name: Find by content
      find: {paths: /srv/found, contains: 'beta', recurse: true, get_checksum: true, checksum_algorithm: md5}
      register: holding
    - name: Find by age, size and mode
      find: {paths: [/srv/found, /srv/missing], age: 1w, size: -1k, mode: "0600"}
      register: old
    - name: What was found
      debug:
        msg:
          named: "{{ named.files | map(attribute='path') | sort }}"
          matched: "{{ matched.files | map(attribute='path') | sort }}"
          holding: "{{ holding.files | map(attribute='checksum') | list }}"
          old: "{{ [old.matched, old.examined, old.files[0].rusr, old.files[0].roth, old.files[0].nlink, old.skipped_paths | list] }}"

    - name: A temporary directory
      tempfile: {state: directory, path: /var/tmp, prefix: build-, suffix: .d}
      register: scratch
    - name: Slurp
      slurp: {src: /srv/to-one}
      register: slurped
    - name: Their results
      debug:
        msg: "{{ [scratch.path is match('/var/tmp/build-.+[.]d$'), scratch.state, scratch.mode, slurped.content, slurped.source] }}"

    - name: Fetch into the host's folder
      fetch: {src: /srv/one, dest: out}
      register: fetched
    - name: Its checksum
      debug: {msg: "{{ fetched.checksum }}"}
    - name: Fetch flat
      fetch: {src: /srv/two, dest: out/flat/, flat: true, validate_checksum: true}
    - name: Fetch what may be missing
      fetch: {src: /srv/missing, dest: out, fail_on_missing: false}
