- hosts: all
  gather_facts: false
  tasks:
    - name: Unpack with attributes
      unarchive:
        src: /var/tmp/app.tar.gz
        dest: /srv/unpacked/all
        remote_src: true
        decrypt: false
        mode: "u=rwX,g=rX,o="
        group: app
        attributes: d
        io_buffer_size: 512
        unsafe_writes: true
        seuser: system_u
        serole: object_r
        setype: etc_t
        selevel: s0
    - name: Unpack one entry
      unarchive: {src: /var/tmp/app.tar.gz, dest: /srv/unpacked/some, remote_src: true, include: [doc/README]}
    # This has no name, since Ansible calls its second run skipped, and rollplay unchanged.
    - unarchive:
        src: /var/tmp/app.tar.gz
        dest: /srv/unpacked/newer
        remote_src: true
        keep_newer: true
        creates: /srv/unpacked/newer/doc

    - name: Pack a directory
      community.general.archive:
        path: /srv/packed
        dest: /opt/made/tree.tar.bz2
        format: bz2
        exclusion_patterns: ["*.tmp"]
        mode: "0640"
        owner: app
        group: deploy
    - name: Pack what a pattern names
      community.general.archive: {path: [/srv/packed/*, /srv/missing], exclude_path: /srv/packed/doc, dest: /opt/made/some.tar, format: tar}
      register: some
    - name: Pack one file
      community.general.archive: {path: /srv/packed/bin/app, dest: /opt/made/one.tgz, force_archive: true}
    - name: Compress one file
      community.general.archive: {path: /srv/packed/bin/app, dest: /opt/made/app.gz}
    - name: Pack and remove
      community.general.archive: {path: [/opt/gone/a, /opt/gone/b], dest: /opt/made/gone.zip, format: zip, remove: true}
    - name: List them
      shell: |
        for each in tree.tar.bz2 some.tar one.tgz; do echo $each $(tar -tvf $each | awk '/^-/ {print $NF}' | sort); done
        zcat app.gz; unzip -Z1 gone.zip | sort; ls /opt/gone; stat -c '%n %a %U:%G' *
      args: {chdir: /opt/made}
      register: listed
    - name: What they hold
      debug: {msg: "{{ listed.stdout_lines + [some.dest, some.arcroot | normpath, some.missing] }}"}
