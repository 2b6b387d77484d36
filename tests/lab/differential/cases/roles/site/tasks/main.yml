- name: Write the site
  template: src=site.conf.j2 dest={{ site_file }} mode=0644
  notify: Sites changed
- import_tasks: report.yml
