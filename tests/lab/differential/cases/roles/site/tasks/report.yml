- name: Report the site
  debug: msg="{{ role_name }} {{ site_file }} {{ site_port }} {{ site_owner }}"
