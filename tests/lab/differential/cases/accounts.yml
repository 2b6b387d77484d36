- hosts: all
  gather_facts: false
  tasks:
    - name: A group with another's ID
      group: {name: twin, gid: 7000, non_unique: true}
    - name: Another ID for a group
      group: {name: old, gid: 7500}
    - name: A system group
      group: {name: daemons, system: true}
    - name: Remove a primary group
      group: {name: held, state: absent}
      ignore_errors: true
    - name: Remove one by force
      group: {name: primary, state: absent, force: true}

    - name: A user with a home and a key
      user:
        name: one
        uid_min: 6000
        uid_max: 6009
        home: /srv/one
        skeleton: /srv/skeleton
        umask: "0027"
        generate_ssh_key: true
        ssh_key_type: ecdsa
        ssh_key_bits: 384
        ssh_key_passphrase: two words
        ssh_key_file: /var/tmp/keys/one
      register: one
    - name: Its key
      debug: {msg: "{{ [one.ssh_key_file, one.ssh_fingerprint.split()[0]] }}"}
    - name: Days of grace, which Ansible sets again in each run
      user: {name: one, password_expire_account_disable: 7}
      changed_when: false
    - name: A user with another's ID
      user: {name: two, uid: 6000, non_unique: true, create_home: false}
    - name: A login for SELinux, which is off
      user: {name: three, seuser: user_u, create_home: false}
      ignore_errors: true
    - name: Move a home, and keep the password
      user: {name: mover, home: /srv/after, move_home: true, password: $6$salt$new, update_password: on_create}
    - name: Remove a user by force
      user: {name: leaver, state: absent, force: true}
    - name: One source, split elsewhere
      getent: {database: passwd, key: mover, service: files, split: /}
    - name: The entry
      debug: {msg: "{{ ansible_facts.getent_passwd }}"}

    - name: A key through a link
      ansible.posix.authorized_key: {user: app, path: /srv/keys/link, manage_dir: false, follow: true, key: ssh-ed25519 AAAAtwo}
    - name: A variable before another
      cron: {name: HOME, env: true, job: /srv, insertbefore: SHELL, backup: true}
      register: saved
    - name: Its backup
      debug: {msg: "{{ [saved.envs, saved.backup_file is defined] }}"}
