# shellcheck shell=sh
# Finds the agent in this user's cache, or receives it on stdin, and runs it. bootstrap.rs is the
# other side of the conversation. Its arguments: the built-in agent's `uname -sm`, name and size.

say() {
  printf '\nrollplay-setup %s\n' "$*" >&3
}

# Whether nobody but this user and root can replace what is in the folder $1, which has no links.
protected() {
  path=$1
  set -- /
  while [ -n "$path" ] && [ "$path" != / ]; do
    set -- "$@" "$path"
    path=${path%/*}
  done
  # shellcheck disable=SC2012 # Only the columns before the name are read.
  ls -ldn "$@" | {
    # In a user namespace, root's files have another number.
    read -r _ _ root _ || exit
    while read -r mode _ owner _; do
      case $owner in 0 | "$root" | "$uid") ;; *) exit 1 ;; esac
      case $mode in d????????[tT]* | d????-??-*) ;; *) exit 1 ;; esac
    done
  }
}

# Sets $folder to the place for the cache in $1, if that is safe.
choose() {
  case $1 in /*) ;; *) return 1 ;; esac
  cd -P "$1" 2>/dev/null && protected "$PWD" || return
  if [ "$1" = "${HOME-}" ]; then folder=${PWD%/}/.rollplay; else folder=${PWD%/}/rollplay-$uid; fi
}

# Whether $1 is this user's alone, is of the kind $2 (as ls shows it) and, if $3 is given, of that size.
private() {
  # shellcheck disable=SC2046 # The columns become arguments.
  set -- "$2" "${3-}" $(ls -ldn "$1" 2>/dev/null)
  case ${3-} in "$1"rwx--[-S]---*) ;; *) return 1 ;; esac
  [ "$5" = "$uid" ] && [ "${2:-$7}" = "$7" ]
}

cached() {
  choose "$1" && [ -x "$folder/$name" ] && private "$folder" d && private "$folder/$name" - "$size"
}

receive() {
  # Fails on a full disk and under noexec, before the upload is spent on it.
  echo '#!/bin/sh' >"$upload" && chmod 700 "$upload" && "$upload" || return
  say send
  # After a failed write the rest is still read, so that the next folder can be tried.
  head -c "$size" | { cat >"$upload" || cat >/dev/null; }
  private "$upload" - "$size" && mv -f "$upload" "$folder/$name"
}

prune() {
  cd "$folder" || return
  find . -name 'upload-*' -mtime +0 -exec rm -f {} +
  set +f
  # shellcheck disable=SC2012 # The names are ours.
  ls -t agent-* | tail -n +5 | while read -r old; do [ "$old" = "$name" ] || rm -f "$old"; done
}

install() {
  [ -d "$1" ] || return
  choose "$1" || { echo "$1: closed to this user, or open to others" >&2 && return 1; }
  mkdir "$folder" 2>/dev/null || [ -e "$folder" ] || { echo "$1: not writable" >&2 && return 1; }
  private "$folder" d || { echo "$folder: not this user's with mode 700" >&2 && return 1; }
  upload=$(mktemp "$folder/upload-XXXXXX" 2>/dev/null) || upload=$folder/upload-$$
  if receive 2>/dev/null; then
    (prune) 2>/dev/null
    return 0
  fi
  rm -f "$upload"
  echo "$folder: full, read-only or mounted noexec" >&2
  return 1
}

# Prints the agent's path. It runs in a subshell, so the agent inherits nothing that it sets.
locate() {
  set -f
  umask 077
  export LC_ALL=C
  unset BLOCK_SIZE LS_BLOCK_SIZE
  name=$2 size=$3 platform=$(uname -sm) uid=$(id -u) upload=
  trap 'rm -f "$upload"; exit 1' HUP PIPE TERM
  if [ "$platform" != "$1" ]; then
    say platform "$platform"
    read -r name size || return
  fi
  for attempt in cached install; do
    for base in "${HOME-}" "${TMPDIR-}" /var/tmp /tmp /dev/shm; do
      "$attempt" "$base" && printf %s "$folder/$name" && return
    done
  done
  say homeless
}

exec 3>&1
set -- "$(locate "$@")"
[ -n "$1" ] && exec "$1" 3>&-
