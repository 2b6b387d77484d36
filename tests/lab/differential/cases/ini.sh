# shellcheck shell=bash
for name in {1..12}; do
  cat >"$name.ini" <<'INI'
top=1

[main]
# color = red
size=1
size = 2
;flag
name = a

# About the peers
[peer]
key = a
address = 1

[peer]
key = b
address = 2
INI
done
