- hosts: all
  gather_facts: false
  tasks:
    - name: Load
      community.general.modprobe: {name: lab-one, params: a=1 b=2}
    - name: Load at boot too
      community.general.modprobe: {name: two, params: size=2, persistent: present}
    - name: Without parameters
      community.general.modprobe: {name: three, persistent: present}
    - name: Built in
      community.general.modprobe: {name: inbuilt}
    - name: Unload for good
      community.general.modprobe: {name: old, state: absent, persistent: absent}
    - name: Never loaded
      community.general.modprobe: {name: stranger, state: absent}
    - name: Missing
      community.general.modprobe: {name: missing}
      ignore_errors: true

    - name: Turn off
      ansible.posix.selinux: {state: disabled, update_kernel_param: true}
      register: turned_off
    - name: A second file, afresh
      copy: {dest: /srv/second, src: /etc/selinux/config, remote_src: true, mode: "0644"}
    - name: Turn on at the next boot
      ansible.posix.selinux: {state: permissive, policy: mls, configfile: /srv/second}
      register: turned_on
    - name: Only that takes a reboot
      assert: {that: turned_on.reboot_required and not turned_off.reboot_required}
    - name: A policy that is not installed
      ansible.posix.selinux: {state: enforcing, policy: strict}
      ignore_errors: true
