- hosts: all
  gather_facts: false
  tasks:
    - name: What another configuration excludes
      dnf: {name: etcd, conf_file: /opt/dnf.conf}
      ignore_errors: true
    - name: Without its exclusions, from the cache
      dnf:
        name: lab-beta-1.2.0
        conf_file: /opt/dnf.conf
        disable_excludes: main
        cacheonly: true
        releasever: "9"
        allowerasing: true
        nobest: true
        disable_plugin: [none]
        enable_plugin: [neither]
        sslverify: false
    - name: Upgrades for advisories, of which there are none
      dnf: {name: "lab-*", state: latest, update_only: true, security: true, bugfix: true}
    - name: Upgrade all but one
      dnf: {name: "*", state: latest, exclude: lab-alpha, best: true}
    - name: Only download
      dnf: {name: lab-gamma, download_only: true, download_dir: /opt/fetched}
      changed_when: false
    - name: List the downloads
      find: {paths: /opt/fetched, patterns: "*.rpm"}
      register: fetched
    - name: The downloads
      debug: {msg: "{{ fetched.files | map(attribute='path') | sort }}"}

    - name: A repository with every setting
      yum_repository:
        name: full
        description: Every setting
        reposdir: /srv/repos
        owner: app
        group: deploy
        metalink: http://a.test/metalink
        repo_gpgcheck: true
        gpgcakey: http://a.test/ca
        includepkgs: [a, b*]
        cost: 500
        module_hotfixes: true
        enablegroups: false
        protect: true
        skip_if_unavailable: true
        metadata_expire: 6h
        keepcache: "1"
        countme: true
        include: http://a.test/more
        username: user
        proxy: http://proxy.test:3128
        proxy_username: between
        proxy_password: word
        sslverify: false
        sslcacert: /ca.crt
        sslclientcert: /client.crt
        sslclientkey: /client.key
        s3_enabled: false
        failovermethod: priority
        ip_resolve: "4"
        keepalive: true
        retries: 3
        timeout: 20
        throttle: 50%
        bandwidth: 1M
        async: true
        http_caching: all
        mirrorlist_expire: 3
        metadata_expire_filter: never
        ssl_check_cert_permissions: true
        ui_repoid_vars: releasever
        deltarpm_percentage: 75
        deltarpm_metadata_percentage: 100
    - name: List
      dnf: {list: "{{ item }}"}
      loop: [installed, lab-alpha, updates, repos]
      register: listed
    - name: The lists
      debug: {msg: "{{ listed.results | map(attribute='results') | list }}"}
