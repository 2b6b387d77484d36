- hosts: all
  gather_facts: false
  tasks:
    - name: Chains in both versions
      iptables: {chain: "{{ item }}", chain_management: true, ip_version: both, wait: 5}
      loop: [OWN, NEXT]
    - name: A rule for flags and ranges
      iptables:
        chain: OWN
        protocol: tcp
        destination: 198.51.100.0/24
        dst_range: 198.51.100.1-198.51.100.9
        source_port: "1000:2000"
        out_interface: eth0
        tcp_flags: {flags: [SYN, ACK], flags_set: [SYN]}
        goto: NEXT
    - name: A rule for owners
      iptables: {chain: OWN, uid_owner: app, gid_owner: "!deploy", jump: RETURN}
    - name: A limited log
      iptables: {chain: NEXT, protocol: icmp, icmp_type: echo-request, limit: 5/minute, limit_burst: "2", log_prefix: "ping ", log_level: info}
    - name: Another sender
      iptables: {table: nat, chain: POSTROUTING, source: 198.51.100.0/24, jump: SNAT, to_source: 192.0.2.11}
    - name: Other ports
      iptables: {table: nat, chain: PREROUTING, protocol: tcp, destination_port: 80, jump: REDIRECT, to_ports: "8080"}
    - name: A copy
      iptables: {table: mangle, chain: PREROUTING, source: 198.51.100.1, jump: TEE, gateway: 192.0.2.12}
    - name: A mark
      iptables: {table: mangle, chain: FORWARD, protocol: tcp, jump: DSCP, set_dscp_mark: "8"}
    - name: A class
      iptables: {table: mangle, chain: FORWARD, protocol: udp, jump: DSCP, set_dscp_mark_class: CS2}
    - name: A rule for IPv6
      iptables: {chain: OWN, ip_version: ipv6, protocol: ipv6-icmp, icmp_type: echo-request, jump: DROP}
    - name: A rule to lose
      iptables: {chain: FORWARD, jump: DROP}
    - name: Flush
      iptables: {chain: FORWARD, flush: true}
    - name: A set
      iptables: {chain: OWN, match_set: peers, match_set_flags: src, jump: ACCEPT}
