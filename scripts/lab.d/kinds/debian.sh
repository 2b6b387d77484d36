# shellcheck shell=bash
# A member from Debian's own packages, which a layer puts in the host's repository.

# Usage: offer_only_debians_etcd ROOT
offer_only_debians_etcd() {
  local link
  for link in "$1"/srv/repo/etcd-*; do
    [[ -f $LAYERS/debian/srv/pool/good/${link##*/} ]] || rm "$link"
  done
}

install_debian() {
  install_package "$@"
}

start_debian() {
  start_package "$@"
}
