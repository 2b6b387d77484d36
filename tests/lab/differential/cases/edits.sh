# shellcheck shell=bash
for name in lines{1..8} replace{1..3} block{1..6}; do
  printf '%s\n' '# top' 'port = 1' 'host = a' 'port = 2' '# bottom' >"$name"
done
printf 'no end' | tee unended >block-unended
printf 'caf\xe9\n' >latin
printf '%s\n' a '# BEGIN ANSIBLE MANAGED BLOCK' old '# END ANSIBLE MANAGED BLOCK' z | tee managed >emptied
printf '%s\n' a '# BEGIN ANSIBLE MANAGED BLOCK' z >half
