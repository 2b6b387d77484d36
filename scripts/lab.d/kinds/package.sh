# shellcheck shell=bash
# A member from the package in the host's repository.

install_package() {
  local config=/etc/etcd/etcd.conf
  [[ ! -d $2/etc/apt ]] || config=/etc/default/etcd
  unpack_package "$1" "$2"
  configure_in_etc_etcd "$1" "$2" "$config" etcdctl
  [[ $SCHEME != https ]] || "$LAB/bin/on" "host$1" 'chown etcd: /etc/etcd/*.crt /etc/etcd/*.key'
}

# dpkg and rpm leave what apt and dnf would, for a fraction of the time.
unpack_package() {
  if [[ -d $2/etc/apt ]]; then
    # The package would start a cluster of one.
    "$LAB/bin/on" "host$1" "printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d && chmod +x /usr/sbin/policy-rc.d &&
      dpkg --install /srv/repo/etcd-{server,client}_$VERSION.deb >/tmp/log 2>&1 || { cat /tmp/log; exit 1; }
      rm /usr/sbin/policy-rc.d /tmp/log"
  else
    "$LAB/bin/on" "host$1" "rpm --install --nodigest --nosignature --nofiledigest /srv/repo/etcd_$VERSION.rpm >/tmp/log 2>&1 ||
      { cat /tmp/log; exit 1; }
      rm /tmp/log"
  fi
}

start_package() {
  start_unit "$1" etcd enable --now
}
