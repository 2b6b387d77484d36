- hosts: all
  gather_facts: false
  vars:
    site: http://localhost:8080
    secure: https://localhost:8443
    attributes: &attributes
      owner: app
      group: deploy
      attributes: d
      unsafe_writes: true
      seuser: system_u
      serole: object_r
      setype: etc_t
      selevel: s0
    asking: &asking
      headers: {X-Kept: a, X-Private: b}
      unredirected_headers: [X-Private]
      http_agent: lab
      use_netrc: false
      use_proxy: false
  tasks:
    - name: A page after a redirection, past the proxy
      uri: {<<: [*attributes, *asking], url: "{{ site }}/away", dest: /srv/downloads/page, force: true, creates: /srv/downloads/page}
      environment: {http_proxy: "http://127.0.0.1:1"}
    - name: A download likewise
      get_url: {<<: [*attributes, *asking], url: "{{ site }}/away", dest: /srv/downloads/file, tmp_dest: /var/tmp}
      environment: {http_proxy: "http://127.0.0.1:1"}
    - name: No request
      uri: {url: "http://127.0.0.1:1/", removes: /srv/missing}
    - name: A page from a socket, with a login that was not asked for
      uri: {url: http://localhost/asked, unix_socket: /run/answer.sock, http_agent: lab, user: a, password: s3cr3t, force_basic_auth: true, return_content: true}
      register: socket
    - name: A page with certificates
      uri:
        url: https://localhost:8444/payload
        ca_path: /var/www/tls.crt
        client_cert: /var/www/tls.crt
        client_key: /var/www/tls.key
        return_content: true
      register: mutual
    - name: What the server saw
      debug: {msg: "{{ [socket.content, mutual.content] }}"}
    - name: A download with a certificate
      get_url:
        url: https://localhost:8444/payload
        dest: /srv/downloads/mutual
        validate_certs: false
        client_cert: /var/www/tls.crt
        client_key: /var/www/tls.key
    - name: A download with a login that was not asked for
      get_url: {url: "{{ site }}/asked", dest: /srv/downloads/login, http_agent: lab, url_username: a, url_password: s3cr3t, force_basic_auth: true}
    - name: An unknown server
      uri: {url: "{{ secure }}/payload", validate_certs: "{{ item }}"}
      loop: [true, false]
      ignore_errors: true
    - name: A page that stays packed
      uri: {url: "{{ site }}/packed", dest: /srv/downloads/page.gz, decompress: false, creates: /srv/downloads/page.gz}
    - name: A download that stays packed
      get_url: {url: "{{ site }}/packed", dest: /srv/downloads/file.gz, decompress: false}
    - name: A slow page
      uri: {url: "{{ site }}/slow", timeout: 1}
      ignore_errors: true
    - name: A slow download
      get_url: {url: "{{ site }}/slow", dest: /srv/downloads/slow, timeout: 1}
      ignore_errors: true

    - name: An archive from an unknown server
      unarchive: {src: "{{ secure }}/app.tgz", dest: /srv/downloads, remote_src: true, validate_certs: false}
    - name: A login key from it
      ansible.posix.authorized_key: {user: app, path: /srv/keys/app, key: "{{ secure }}/key.pub", validate_certs: false}
    - name: A signing key from it, which is checked
      apt_key: {url: "{{ secure }}/key.asc", validate_certs: true}
      ignore_errors: true
