# shellcheck shell=sh
# An edit while firewalld is stopped costs the zone its forwarding under Ansible, and not under rollplay.
grep -v '<forward/>' /usr/lib/firewalld/zones/public.xml >/etc/firewalld/zones/public.xml
