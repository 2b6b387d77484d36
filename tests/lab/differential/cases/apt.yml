- hosts: all
  gather_facts: false
  tasks:
    - name: Only fetch the indexes
      apt: {update_cache: true}
    - name: Indexes that are fresh enough
      apt: {cache_valid_time: 3600}
    - name: Upgrade only what is there
      apt: {name: lab-beta, state: latest, only_upgrade: true}
    - name: A version, with its dependency
      apt: {pkg: lab-gamma=1.2.0-1, allow_downgrade: true, install_recommends: false, force_apt_get: true}
    - name: A file
      apt: {deb: /srv/repo/lab-beta_1.0.0.deb, dpkg_options: force-confnew}
    - name: Hold
      dpkg_selections: {name: lab-gamma, selection: hold}
    - name: Upgrade all but that
      apt: {upgrade: dist}
    - name: List packages
      package_facts:
    - name: Packages
      debug:
        msg: "{{ ['lab-alpha', 'lab-beta', 'lab-gamma', 'bash'] | map('extract', ansible_facts.packages) | map('first') | map('combine', {'origin': ''}) | list }}"
    - name: A held package
      apt: {name: lab-gamma, state: absent}
      ignore_errors: true
    - name: With leave to change it
      apt: {name: lab-gamma, state: absent, purge: true, allow_change_held_packages: true}
    - name: Remove what is unused
      apt: {autoremove: true, purge: true}
    - name: An unknown package
      package: {name: lab-none}
      ignore_errors: true
    - name: Remove by pattern
      apt: name=lab-b* state=absent purge=yes
    - name: Clean
      apt: {autoclean: true}

    - name: A key
      apt_key: {file: /srv/key.asc}
    - name: A key that is there
      apt_key: {id: E6D8B71838BBD415AA6D3586730A658B935E21BE, url: "file:///srv/none"}
    - name: Remove the key
      apt_key: {id: 730A658B935E21BE, state: absent}
    - name: A source
      apt_repository: {repo: "deb [arch=amd64]  http://u:p@new.test:81/a-b/ stable main", update_cache: false, mode: "0640"}
    - name: Enable a source
      apt_repository: {repo: deb http://old.test/debian stable main, filename: unused, update_cache: false}
    - name: Remove the first source
      apt_repository: {repo: "deb [arch=amd64] http://u:p@new.test:81/a-b/ stable main", state: absent, update_cache: false}
      register: removed
    - name: Remove the second
      apt_repository: {repo: deb http://old.test/debian stable main, state: absent, update_cache: false}
    - name: A source with a key
      deb822_repository:
        name: My Source_1.x
        types: [deb, deb-src]
        uris: [http://a.test, http://b.test]
        suites: stable
        components: main,contrib
        architectures: amd64
        signed_by: file:///srv/key.asc
        enabled: false
        check_valid_until: false
        date_max_future: 3
      register: written
    - name: Sources
      debug: {msg: "{{ [removed.sources_removed, written.dest, written.key_filename] }}"}
