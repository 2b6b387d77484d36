# shellcheck shell=bash
# A lab host may not load a module, so this modprobe only keeps the kernel's two lists.
mount -t tmpfs none /sys/module
touch loaded
cat >/usr/local/bin/modprobe <<'SCRIPT'
#!/bin/sh
is_removal= is_dry=
while case $1 in -r | --remove) is_removal=1 ;; --dry-run) is_dry=1 ;; --) ;; *) false ;; esac; do shift; done
[ "$1" != missing ] || { echo 'modprobe: FATAL: Module missing not found' >&2; exit 1; }
[ -z "$is_dry" ] || exit 0
name=$(echo "$1" | tr - _) && shift
if [ "$is_removal" ]; then
  rm -r "/sys/module/$name" && sed -i "/^$name /d" /srv/loaded
else
  mkdir "/sys/module/$name" && touch "/sys/module/$name/initstate" && echo "$name $*" >>/srv/loaded
fi
SCRIPT
chmod +x /usr/local/bin/modprobe
# No file can be added to /proc.
tee -a /etc/python3.*/sitecustomize.py >/dev/null <<'PYTHON'
import builtins
builtins.open = lambda path, *more, real=open, **named: real("/srv/loaded" if path == "/proc/modules" else path, *more, **named)
PYTHON
mkdir -p "/lib/modules/$(uname -r)" /etc/modprobe.d /etc/modules-load.d
echo kernel/net/inbuilt.ko >"/lib/modules/$(uname -r)/modules.builtin"
modprobe old
# One line each, since Ansible puts blank lines into a longer file.
echo old >/etc/modules-load.d/earlier.conf
echo 'options old a=1' >/etc/modprobe.d/earlier.conf

mkdir -p /etc/selinux/{targeted,mls}/policy
printf '# SELINUX=x\nSELINUX=enforcing\nSELINUXTYPE=targeted\n' >/etc/selinux/config
echo 'args="ro"' >kernels
cat >/usr/local/bin/grubby <<'SCRIPT'
#!/bin/sh
case $* in
  --info=ALL) cat /srv/kernels ;;
  *--args?selinux=0) echo 'args="ro selinux=0"' >/srv/kernels ;;
  *) exit 1 ;;
esac
SCRIPT
chmod +x /usr/local/bin/grubby
