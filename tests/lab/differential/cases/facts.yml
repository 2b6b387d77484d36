- hosts: all
  gather_facts: true
  tasks:
    - name: The system
      debug:
        msg:
          distribution: "{{ [ansible_os_family, ansible_distribution, ansible_distribution_version, ansible_distribution_major_version, ansible_distribution_minor_version, ansible_distribution_release] }}"
          lsb: "{{ ansible_lsb }}"
          managers: "{{ [ansible_pkg_mgr, ansible_service_mgr, ansible_python_version] }}"
          kernel: "{{ [ansible_system, ansible_kernel, ansible_kernel_version, ansible_architecture, ansible_machine, ansible_userspace_bits] }}"
          machine: "{{ [ansible_virtualization_role, ansible_product_name, ansible_system_vendor, ansible_memtotal_mb, ansible_swaptotal_mb] }}"
          processors: "{{ [ansible_processor_vcpus, ansible_processor_count, ansible_processor_cores, ansible_processor_threads_per_core] }}"
          security: "{{ [ansible_selinux, ansible_apparmor, ansible_fips] }}"
          user: "{{ [ansible_user_id, ansible_user_uid, ansible_user_gid, ansible_user_dir, ansible_user_shell, ansible_user_gecos, ansible_env.HOME] }}"
          time: "{{ [ansible_date_time.tz, ansible_date_time.tz_offset, ansible_date_time.iso8601_micro | length] }}"
    - name: The rest
      debug:
        msg:
          python: "{{ [ansible_python.version, ansible_python.version_info, ansible_python.type, ansible_python.has_sslcontext, ansible_systemd, ansible_system_capabilities_enforced, ansible_lvm] }}"
          file: "{{ [ansible_distribution_file_path, ansible_distribution_file_variety, ansible_distribution_file_parsed] }}"
          kernel: "{{ [ansible_is_chroot, ansible_userspace_architecture | default(''), ansible_cmdline, ansible_proc_cmdline] }}"
          hardware: "{{ [ansible_processor, ansible_memory_mb.real.total, ansible_loadavg | sort, ansible_devices | sort, ansible_device_links] }}"
          firmware: "{{ [ansible_bios_version, ansible_board_name, ansible_chassis_vendor, ansible_form_factor, ansible_virtualization_tech_guest | sort] }}"
          names: "{{ [ansible_iscsi_iqn, ansible_hostnqn, ansible_fibre_channel_wwn, ansible_ssh_host_key_ed25519_public_keytype] }}"
          user: "{{ [ansible_real_user_id, ansible_effective_group_id, ansible_date_time.tz_dst] }}"
          mounts: "{{ ansible_mounts | selectattr('mount', 'ne', '/') | map(attribute='inode_total') | list }}"
          network: "{{ [ansible_locally_reachable_ips.ipv4, ansible_eth0.speed, ansible_eth0.promisc] }}"
    - name: The network
      debug:
        msg:
          names: "{{ [ansible_hostname, ansible_nodename, ansible_fqdn, ansible_domain, ansible_dns] }}"
          addresses: "{{ [ansible_all_ipv4_addresses, ansible_interfaces | sort, ansible_default_ipv6] }}"
          default: "{{ ansible_default_ipv4 | combine({'macaddress': ''}) }}"
          by_name: "{{ [ansible_eth0.ipv4, ansible_eth0.active, ansible_eth0.type, ansible_lo.ipv4, ansible_lo.mtu] }}"
          computed: "{{ ansible_facts[ansible_default_ipv4.interface].ipv4.address }}"
    - name: Group by family
      group_by: {key: "os {{ ansible_os_family }}", parents: [sorted]}
      register: grouped
    - name: Group again
      group_by: key=os-Debian parents=sorted

- hosts: sorted:!os-RedHat
  gather_facts: false
  tasks:
    - name: Groups
      debug: {msg: "{{ [group_names, grouped.add_group, grouped.parent_groups] }}"}
    - name: Rename
      hostname: {name: "{{ item }}", use: systemd}
      loop: [other.lab.test, host1]

- hosts: os-RedHat
  gather_facts: false
  tasks:
    - name: Never
      debug: {msg: no host is here}
