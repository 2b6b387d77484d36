- hosts: all
  gather_facts: false
  tasks:
    - name: A PPA
      apt_repository: {repo: "ppa:own-er/tools", codename: jammy, validate_certs: false, update_cache: false}
    - name: One goes
      apt_repository: {repo: "ppa:old", state: absent, update_cache: false}
