- name: The modules that speak HTTP
  hosts: all
  gather_facts: false
  vars:
    site: http://127.0.0.1:8080
  tasks:
    - name: JSON
      uri: {url: "{{ site }}/json"}
      register: page
    - name: Its result
      debug:
        msg: "{{ [page.status, page.json, page.content is defined, page.content_type, page.cookies, page.cookies_string, page.redirected, page.url, page.msg] }}"
    - name: Bodies
      uri:
        url: "{{ site }}/echo"
        method: POST
        body: {name: a b&c, sizes: [1, 2]}
        body_format: "{{ item }}"
        headers: {X-Token: t}
        return_content: true
      loop: [json, form-urlencoded]
      register: posted
    - name: A body from a file
      uri: {url: "{{ site }}/echo", method: PUT, src: /var/www/upload, remote_src: true, return_content: true}
      register: uploaded
    - name: A redirection
      uri: {url: "{{ site }}/moved", return_content: true}
      register: moved
    - name: A redirection that is not safe
      uri: {url: "{{ site }}/moved", method: POST, status_code: [200, 302]}
      register: unmoved
    - name: A redirection that keeps the body
      uri: {url: "{{ site }}/kept", method: POST, body: text, follow_redirects: all, return_content: true}
      register: kept
    - name: Through a proxy
      uri: {url: http://example.invalid/page, return_content: true}
      environment: {http_proxy: "{{ site }}"}
      register: proxied
    - name: What the server saw
      debug:
        msg:
          posted: "{{ posted.results | map(attribute='content') | list }}"
          uploaded: "{{ uploaded.content }}"
          moved: "{{ [moved.content, moved.redirected, moved.url] }}"
          unmoved: "{{ [unmoved.status, unmoved.location, unmoved.redirected] }}"
          kept: "{{ kept.content }}"
          proxied: "{{ proxied.content }}"
    - name: A password, when it is asked for
      uri: {url: "{{ site }}/private", user: user, password: s3cr3t}
    - name: A password from .netrc
      uri: {url: http://localhost:8080/private}
    - name: A missing page
      uri: {url: "{{ site }}/missing"}
      register: missing
      ignore_errors: true
    - name: A closed port
      uri: {url: http://127.0.0.1:1/}
      register: closed
      ignore_errors: true
    - name: What the failures gave
      debug: {msg: "{{ [missing.status, missing.json, closed.status] }}"}
    - name: A page into a file
      uri: {url: "{{ site }}/packed", dest: /srv/downloads, mode: "0600"}
      changed_when: false

    - name: A download
      get_url: {url: "{{ site }}/payload", dest: /srv/downloads/plain, mode: "0750", owner: app}
      register: got
    - name: The download's result
      debug: {msg: "{{ [got.dest, got.status_code, got.size, got.mode, got.owner, got.url] }}"}
    - name: A forced download
      get_url: {url: "{{ site }}/payload", dest: /srv/downloads/forced, force: true}
      register: forced
    - name: Its checksum
      debug: {msg: "{{ [forced.checksum_src, forced.md5sum] }}"}
    - name: A download over a file with another checksum
      get_url: {url: "{{ site }}/payload", dest: /srv/downloads/stale, checksum: "sha256:{{ site }}/SUMS", backup: true}
    - name: A download with the wrong checksum
      get_url: {url: "{{ site }}/payload", dest: /srv/downloads/wrong, checksum: "md5:d41d8cd98f00b204e9800998ecf8427e"}
      ignore_errors: true
    - name: A download that the server names
      get_url: {url: "{{ site }}/named", dest: /srv/downloads}
    - name: A download from a file
      get_url: {url: file:///var/www/upload, dest: /srv/downloads/}
    - name: A missing download
      get_url: {url: "{{ site }}/missing", dest: /srv/downloads/missing}
      ignore_errors: true
    - name: An archive from a server
      unarchive: {src: "{{ site }}/app.tgz", dest: /srv/unpacked, remote_src: true}
