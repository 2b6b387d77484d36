# shellcheck shell=bash
# Prints all that is at the paths in "$@", in a form that does not depend on when or by what it was made.
set -euo pipefail
export LC_ALL=C

for root in "$@"; do
  [[ -e $root || -L $root ]] || continue
  # A repository's own files hold times, and the lab's packages are large. A backup's name has a process id and a time.
  find "$root" \( -name .git -o -path /srv/pool \) -prune -o -printf '%p\t%y %m %u:%g %l\0' | sort -z |
    while IFS=$'\t' read -rd '' path status; do
      [[ $path =~ ^(.*)\.[0-9]+\.[0-9-]+@[0-9:]+~$ ]] && name=${BASH_REMATCH[1]}.BACKUP || name=$path
      echo "$name: $status"
      [[ $status == f* && -s $path ]] || continue
      if grep -Iq '' "$path"; then
        cat -A "$path" | awk -v name="${name##*/}" '{ print "  " name "| " $0 }'
      else
        sha256sum <"$path"
      fi
    done
done
