# The least that takes the lab's etcd from 3.1 to 3.5: no backup, no gate and no way back.
- hosts: etcd
  serial: 1
  gather_facts: false
  vars: {release: 3.2.21}
  tasks: &turn
    - name: Install
      ansible.builtin.dnf: {name: "etcd-{{ release }}", use_backend: dnf4}
    - name: Rename the settings that 3.4 drops
      ansible.builtin.replace:
        path: /etc/etcd/etcd.conf
        regexp: '^(ETCD|ETCD_PEER)_CA_FILE='
        replace: '\1_CLIENT_CERT_AUTH=true\n\1_TRUSTED_CA_FILE='
      when: release == "3.4.23"
    - name: Restart
      ansible.builtin.systemd_service: {name: etcd, state: restarted}
    - name: Wait for the member
      ansible.builtin.command: lab-etcdctl endpoint health
      register: health
      until: health.rc == 0
      retries: 60
      delay: 1

- {hosts: etcd, serial: 1, gather_facts: false, vars: {release: 3.3.15}, tasks: *turn}
- {hosts: etcd, serial: 1, gather_facts: false, vars: {release: 3.4.23}, tasks: *turn}
- {hosts: etcd, serial: 1, gather_facts: false, vars: {release: 3.5.16}, tasks: *turn}
