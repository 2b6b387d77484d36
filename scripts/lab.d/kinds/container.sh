# shellcheck shell=bash
# A member in a podman container under a unit of its own. The package is installed too, for etcdctl, and disabled.

install_container() {
  local image=registry:5000/etcd:$VERSION
  unpack_package "$1" "$2"
  configure_in_etc_etcd "$1" "$2" /etc/etcd/etcd.conf etcdctl
  sed "s,IMAGE,$image," "$LAB_SCRIPTS/kinds/etcd_container.service" >"$2/etc/systemd/system/etcd_container.service"
  "$LAB/bin/on" "host$1" "systemctl --quiet disable etcd && podman pull --quiet $image >/dev/null"
}

start_container() {
  start_unit "$1" etcd_container enable --now
}
