# What the site is called.
site_name: default
site_port: 80
site_owner: nobody
site_file: "{{ base_root }}/{{ site_name }}.conf"
