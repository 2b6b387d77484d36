# shellcheck shell=bash
# A member in a podman container, whose unit Quadlet generates. The host has no etcd package.

install_quadlet() {
  local image=registry:5000/etcd:$VERSION
  configure_in_etc_etcd "$1" "$2" /etc/etcd/etcd.conf "$(hidden_etcdctl "$2")"
  mkdir -p "$2/etc/containers/systemd"
  mkdir -m 700 "$2/var/lib/etcd"
  cat >"$2/etc/containers/systemd/etcd.container" <<UNIT
[Unit]
Description=etcd

[Container]
ContainerName=etcd
Image=$image
Exec=/usr/bin/etcd
EnvironmentFile=/etc/etcd/etcd.conf
Volume=/var/lib/etcd:/var/lib/etcd
Volume=/etc/etcd:/etc/etcd:ro
Network=host
CgroupsMode=disabled

[Service]
# Before 4.4, podman leaves this file behind, and then will not start.
ExecStartPre=/usr/bin/rm -f %t/%N.cid
Restart=always
RestartSec=5s

[Install]
WantedBy=multi-user.target
UNIT
  "$LAB/bin/on" "host$1" "podman pull --quiet $image >/dev/null && systemctl daemon-reload"
}

start_quadlet() {
  start_unit "$1" etcd start
}
