# shellcheck shell=bash
# The network's parameters are this host's own, unlike the kernel's others, which stay read-only.
mkdir /run/proc
mount -t proc proc /run/proc
mount --bind /run/proc/sys/net /proc/sys/net
umount /run/proc

printf '%s\n' '# kept' 'net.ipv4.tcp_fin_timeout=30' 'net.ipv4.tcp_retries2=9' >sysctl.conf
printf '%s\n' '# kept' '/one none swap sw 0 0' '/two none swap sw 0 0' >fstab
mkdir bound
touch bound/file tool-a tool-b page-a
printf '%s\n' '[Service]' 'ExecStart=sleep infinity' 'ExecReload=true' '[Install]' 'WantedBy=multi-user.target' \
  >/usr/lib/systemd/system/app.service
