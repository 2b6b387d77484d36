- hosts: all
  gather_facts: false
  tasks:
    - name: A line, with a backup
      ansible.posix.mount: {path: /srv/later, src: LABEL=x, fstype: xfs, dump: "1", state: present, fstab: /srv/fstab, backup: true}
    - name: A time zone
      community.general.timezone: {name: Asia/Tokyo, hwclock: UTC}
    - name: Start without waiting, after systemd has run itself anew
      systemd: {name: one, state: started, no_block: true, daemon_reexec: true, scope: system}
    - name: Take another unit's alias
      systemd: {name: two, enabled: true}
      ignore_errors: true
    - name: Take it by force
      systemd: {name: two, enabled: true, force: true}

    - name: Reboot with a warning
      reboot:
        msg: Back soon
        search_paths: [/srv/sbin]
        pre_reboot_delay: 61
        post_reboot_delay: 1
        boot_time_command: cat /run/boot-id
        test_command: touch /srv/tested
        reboot_timeout: 60
        connect_timeout: 30
    - name: Reboot by a command
      reboot: {reboot_command: /srv/sbin/shutdown by hand, boot_time_command: cat /run/boot-id}
      register: again
    - name: Wait for the host
      wait_for_connection: {timeout: 60, delay: 1, sleep: 2}
    - name: Wait for a port
      wait_for: {port: 22, delay: 1, sleep: 2, connect_timeout: 3}
    - name: What the reboot gave
      debug: {msg: "{{ again.rebooted }}"}
