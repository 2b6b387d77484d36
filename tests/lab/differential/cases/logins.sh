# shellcheck shell=bash
printf '%s\n' 'PATH=/bin' '# By hand' '0 0 * * * true' '#Ansible: old' '1 1 * * * old' '#Ansible: moved' '2 2 * * * moved' | crontab -u app -
printf '%s\n' '#Ansible: last' '1 1 * * * root last' >/etc/cron.d/emptied
rm -r /home/guarded/.ssh
for name in options exclusive removed; do
  printf '%s\n' '# By hand' 'ssh-ed25519 AAAAone first key' 'no-pty,command="echo a, b" ssh-rsa AAAAtwo second' >"$name"
done
echo 'ssh-ed25519 AAAAfile from a file' >key.pub
