- hosts: all
  gather_facts: false
  tasks:
    - name: Indexes, with retries
      apt: {update_cache: true, update_cache_retries: 2, update_cache_retry_max_delay: 1, lock_timeout: 30}
    - name: A server that is not started
      apt: {name: etcd-server, policy_rc_d: 101}
    - name: Its unit
      command: sh -c 'systemctl is-active etcd; ls /usr/sbin/policy-rc.d; true'
      register: unit
    - name: Its state
      debug: {msg: "{{ unit.stdout_lines }}"}
    - name: A package with a dependency
      apt: {name: lab-gamma}
    - name: An older version, by force
      apt: {name: lab-alpha=1.0.0-1, force: true}
    - name: A release that is not on offer
      apt: {name: etcd-client, default_release: nowhere}
      ignore_errors: true
    - name: An installation that must remove nothing
      apt: {name: [lab-beta], fail_on_autoremove: true}
    - name: Clean
      apt: {clean: true}
    - name: List every manager's packages
      package_facts: {manager: [apt, auto], strategy: all}
    - name: A package
      debug: {msg: "{{ ansible_facts.packages['lab-alpha'] | map(attribute='version') | unique | list }}"}

    - name: Read a key
      slurp: {src: /srv/key.asc}
      register: key
    - name: A key as text, in its own ring
      apt_key: {data: "{{ key.content | b64decode }}", keyring: /etc/apt/trusted.gpg.d/own.gpg}
      register: added
    - name: Its ID
      debug: {msg: "{{ added.key_id }}"}
    - name: A key server that does not answer
      apt_key: {id: 0123456789ABCDEF, keyserver: "hkp://127.0.0.1:1"}
      ignore_errors: true
    - name: Drop a file whose comments Ansible would write anew
      file: {path: /etc/apt/sources.list.d/old.list, state: absent}
    - name: A source that is fetched
      apt_repository:
        repo: deb [trusted=yes] file:/srv/repo/. ./
        filename: again
        update_cache_retries: 2
        update_cache_retry_max_delay: 1
    - name: A source with every setting
      deb822_repository:
        name: full
        uris: http://a.test
        suites: stable
        components: main
        enabled: false
        languages: [en, de]
        targets: [Packages]
        trusted: true
        allow_insecure: true
        allow_weak: false
        allow_downgrade_to_insecure: false
        by_hash: true
        pdiffs: false
        check_date: true
        inrelease_path: Other
        mode: "0640"
    - name: No source
      deb822_repository: {name: none, state: absent}
