- hosts: all
  gather_facts: false
  tasks:
    - name: A version
      pip: {name: lab-one, version: "1.0", break_system_packages: true}
    - name: A file of requirements
      pip: {requirements: requirements.txt, chdir: /opt, extra_args: --break-system-packages --no-compile}
    - name: The newest within bounds
      pip: {name: "lab_one>1,<3", state: latest, executable: pip3, break_system_packages: true}
    - name: Remove one that is there and one that is not
      pip: {name: [lab-two, lab-three], state: absent, break_system_packages: true}
