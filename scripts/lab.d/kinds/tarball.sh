# shellcheck shell=bash
# A member from a release tarball, laid out as kubespray does it. Its election timeout is etcd's own, which is shorter.

kubespray_pki=/etc/ssl/etcd/ssl

install_tarball() {
  local pki=$kubespray_pki
  install -t "$2/usr/local/bin" "$RELEASES/programs/$VERSION"/etcd*
  {
    member_settings "$1" /var/lib/etcd
    printf '%s\n' "listen-client-urls=$(url_of "$1" 2379),$SCHEME://127.0.0.1:2379" metrics=basic auto-compaction-retention=8
    [[ $VERSION != 3.[0-5].* ]] || echo proxy=off
    [[ $SCHEME != https ]] || printf '%s\n' {,peer-}{trusted-ca-file=$pki/ca.pem,client-cert-auth=true} \
      {,peer-}{cert-file="$pki/member-host$1.pem",key-file="$pki/member-host$1-key.pem"}
  } | as_variables "$1" >"$2/etc/etcd.env"
  chmod 640 "$2/etc/etcd.env"
  write_lab_etcdctl "$1" "$2" /usr/local/bin/etcdctl "$pki"/{ca,"admin-host$1"{,-key}}.pem

  cat >"$2/etc/systemd/system/etcd.service" <<'UNIT'
[Unit]
Description=etcd
After=network.target

[Service]
Type=notify
NotifyAccess=all
User=root
EnvironmentFile=/etc/etcd.env
ExecStart=/usr/local/bin/etcd
Restart=always
RestartSec=10s

[Install]
WantedBy=multi-user.target
UNIT
  "$LAB/bin/on" "host$1" 'useradd --system --shell /usr/sbin/nologin etcd && install -d -o etcd -g etcd -m 700 /var/lib/etcd'

  [[ $SCHEME == https ]] || return 0
  printf '%s\n' '' '# For etcdctl' ETCDCTL_ENDPOINTS=https://127.0.0.1:2379 "ETCDCTL_CACERT=$pki/ca.pem" \
    "ETCDCTL_CERT=$pki/admin-host$1.pem" "ETCDCTL_KEY=$pki/admin-host$1-key.pem" >>"$2/etc/etcd.env"
  issue_as_kubespray "$1"
}

# Usage: issue_as_kubespray NUMBER. Each certificate names every member.
issue_as_kubespray() {
  local number role names=DNS:localhost,IP:127.0.0.1
  for number in $(seq "$MEMBERS"); do names+=,DNS:host$number,IP:$(address_of "$number"); done
  for role in member admin node; do issue "etcd-$role-host$1" "$names"; done
}

# Usage: share_as_kubespray NUMBER ROOT. Each member has the CA's key, and the certificates and keys of the others.
share_as_kubespray() {
  local certificate name
  for certificate in "$LAB"/pki/{ca,etcd-*}.crt; do
    name=$(basename "$certificate" .crt)
    install -D -m 700 "$certificate" "$2$kubespray_pki/${name#etcd-}.pem"
    install -m 700 "$LAB/pki/$name.key" "$2$kubespray_pki/${name#etcd-}-key.pem"
  done
  "$LAB/bin/on" "host$1" "chown -R etcd $kubespray_pki && chmod 700 $kubespray_pki"
}

start_tarball() {
  [[ $SCHEME != https ]] || share_as_kubespray "$1" "$2"
  start_unit "$1" etcd enable --now
}
