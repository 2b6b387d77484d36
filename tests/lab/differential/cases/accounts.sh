# shellcheck shell=bash
mkdir -p skeleton keys
echo welcome >skeleton/.greeting
echo 'ssh-ed25519 AAAAone first' >keys/real
ln -s real keys/link
groupadd --gid 7000 old
groupadd held
useradd --gid held --create-home --home-dir /srv/before --skel /srv/skeleton --password kept mover
useradd --no-user-group --gid app leaver
groupadd primary
useradd --gid primary holder
printf '%s\n' 'PATH=/bin' 'SHELL=/bin/sh' | crontab -
