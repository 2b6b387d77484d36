- hosts: all
  gather_facts: false
  tasks:
    - name: A version
      dnf: {name: lab-beta-1.2.0, install_weak_deps: false, disable_gpg_check: true}
    - name: An older one, without leave
      yum: {name: lab-beta-1.0.0}
    - name: Upgrade only what is there
      dnf: {name: [lab-beta, lab-alpha], state: latest, update_only: true}
    - name: Pass over what is not on offer
      dnf: {name: "lab-gamma,lab-none", skip_broken: true, disablerepo: "*", enablerepo: lab}
    - name: List packages
      package_facts: {manager: rpm}
    - name: Packages
      debug:
        msg: "{{ ['lab-alpha', 'lab-beta', 'lab-gamma'] | map('extract', ansible_facts.packages) | map('first') | map('combine', {'epoch': 0}) | list }}"
    - name: Remove, with what was pulled in
      dnf: {name: [lab-beta, lab-gamma], state: absent, autoremove: true}

    - name: A key
      rpm_key: {key: /srv/key.asc, fingerprint: E6D8B71838BBD415AA6D3586730A658B935E21BE, validate_certs: false}
    - name: Remove it by its ID
      rpm_key: {key: 730A658B935E21BE, state: absent}
    - name: A repository
      yum_repository:
        name: one
        description: The first
        file: both
        reposdir: /srv
        baseurl: [http://a.test, http://b.test]
        gpgkey: file:///srv/key.asc
        exclude: [a*, b]
        enabled: false
        gpgcheck: true
        priority: 3
        password: word
        mode: "0600"
    - name: Another in that file
      yum_repository: {name: two, description: The second, file: both, reposdir: /srv, mirrorlist: "http://c.test/$basearch"}
    - name: Remove the only one of a file
      yum_repository: {name: none, reposdir: /srv, state: absent}
