- hosts: all
  gather_facts: false
  tasks:
    - name: A new environment, with a umask
      pip: {name: lab-one, virtualenv: /opt/envs/plain, virtualenv_command: python3 -m venv, umask: "0027"}
    - name: A maker that takes the options of virtualenv
      copy:
        dest: /usr/local/bin/virtualenv
        mode: "0755"
        content: |
          #!/bin/sh
          [ "$1" != --help ] || exit 0
          for word; do case $word in --system-site-packages) site=$word ;; *python3*) echo "${word##*/}" >/srv/python ;; esac; done
          exec python3 -m venv $site "$word"
    - name: One that sees the host's packages
      pip: {name: lab-two, virtualenv: /opt/envs/open, virtualenv_python: /usr/bin/python3, virtualenv_site_packages: true}
    - name: Sources
      copy:
        dest: /opt/sources/setup.py
        content: "import setuptools; setuptools.setup(name='lab_edit', version='1', py_modules=[])"
    - name: A link to them
      pip: {name: /opt/sources, editable: true, virtualenv: /opt/envs/open, extra_args: --no-build-isolation}
