# shellcheck shell=bash
# The host itself stands in for Launchpad and the key server.
mkdir /run/ppa && cd /run/ppa || exit
echo 127.0.0.1 api.launchpad.net keyserver.ubuntu.com >>/etc/hosts
gpg --batch --quiet --passphrase '' --quick-gen-key ppa@lab.test ed25519
gpg --armor --export >key
gpg --with-colons --list-keys | awk -F: '/^fpr/ { printf "{\"signing_key_fingerprint\": \"%s\"}", $10; exit }' >archive
openssl req -x509 -newkey ed25519 -nodes -keyout tls.key -out tls.crt -subj /CN=launchpad
cat >server.py <<'PYTHON'
import http.server, os, ssl, threading

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = open({"/1.0/~own-er/+archive/tools": "archive", "/pks/lookup": "key"}[self.path.split("?")[0]], "rb").read()
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

plain, secure = (http.server.HTTPServer(("127.0.0.1", port), Handler) for port in (80, 443))
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("tls.crt", "tls.key")
secure.socket = context.wrap_socket(secure.socket, server_side=True)
if not os.fork():
    threading.Thread(target=secure.serve_forever).start()
    plain.serve_forever()
PYTHON
systemd-run --quiet --same-dir --property=Type=forking python3 server.py
echo 'deb https://ppa.launchpadcontent.net/old/ppa/ubuntu bookworm main' >/etc/apt/sources.list.d/old.list
