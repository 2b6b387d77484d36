# shellcheck shell=bash
# Every process of a lab lives under the lab's cgroups, which $LAB/cgroups lists, the version 2 one first.

# Takes the lock that marks $LAB as alive, and makes its cgroups under the caller's own.
claim_lab() {
  local unified named cgroup
  exec 9<"$LAB"
  flock 9
  echo $$ >"$LAB/pid"
  unified=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET) || die 'no cgroup2 is mounted'
  echo "$unified$(sed -n 's/^0:://p' /proc/self/cgroup)/${LAB##*/}" >"$LAB/cgroups"
  named=$(sed -n 's/^[0-9]*:name=systemd://p' /proc/self/cgroup)
  if [[ $named && -d /sys/fs/cgroup/systemd ]]; then
    echo "/sys/fs/cgroup/systemd$named/${LAB##*/}" >>"$LAB/cgroups"
  fi
  while read -r cgroup; do mkdir -p "$cgroup"/{keeper,controller}; done <"$LAB/cgroups"
}

# Moves the calling shell to a cgroup of the lab. Hosts that shared one would share their units' cgroups.
join_cgroup() {
  local cgroup
  while read -r cgroup; do
    [[ -d $cgroup/$1 ]] || mkdir "$cgroup/$1"
    echo "$BASHPID" >"$cgroup/$1/cgroup.procs"
  done <"$LAB/cgroups"
}

remove_lab() {
  local lab=$1 cgroup
  trap '' INT TERM HUP PIPE
  disown -a
  if [[ -f $lab/cgroups ]]; then
    while read -r cgroup; do
      for _ in {1..600}; do
        [[ -d $cgroup ]] || break
        [[ ! -f $cgroup/cgroup.kill ]] || echo 1 >"$cgroup/cgroup.kill"
        find "$cgroup" -depth -type d -delete 2>/dev/null || sleep 0.05
      done
      [[ ! -d $cgroup ]] || die "processes in $cgroup will not end"
    done <"$lab/cgroups"
  fi
  umount --lazy --quiet "$lab/hosts" 2>/dev/null || true
  rm -rf --one-file-system "$lab"
}

# Covers the one case that a keeper cannot: its own SIGKILL.
remove_abandoned_labs() {
  local lab
  for lab in /tmp/rollplay-lab.??????; do
    [[ -O $lab && ! -L $lab && -f $lab/cgroups ]] || continue
    (exec 8<"$lab" && flock --nonblock 8 && remove_lab "$lab") 2>/dev/null || true
  done
}
