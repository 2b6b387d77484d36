# shellcheck shell=bash
mkdir repos /opt/fetched
printf '%s\n' '[main]' 'gpgcheck=0' 'exclude=lab-beta etcd' >/opt/dnf.conf
rpm --install --nosignature /srv/repo/lab-alpha_1.0.0.rpm
