- name: The modules that bring files
  hosts: all
  gather_facts: false
  vars:
    ports: [2379, 2380]
  tasks:
    - name: Text over a file, with a backup
      copy: {dest: /srv/old, content: "new\n", mode: "0640", backup: true, validate: grep -q new %s}
      register: copied
    - name: Its result
      debug:
        msg: "{{ [copied.dest, copied.checksum, copied.size, copied.mode, copied.owner, copied.gid, copied.state, copied.backup_file is defined] }}"
    - name: Text that is not valid
      copy: {dest: /srv/kept, content: bad, validate: grep -q good %s}
      ignore_errors: true
    - name: Without force
      copy: {dest: /srv/kept, content: other, force: false, mode: "0600"}
    - name: Through a link
      copy: {dest: /srv/followed, src: plain.txt, follow: true}
    - name: With the wrong checksum
      copy: {dest: /srv/checked, src: plain.txt, checksum: da39a3ee5e6b4b0d3255bfef95601890afd80709}
      ignore_errors: true
    - name: Into a new directory
      copy: {dest: /srv/made/here/, src: plain.txt, owner: app, directory_mode: "0711"}
    - name: A tree
      copy: {dest: /srv/into, src: tree, mode: "0600", directory_mode: "0750", group: app}
    - name: A file of the host's, with its mode
      copy: {dest: /srv/into, src: /srv/source/sub/file, remote_src: true, mode: preserve}
    - name: What a directory of the host's holds
      copy: {dest: /srv/twin, src: /srv/source/, remote_src: true}

    - name: A template
      template: {dest: /srv/list, src: list.j2, mode: "u=rw,go="}
      register: rendered
    - name: The template's result
      debug: {msg: "{{ [rendered.dest, rendered.checksum, rendered.size, rendered.mode, rendered.owner] }}"}
    - name: A template with other white space
      template: {dest: /srv/spaced, src: list.j2, lstrip_blocks: true, trim_blocks: false, newline_sequence: "\r\n"}
    - name: A template with other delimiters, in Latin-1
      template: {dest: /srv/chart, src: chart.j2, output_encoding: iso-8859-1}

    - name: An archive
      unarchive: {src: /var/tmp/app.tar.gz, dest: /srv/unpacked/all, remote_src: true, list_files: true}
      register: unpacked
    - name: Its entries
      debug: {msg: "{{ unpacked.files }}"}
    - name: Part of an archive, with an owner
      unarchive: {src: /var/tmp/app.tar.gz, dest: /srv/unpacked/some, copy: false, exclude: [app-1.0/README], owner: app}
    - name: An archive without its top directory
      unarchive:
        src: /var/tmp/app.tar.gz
        dest: /srv/unpacked/stripped
        remote_src: true
        extra_opts: [--strip-components=1]
    - name: An archive into a missing directory
      unarchive: {src: /var/tmp/app.tar.gz, dest: /srv/missing, remote_src: true}
      ignore_errors: true
