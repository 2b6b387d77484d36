# shellcheck shell=bash
# An etcd cluster as an operator finds one: installed from packages and configured without rollplay.

# Usage: start_etcd VERSION MEMBERS SCHEME
start_etcd() {
  local number cluster=''
  for number in $(seq "$2"); do
    cluster+=${cluster:+,}host$number=$3://$(address_of "$number"):2380
    echo "$3://$(address_of "$number"):2379" >>"$LAB/endpoints"
  done
  if [[ $3 == https ]]; then
    mkdir "$LAB/pki"
    certify ca -addext keyUsage=critical,keyCertSign
    issue client DNS:controller
  fi
  for_each "$2" install_member "$1" "$3" "$cluster"
  for_each "$2" start_member "${1%.*}"
}

# Usage: certify NAME [OPENSSL_OPTION]... Makes $LAB/pki/NAME.crt and its key.
certify() {
  openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out "$LAB/pki/$1.key"
  openssl req -x509 -days 365 -subj "/CN=$1" -key "$LAB/pki/$1.key" -out "$LAB/pki/$1.crt" "${@:2}"
}

# Usage: issue NAME ALTERNATIVE_NAMES
issue() {
  certify "$1" -CA "$LAB/pki/ca.crt" -CAkey "$LAB/pki/ca.key" -addext "subjectAltName=$2" \
    -addext basicConstraints=critical,CA:FALSE -addext extendedKeyUsage=serverAuth,clientAuth
}

# Usage: install_member NUMBER VERSION SCHEME CLUSTER
install_member() {
  local name=host$1 root=$LAB/hosts/host$1/root config role
  # dpkg and rpm leave what apt and dnf would, for a fraction of the time.
  if [[ -d $root/etc/apt ]]; then
    config=/etc/default/etcd
    # The package would start a cluster of one.
    "$LAB/bin/on" "$name" "printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d && chmod +x /usr/sbin/policy-rc.d &&
      dpkg --install /srv/repo/etcd-{server,client}_$2.deb >/tmp/log 2>&1 || { cat /tmp/log; exit 1; }
      rm /usr/sbin/policy-rc.d /tmp/log"
  else
    config=/etc/etcd/etcd.conf
    "$LAB/bin/on" "$name" "rpm --install --nodigest --nosignature --nofiledigest /srv/repo/etcd_$2.rpm >/tmp/log 2>&1 ||
      { cat /tmp/log; exit 1; }
      rm /tmp/log"
  fi
  member_settings "$@" >"$root$config"

  mkdir -p "$root/etc/etcd"
  if [[ $3 == https ]]; then
    cp "$LAB/pki/ca.crt" "$root/etc/etcd"
    for role in server peer; do
      issue "$name-$role" "DNS:$name,DNS:localhost,IP:$(address_of "$1"),IP:127.0.0.1"
      cp "$LAB/pki/$name-$role.crt" "$root/etc/etcd/$role.crt"
      cp "$LAB/pki/$name-$role.key" "$root/etc/etcd/$role.key"
    done
    "$LAB/bin/on" "$name" 'chown etcd: /etc/etcd/*.crt /etc/etcd/*.key'
  fi
  member_etcdctl "$1" "$3" >"$root/usr/local/bin/lab-etcdctl"
  chmod +x "$root/usr/local/bin/lab-etcdctl"
}

# Usage: member_settings NUMBER VERSION SCHEME CLUSTER
member_settings() {
  local url prefix
  url=$3://$(address_of "$1")
  cat <<SETTINGS
ETCD_NAME=host$1
ETCD_DATA_DIR=/var/lib/etcd/default.etcd
ETCD_LISTEN_CLIENT_URLS=$url:2379
ETCD_ADVERTISE_CLIENT_URLS=$url:2379
ETCD_LISTEN_PEER_URLS=$url:2380
ETCD_INITIAL_ADVERTISE_PEER_URLS=$url:2380
ETCD_INITIAL_CLUSTER=$4
ETCD_INITIAL_CLUSTER_STATE=new
ETCD_INITIAL_CLUSTER_TOKEN=lab
SETTINGS
  [[ $3 == https ]] || return 0
  cat <<'SETTINGS'
ETCD_CERT_FILE=/etc/etcd/server.crt
ETCD_KEY_FILE=/etc/etcd/server.key
ETCD_PEER_CERT_FILE=/etc/etcd/peer.crt
ETCD_PEER_KEY_FILE=/etc/etcd/peer.key
SETTINGS
  for prefix in ETCD ETCD_PEER; do
    if [[ $2 == 3.[0-3].* ]]; then
      echo "${prefix}_CA_FILE=/etc/etcd/ca.crt"
    else
      echo "${prefix}_TRUSTED_CA_FILE=/etc/etcd/ca.crt"
      echo "${prefix}_CLIENT_CERT_AUTH=true"
    fi
  done
}

# Usage: member_etcdctl NUMBER SCHEME. Prints a script that points etcd's own client at this member.
member_etcdctl() {
  local tls=''
  [[ $2 != https ]] || tls='--cacert /etc/etcd/ca.crt --cert /etc/etcd/peer.crt --key /etc/etcd/peer.key'
  printf '#!/bin/sh\nETCDCTL_API=3 exec etcdctl --endpoints %s %s "$@"\n' "$2://$(address_of "$1"):2379" "$tls"
}

# Usage: start_member NUMBER MINOR. The unit is ready at quorum; the cluster settles its version a little later.
start_member() {
  "$LAB/bin/on" "host$1" 'systemctl --quiet enable --now etcd || { journalctl -u etcd -n 30; exit 1; }'
  "$LAB/bin/on" "host$1" "timeout 60 sh -c 'until journalctl -qu etcd | grep -q \"enabled capabilities for version.*$2\"; do sleep 0.2; done'"
}
