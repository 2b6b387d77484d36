# shellcheck shell=bash
# With that capability, a new zone would move the clock of the machine that runs the tests.
! ((0x$(awk '/CapBnd/ {print $2}' /proc/1/status) >> 25 & 1)) || exit

printf '%s\n' '# kept' >fstab
echo boot >/run/boot-id
mkdir sbin
for name in one two; do
  printf '%s\n' '[Service]' 'ExecStart=sleep infinity' '[Install]' 'Alias=shared.service' >"/usr/lib/systemd/system/$name.service"
done
systemctl --quiet enable one

# Nothing is rebooted: this only changes what `boot_time_command` prints.
printf '%s\n' '#!/bin/sh' 'echo "$@" | sed "s/-- +//" >>/srv/asked' 'echo boot >>/run/boot-id' >sbin/shutdown
chmod +x sbin/shutdown
