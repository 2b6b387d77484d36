- hosts: all
  gather_facts: false
  tasks:
    - name: Stop
      service: {name: firewalld, state: stopped}
    - name: A port while it is stopped
      ansible.posix.firewalld: {port: 2380/tcp, permanent: true, offline: true, state: enabled}
    - name: A service goes while it is stopped
      ansible.posix.firewalld: {service: dhcpv6-client, zone: public, permanent: true, offline: true, state: disabled}
    - name: A zone while it is stopped
      ansible.posix.firewalld: {zone: peers, permanent: true, offline: true, state: present}
    - name: No rules are in force
      ansible.posix.firewalld: {port: 1/tcp, state: enabled}
      ignore_errors: true
    - name: Start
      service: {name: firewalld, state: started}
    - name: A port now and at boot
      ansible.posix.firewalld: {port: 2379/tcp, permanent: true, immediate: true, state: enabled}
    - name: A range for an hour
      ansible.posix.firewalld: {port: 8000-8010/udp, timeout: 3600, state: enabled}
    - name: A port goes for now
      ansible.posix.firewalld: {port: 2380/tcp, state: disabled}
    - name: A service at boot
      ansible.posix.firewalld: {service: https, zone: peers, permanent: true, state: enabled}
    - name: A source
      ansible.posix.firewalld: {source: 198.51.100.0/24, zone: peers, permanent: true, immediate: true, state: enabled}
    - name: An interface moves
      ansible.posix.firewalld: {interface: spare0, zone: "{{ item }}", permanent: true, immediate: true, state: enabled}
      loop: [work, peers]
    - name: A protocol
      ansible.posix.firewalld: {protocol: ospf, permanent: true, immediate: true, state: enabled}
    - name: A rich rule
      ansible.posix.firewalld:
        rich_rule: rule family=ipv4 source address=203.0.113.0/24 service name=ftp drop
        permanent: true
        immediate: true
        state: enabled
    - name: No pings
      ansible.posix.firewalld: {icmp_block: echo-request, zone: peers, permanent: true, immediate: true, state: enabled}
    - name: Only pings
      ansible.posix.firewalld: {icmp_block_inversion: true, zone: peers, permanent: true, immediate: true, state: enabled}
    - name: A forwarded port
      ansible.posix.firewalld:
        port_forward: [{port: 443, proto: tcp, toport: 8443, toaddr: 198.51.100.1}]
        permanent: true
        immediate: true
        state: enabled
    - name: Masquerade
      ansible.posix.firewalld: {masquerade: true, zone: peers, permanent: true, immediate: true, state: enabled}
    - name: No masquerade
      ansible.posix.firewalld: {masquerade: false, zone: external, permanent: true, state: enabled}
    - name: No forwarding
      ansible.posix.firewalld: {forward: true, zone: work, permanent: true, immediate: true, state: disabled}
    - name: Targets
      ansible.posix.firewalld: {target: "{{ item }}", zone: peers, permanent: true, state: enabled}
      loop: ["%%REJECT%%", DROP]
    - name: A zone comes and goes
      ansible.posix.firewalld: {zone: passing, permanent: true, state: "{{ item }}"}
      loop: [present, absent]
    - name: An unknown service
      ansible.posix.firewalld: {service: no-such-service, state: enabled}
      ignore_errors: true
    - name: An unknown zone
      ansible.posix.firewalld: {port: 80/tcp, zone: nowhere, state: enabled}
      ignore_errors: true
