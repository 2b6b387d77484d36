# shellcheck shell=bash
mkdir -p tree/sub/deep full gone/inner found/sub/deep found/.hidden
for name in one two taken tree/a tree/sub/b full/kept gone/inner/file; do echo "$name" >"$name"; done
chmod 755 tree/a
ln -s one to-one
ln -s two moved
ln -s nowhere dangling
echo 'alpha = 1' >found/a.conf
printf 'first\nbeta = 2\n' >found/sub/b.conf
head -c 2048 /dev/zero >found/sub/deep/c.log
touch found/.dot.conf found/.hidden/d.conf
touch -d '10 days ago' found/old.log
chmod 600 found/old.log
ln -s a.conf found/link.conf
