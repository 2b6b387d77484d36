# shellcheck shell=bash
# An etcd cluster as an operator finds one: installed and configured without rollplay.
# It has $MEMBERS members of $VERSION, which speak $SCHEME and have $SETTINGS besides their own.
#
# A file in kinds/ defines install_KIND NUMBER ROOT and start_KIND NUMBER ROOT.

# Usage: member_name NUMBER
member_name() {
  if [[ $(kind_of "$1") == tarball ]]; then echo "etcd$1"; else echo "host$1"; fi
}

# Usage: url_of NUMBER PORT
url_of() {
  echo "$SCHEME://$(address_of "$1"):$2"
}

install_etcd() {
  local number
  CLUSTER=''
  for number in $(seq "$MEMBERS"); do
    CLUSTER+=${CLUSTER:+,}$(member_name "$number")=$(url_of "$number" 2380)
    url_of "$number" 2379 >>"$LAB/endpoints"
  done
  if [[ $SCHEME == https ]]; then
    mkdir "$LAB/pki"
    certify ca -addext keyUsage=critical,keyCertSign
    issue client DNS:controller
  fi
  for_each "$MEMBERS" by_kind install
}

start_etcd() {
  for_each "$MEMBERS" by_kind start
}

# Usage: by_kind NUMBER OPERATION
by_kind() {
  "$2_$(kind_of "$1")" "$1" "$LAB/hosts/host$1/root"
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

# Prints, as FLAG=VALUE, what makes a member of any kind part of this cluster.
cluster_settings() {
  printf '%s\n' "initial-cluster=$CLUSTER" initial-cluster-state=new initial-cluster-token=lab
}

# Usage: member_settings NUMBER DATA_DIRECTORY
member_settings() {
  printf '%s\n' "name=$(member_name "$1")" "data-dir=$2" {listen,advertise}-client-urls="$(url_of "$1" 2379)" \
    {listen,initial-advertise}-peer-urls="$(url_of "$1" 2380)"
  cluster_settings
}

# Usage: with_given_settings NUMBER. Copies FLAG=VALUE lines, and then those of --setting. A flag keeps its last value.
with_given_settings() {
  local given=("${SETTINGS[@]//'{host}'/host$1}")
  { cat && printf '%s\n' "${given[@]//'{address}'/$(address_of "$1")}"; } |
    awk -F= 'NF { if (!($1 in lines)) order[++count] = $1; lines[$1] = $0 } END { for (i = 1; i <= count; i++) print lines[order[i]] }'
}

# Usage: as_variables NUMBER. Turns FLAG=VALUE lines into an environment file.
as_variables() {
  local flag value
  with_given_settings "$1" | while IFS= read -r value; do
    flag=${value%%=*} flag=${flag//-/_}
    echo "ETCD_${flag^^}=${value#*=}"
  done
}

# Usage: configure_in_etc_etcd NUMBER ROOT FILE ETCDCTL. The layout of the packages, which containers share.
configure_in_etc_etcd() {
  local role prefix
  mkdir -p "$2/etc/etcd"
  {
    member_settings "$1" /var/lib/etcd/default.etcd
    if [[ $SCHEME == https ]]; then
      printf '%s\n' cert-file=/etc/etcd/server.crt key-file=/etc/etcd/server.key \
        peer-cert-file=/etc/etcd/peer.crt peer-key-file=/etc/etcd/peer.key
      for prefix in '' peer-; do
        if [[ $VERSION == 3.[0-3].* ]]; then
          echo "${prefix}ca-file=/etc/etcd/ca.crt"
        else
          printf '%s\n' "${prefix}trusted-ca-file=/etc/etcd/ca.crt" "${prefix}client-cert-auth=true"
        fi
      done
    fi
  } | as_variables "$1" >"$2$3"
  write_lab_etcdctl "$1" "$2" "$4" /etc/etcd/{ca.crt,peer.crt,peer.key}

  [[ $SCHEME == https ]] || return 0
  cp "$LAB/pki/ca.crt" "$2/etc/etcd"
  for role in server peer; do
    issue "host$1-$role" "DNS:host$1,DNS:localhost,IP:$(address_of "$1"),IP:127.0.0.1"
    cp "$LAB/pki/host$1-$role.crt" "$2/etc/etcd/$role.crt"
    cp "$LAB/pki/host$1-$role.key" "$2/etc/etcd/$role.key"
  done
}

# Usage: hidden_etcdctl ROOT. Gives a client to a host that should have none in its PATH, and prints where it is.
hidden_etcdctl() {
  install -D -t "$1/usr/local/lib/lab" "$RELEASES/programs/$VERSION/etcdctl"
  echo /usr/local/lib/lab/etcdctl
}

# Usage: write_lab_etcdctl NUMBER ROOT ETCDCTL CA CERTIFICATE KEY. That script points etcd's own client at this member.
write_lab_etcdctl() {
  local tls=''
  [[ $SCHEME != https ]] || tls="--cacert $4 --cert $5 --key $6"
  printf '#!/bin/sh\nETCDCTL_API=3 exec %s --endpoints %s %s "$@"\n' "$3" "$(url_of "$1" 2379)" "$tls" \
    >"$2/usr/local/bin/lab-etcdctl"
  chmod +x "$2/usr/local/bin/lab-etcdctl"
}

# Usage: start_unit NUMBER UNIT VERB...
start_unit() {
  "$LAB/bin/on" "host$1" "systemctl --quiet ${*:3} $2 || { journalctl -u $2 -n 30; exit 1; }"
  await_cluster_version "$1" "journalctl -qu $2"
}

# Usage: await_cluster_version NUMBER LOG_COMMAND. A member is ready at quorum; the cluster settles its version a little later.
await_cluster_version() {
  "$LAB/bin/on" "host$1" "until $2 2>&1 | grep -qE '(enabled capabilities for|updated cluster) version.*[\" ]${VERSION%.*}'; do
    ((SECONDS < 180)) || { echo 'lab: etcd did not start on host$1'; $2 | tail -n 30; exit 1; }
    sleep 0.2
  done"
}
