# shellcheck shell=bash
mkdir -p into source/sub packed/app-1.0/bin unpacked/{all,some,stripped}
for name in old kept real source/sub/file packed/app-1.0/{README,bin/app}; do echo "$name" >"$name"; done
chmod 750 source/sub/file packed/app-1.0/bin/app
chown app: old
ln -s real followed
ln -s ../../real source/sub/link
ln -s bin/app packed/app-1.0/run
tar -C packed --mtime 2020-01-01 --sort name -czf /var/tmp/app.tar.gz app-1.0
