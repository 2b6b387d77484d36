# shellcheck shell=sh
# Finds the agent in this user's cache, or receives it on stdin, and runs it. bootstrap.rs is the
# other side of the conversation. Its arguments: the built-in agent's `uname -sm`, name and size.

say() {
  printf '\nrollplay-setup %s\n' "$*" >&3
}

# Sets $word and $number to the controller's answer. Empty lines before it mean nothing.
hear() {
  word=
  while [ -z "$word" ]; do read -r word number || return; done
}

# Sets $directory to the place for the cache in $1, and goes to $1.
choose() {
  case $1 in /*) ;; *) return 1 ;; esac
  cd -P "$1" 2>/dev/null || return
  if [ "$1" = "${HOME-}" ]; then directory=${PWD%/}/.rollplay; else directory=${PWD%/}/rollplay-$uid; fi
}

# Whether nobody but this user and root can replace what is in the current directory, and the arguments
# ($directory, and then an agent in it) are this user's alone.
safe() {
  path=$PWD
  while [ "${path#/}" ]; do
    set -- "$path" "$@"
    path=${path%/*}
  done
  set -- / "$@"
  # ls sorts them, which keeps this order.
  lines=$(ls -ldnq "$@" 2>/dev/null) || return
  IFS='
'
  for line in $lines; do
    IFS=' '
    # shellcheck disable=SC2086 # The columns become arguments.
    judge "$1" $line || return
    shift
  done
  [ $# = 0 ]
}

# Usage: judge PATH MODE LINKS OWNER GROUP SIZE
judge() {
  case $1 in
    # In a user namespace, root's files have another number.
    /) root=$4 ;;
    "$directory") case $2 in drwx--[-S]---*) [ "$4" = "$uid" ] ;; *) false ;; esac ;;
    "$directory"/*) case $2 in -rwx--[-S]---*) [ "$4 $6" = "$uid $size" ] ;; *) false ;; esac ;;
    *)
      case $4 in 0 | "$root" | "$uid") ;; *) return 1 ;; esac
      case $2 in d????????[tT]* | d????-??-*) ;; *) false ;; esac
      ;;
  esac
}

cached() {
  choose "$1" && [ -x "$directory/$name" ] && safe "$directory" "$directory/$name" && printf %s "$directory/$name"
}

unpack() {
  if [ "$word" = gzip ]; then gzip -dc; else cat; fi
}

receive() {
  # Fails on a full disk and under noexec, before the upload is spent on it.
  echo '#!/bin/sh' >"$upload" && chmod 700 "$upload" && "$upload" || return
  if command -v gzip >/dev/null; then say send gzip; else say send plain; fi
  hear || return
  # After a failed write the rest is still read, so that the next directory can be tried.
  head -c "$number" | { unpack >"$upload" || cat >/dev/null; }
  safe "$directory" "$upload" && mv -f "$upload" "$directory/$name"
}

prune() {
  cd "$directory" || return
  find . -name 'upload-*' -mtime +0 -exec rm -f {} +
  set +f
  # shellcheck disable=SC2012 # The names are ours.
  ls -t agent-* | tail -n +5 | while read -r old; do [ "$old" = "$name" ] || rm -f "$old"; done
}

install() {
  [ -d "$1" ] || return
  { choose "$1" && safe; } || { echo "$1: closed to this user, or open to others" >&2 && return 1; }
  mkdir "$directory" 2>/dev/null || [ -e "$directory" ] || { echo "$1: not writable" >&2 && return 1; }
  safe "$directory" || { echo "$directory: not this user's with mode 700" >&2 && return 1; }
  upload=$(mktemp "$directory/upload-XXXXXX" 2>/dev/null) || upload=$directory/upload-$$
  if receive 2>/dev/null; then
    printf %s "$directory/$name"
    (prune) >/dev/null 2>&1
    return 0
  fi
  rm -f "$upload"
  echo "$directory: full, read-only or mounted noexec" >&2
  return 1
}

# Prints the agent's path. It runs in a subshell, so the agent inherits nothing that it sets.
locate() {
  set -f
  umask 077
  export LC_ALL=C
  unset BLOCK_SIZE LS_BLOCK_SIZE
  name=$2 size=$3 upload=
  # Starting programs is most of what this script costs, and Linux tells these things without one.
  {
    while read -r word _ uid _ && [ "$word" != Uid: ]; do :; done </proc/self/status &&
      read -r platform </proc/sys/kernel/arch
  } 2>/dev/null && [ "Linux $platform" = "$1" ] && cached "${HOME-}" && return
  platform=$(uname -sm) uid=$(id -u)
  trap 'rm -f "$upload"; exit 1' HUP PIPE TERM
  if [ "$platform" != "$1" ]; then
    say platform "$platform"
    hear || return
    name=$word size=$number
  fi
  for attempt in cached install; do
    for base in "${HOME-}" "${TMPDIR-}" /var/tmp /tmp /dev/shm; do
      "$attempt" "$base" && return
    done
  done
  say homeless
}

exec 3>&1
set -- "$(locate "$@")"
[ -n "$1" ] && exec "$1" 3>&-
