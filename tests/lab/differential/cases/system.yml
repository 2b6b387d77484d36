- hosts: all
  gather_facts: false
  tasks:
    - name: Replace a parameter
      ansible.posix.sysctl: {name: net.ipv4.tcp_fin_timeout, value: 40, sysctl_file: /srv/sysctl.conf}
    - name: A boolean, set without a reload
      ansible.posix.sysctl: {key: net.ipv4.ip_forward, val: true, sysctl_file: /srv/new.conf, sysctl_set: true, reload: false}
    - name: Several numbers
      ansible.posix.sysctl: {name: net.ipv4.ip_local_port_range, value: 20000 60000, sysctl_file: /srv/sysctl.conf}
    - name: An unknown parameter
      ansible.posix.sysctl: {name: net.ipv4.none, value: "1", sysctl_file: /srv/new.conf, reload: false, ignoreerrors: true}
    - name: Remove a parameter
      ansible.posix.sysctl: {name: net.ipv4.tcp_retries2, state: absent, sysctl_file: /srv/sysctl.conf}

    - name: Mount
      ansible.posix.mount: {path: /srv/a b, src: one, fstype: tmpfs, opts: size=1m, state: mounted, fstab: /srv/fstab}
    - name: Other options
      ansible.posix.mount: {path: /srv/a b, src: one, fstype: tmpfs, opts: size=2m, boot: false, passno: 2, state: mounted, fstab: /srv/fstab}
    - name: Bind
      ansible.posix.mount: {name: /srv/view, src: /srv/bound, fstype: none, opts: bind, state: mounted, fstab: /srv/fstab}
    - name: Only a line
      ansible.posix.mount: {path: /srv/later, src: LABEL=x, fstype: xfs, state: present, fstab: /srv/fstab}
    - name: One swap file of two
      ansible.posix.mount: {path: none, src: /one, fstype: swap, state: absent, fstab: /srv/fstab}
    - name: Without a line
      ansible.posix.mount: {path: /srv/brief, src: two, fstype: tmpfs, state: ephemeral}
    - name: Unmount
      ansible.posix.mount: {path: /srv/brief, state: unmounted}
    - name: Take a mount away
      ansible.posix.mount: {path: /srv/view, state: absent, fstab: /srv/fstab}

    - name: A new alternative
      community.general.alternatives:
        name: tool
        path: /srv/tool-a
        link: /srv/tool
        subcommands: [{name: page, link: /srv/page, path: /srv/page-a}]
    - name: Register a better one
      community.general.alternatives: {name: tool, path: /srv/tool-b, priority: 60, state: present}
    - name: Select the first again
      community.general.alternatives: {name: tool, path: /srv/tool-a}
    - name: Let priorities choose
      community.general.alternatives: {name: tool, path: /srv/tool-a, state: auto}
    - name: Remove the better one
      community.general.alternatives: {name: tool, path: /srv/tool-b, state: absent}

    - name: A chain
      iptables: {chain: OWN, chain_management: true}
    - name: A rule with many parts
      iptables:
        chain: OWN
        protocol: tcp
        source: "!192.0.2.0/24"
        destination_ports: ["80", "8000:8010"]
        ctstate: NEW,ESTABLISHED
        syn: match
        src_range: 198.51.100.1-198.51.100.9
        in_interface: eth0
        jump: ACCEPT
        comment: two words
    - name: Insert a rejection
      iptables: {chain: OWN, action: insert, rule_num: 1, protocol: tcp, match: tcp, destination_port: 25, reject_with: tcp-reset}
    - name: Another table
      iptables: {table: nat, chain: PREROUTING, protocol: udp, destination_port: 53, jump: DNAT, to_destination: "192.0.2.9:5353"}
    - name: A policy
      iptables: {chain: FORWARD, policy: DROP}
    - name: Remove a rule
      iptables: {chain: OWN, protocol: tcp, match: tcp, destination_port: 25, reject_with: tcp-reset, state: absent}

    - name: Start and enable
      systemd: {name: app, state: started, enabled: true, daemon_reload: true}
    - name: Only reload systemd
      systemd_service: {daemon_reload: true}
    - name: Reload
      service: name=app state=reloaded
    - name: Only look
      systemd: {name: app.service}
      register: unit
    - name: Mask
      systemd: {name: cron, masked: true}
    - name: A unit that does not exist
      service: {name: none, state: started}
      ignore_errors: true
    - name: List services
      service_facts:
    - name: Services
      debug:
        msg:
          - "{{ unit.status.ActiveState }}"
          - "{{ ['app', 'cron', 'auditd', 'sshd', 'getty@', 'podman', 'dbus'] | map('regex_replace', '$', '.service') | map('extract', ansible_facts.services) | list }}"

    - name: A group from a range
      group: {name: team, gid_min: 5000, gid_max: 5009}
      register: team
    - name: A user with ageing
      user:
        name: worker
        group: team
        groups: adm,sudo
        uid_min: 6000
        shell: /bin/bash
        password: $6$salt$hash
        password_expire_min: 1
        password_expire_max: 90
        password_expire_warn: 14
        generate_ssh_key: true
        ssh_key_type: ed25519
        ssh_key_comment: mine
      register: worker
    - name: Lock the user and add a group
      user: {name: worker, groups: [staff], append: true, password_lock: true, expires: 4000000000}
    - name: A system user without a home
      user: {name: daemon2, system: true, create_home: false, home: /srv/none, comment: A daemon}
    - name: Remove a user
      user: {name: guarded, state: absent, remove: true}
    - name: Read a user
      getent: {database: passwd, key: worker}
    - name: Read a missing group
      getent: {database: group, key: none, fail_key: false}
    - name: Accounts
      debug:
        msg:
          - "{{ [team.gid, team.state, worker.uid, worker.group, worker.home, worker.state, worker.ssh_key_file] }}"
          - "{{ worker.ssh_public_key.split()[2] }}"
          - "{{ [ansible_facts.getent_passwd, ansible_facts.getent_group] }}"
