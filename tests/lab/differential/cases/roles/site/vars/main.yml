site_scheme: http
