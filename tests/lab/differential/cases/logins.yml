- name: Users' scheduled jobs and keys
  hosts: all
  gather_facts: false
  tasks:
    - name: A new job
      cron: {name: backup, user: app, minute: "*/5", hour: 3, weekday: MON, job: "backup >/dev/null 2>&1"}
    - name: Another time for a job, which is disabled
      cron: {name: moved, user: app, special_time: reboot, job: moved, disabled: true}
    - name: No job
      cron: {name: old, user: app, state: absent}
    - name: A variable at the top
      cron: {name: MAILTO, user: app, env: true, job: ""}
    - name: A variable after another
      cron: {name: HOME, user: app, env: true, value: /srv, insertafter: PATH}
      register: listed
    - name: The crontab's entries
      debug: {msg: "{{ [listed.jobs, listed.envs] }}"}
    - name: A first job
      cron: {name: first, dom: 1, month: 6, job: "true"}
    - name: A job in a file
      cron: {name: rotate, cron_file: rotate, user: app, special_time: daily, job: rotate}
    - name: The last job of a file
      cron: {name: last, cron_file: emptied, state: absent}
    - name: A job in a file, for nobody
      cron: {name: rotate, cron_file: nobody, job: rotate}
      ignore_errors: true

    - name: A first key
      ansible.posix.authorized_key: {user: guarded, key: "ssh-ed25519 AAAAnew a comment\n"}
      register: first
    - name: Where it went
      debug: {msg: "{{ first.keyfile }}"}
    - name: Other options and another comment
      ansible.posix.authorized_key:
        user: app
        path: /srv/options
        manage_dir: false
        key: ssh-ed25519 AAAAone
        key_options: 'from="192.0.2.1,192.0.2.2",no-pty'
        comment: renamed
    - name: The same options in another order
      ansible.posix.authorized_key: {user: app, path: /srv/options, manage_dir: false, key: 'command="echo a, b",no-pty ssh-rsa AAAAtwo second'}
    - name: Only these keys
      ansible.posix.authorized_key:
        user: app
        path: /srv/exclusive
        manage_dir: false
        exclusive: true
        key: "ssh-ed25519 AAAAnew\n# Not a key\nssh-ed25519 AAAAone first key"
    - name: No key
      ansible.posix.authorized_key: {user: app, path: /srv/removed, manage_dir: false, key: ssh-rsa AAAAtwo, state: absent}
    - name: A key from a file, in a directory of its own
      ansible.posix.authorized_key: {user: app, path: /srv/keys/app, key: "file:///srv/key.pub"}
    - name: Text that is no key
      ansible.posix.authorized_key: {user: app, key: nonsense}
      ignore_errors: true
