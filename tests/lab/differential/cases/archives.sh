# shellcheck shell=bash
mkdir -p packed/{bin,doc} unpacked/{all,some,newer/bin,never} /opt/{made,gone}
for name in packed/{bin/app,doc/README,notes.tmp} unpacked/newer/bin/app /opt/gone/{a,b}; do echo "$name" >"$name"; done
tar -C packed --mtime 2020-01-01 --sort name -czf /var/tmp/app.tar.gz bin doc
