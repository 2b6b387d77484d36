# shellcheck shell=bash
mkdir -p downloads unpacked /var/www/app
echo stale >downloads/stale
echo 'sent from a file' >/var/www/upload
echo payload | tee /var/www/payload >/var/www/app/payload
tar -C /var/www --mtime 2020-01-01 -czf /var/www/app.tgz app
(cd /var/www && sha256sum upload payload) >/var/www/SUMS
echo 'machine localhost login user password s3cr3t' >/root/.netrc
chmod 600 /root/.netrc

cat >/usr/local/bin/answer <<'SERVER'
#!/bin/bash
declare -A header
read -r method path _
while IFS=$' \r' read -r name value && [[ $name ]]; do header[${name,,}]=${value%$'\r'}; done
body=$(head -c "${header[content-length:]:-0}" | tr -d ' ')
reply() {
  local content
  content=$(mktemp) && cat >"$content"
  printf '%s\r\n' "HTTP/1.1 $1" "${@:2}" "Content-Length: $(wc -c <"$content")" 'Connection: close' ''
  [[ $method == HEAD ]] || cat "$content"
}
case $path in
  /json) echo '{"healthy": true, "members": [1, 2]}' |
    reply '200 OK' 'Content-Type: application/json' 'X-Request-Id: 7' 'Set-Cookie: a=1; Path=/' 'Set-Cookie: b=2' ;;
  /echo | http://*) echo "$method $path|${header[content-type:]}|${header[x-token:]}|${header[cookie:]}|$body" | reply '200 OK' ;;
  /moved) reply '302 Found' 'Location: echo' 'Set-Cookie: hop=1' </dev/null ;;
  /asked) for name in authorization cache-control user-agent x-kept x-private; do echo "$name ${header[$name:]}"; done | reply '200 OK' ;;
  /away) reply '302 Found' 'Location: /asked' </dev/null ;;
  /slow) sleep 3 ;;
  /kept) reply '307 Temporary Redirect' 'Location: /echo' </dev/null ;;
  /packed) echo unpacked | gzip | reply '200 OK' 'Content-Encoding: gzip' ;;
  /named) echo named | reply '200 OK' 'Content-Disposition: attachment; filename="given.txt"' ;;
  /private) if [[ ${header[authorization:]} == 'Basic dXNlcjpzM2NyM3Q=' ]]; then
    echo welcome | reply '200 OK'
  else
    reply '401 Unauthorized' 'WWW-Authenticate: Basic realm="lab"' </dev/null
  fi ;;
  *) if [[ ! -f /var/www$path ]]; then
    echo '{"error": "missing"}' | reply '404 Not Found' 'Content-Type: application/json'
  elif [[ ${header[if-modified-since:]} ]]; then
    reply '304 Not Modified' </dev/null
  else
    reply '200 OK' <"/var/www$path"
  fi ;;
esac
SERVER
chmod +x /usr/local/bin/answer
systemd-run --quiet systemd-socket-activate --inetd --accept --listen 127.0.0.1:8080 --listen /run/answer.sock /usr/local/bin/answer

# The same files over TLS. The second port wants a client's certificate.
cd /var/www || exit
echo 'ssh-ed25519 AAAAserved' >key.pub
openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout tls.key -out tls.crt 2>/dev/null
secure=(systemd-run --quiet --same-dir openssl s_server -WWW -cert tls.crt -key tls.key)
"${secure[@]}" -accept 127.0.0.1:8443
"${secure[@]}" -accept 127.0.0.1:8444 -Verify 1 -CAfile tls.crt
curl -sf --retry 30 --retry-connrefused http://127.0.0.1:8080/json
