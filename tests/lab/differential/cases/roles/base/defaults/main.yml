base_root: /srv/sites
