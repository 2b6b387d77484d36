# shellcheck shell=bash
# Times contenders by turns. NAME is timed as the function run_NAME, after an untimed before_NAME if there is one.

scripts=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../..

die() {
  echo "bench: $*" >&2
  exit 1
}

# Usage: enter_lab OPTION... Starts this script again on the controller of a new lab.
enter_lab() {
  [[ ${LAB:-} ]] || exec "$scripts/lab" "$@" -- "$0"
  cd "$LAB/work" || exit
  # The lab picks a cheap key exchange for its tests. The floor is ssh as it comes.
  sed -i "s/^KexAlgorithms.*/${KEX:+KexAlgorithms $KEX}/" "$LAB/ssh_config"
  mapfile -t hosts < <(sed -n 's/ ansible_host=.*//p' "$LAB/inventory.ini")
}

on_every_host() {
  local host
  for host in "${hosts[@]}"; do on "$host" "$1"; done
}

# The output goes to the file `said`, and is shown if the command fails.
quietly() {
  "$@" >said 2>&1 </dev/null || { tail -n 40 said >&2 && die "$* failed"; }
}

declare -A times

take_turn() {
  local start
  ! declare -F "before_$1" >/dev/null || "before_$1"
  # The last turn's connections are still closing.
  sleep 0.1
  start=${EPOCHREALTIME/./}
  quietly "run_$1"
  times[$1]+="$((${EPOCHREALTIME/./} - start)) "
  ! declare -F "after_$1" >/dev/null || "after_$1"
}

# Usage: race ROUNDS NAME... A contender drops out once its turns add up to half a minute.
race() {
  local round name spent
  for ((round = 0; round < ${ROUNDS:-$1}; round++)); do
    for name in "${@:2}"; do
      spent=${times[$name]:-}
      ((${spent// /+}0 > 30000000)) || take_turn "$name"
    done
  done
}

# Prints the median, the least and the most of a contender's times in seconds, and their number.
statistics() {
  tr ' ' '\n' <<<"${times[$1]% }" | sort -n | awk '
    { time[NR] = $1 / 1e6 }
    END { print (time[int((NR + 1) / 2)] + time[int(NR / 2) + 1]) / 2, time[1], time[NR], NR }'
}

# Usage: report FLOOR NAME...
report() {
  local name floor
  read -r floor _ < <(statistics "$1")
  echo "| | Median, s | Range, s | Turns | Times $1 |"
  echo '|---|---|---|---|---|'
  for name in "$@"; do
    statistics "$name" | awk -v name="${name//_/ }" -v floor="$floor" \
      '{ printf "| %s | %.3f | %.3f to %.3f | %d | %.2f |\n", name, $1, $2, $3, $4, $1 / floor }'
  done
}

bytes_received() {
  on "$1" cat /sys/class/net/eth0/statistics/rx_bytes
}

# Usage: write_play NAME STEP... Writes NAME.play, which takes these steps on every host.
write_play() {
  printf '%s\n' "play \"$1\" {" 'hosts "all"' "${@:2}" '}' >"$1.play"
}

# Usage: agent_memory STEP. Prints the peak memory of host1's agent after that step, in MB.
agent_memory() {
  # shellcheck disable=SC2016 # The host's shell expands it.
  write_play memory "$1" 'shell("grep VmHWM /proc/$PPID/status >/srv/memory")'
  quietly "$ROLLPLAY" run memory.play
  on host1 cat /srv/memory | awk '{ printf "%.0f", $2 * 1024 / 1e6 }'
}

on_host1_by_ssh() {
  ssh -F "$LAB/ssh_config" host1 "$1"
}

# Moves the controller's address behind a wire that holds every packet for 25 ms. Not every kernel has netem.
slow_the_link() {
  ip tuntap add near mode tap
  ip tuntap add far mode tap
  dpipe vde_plug tap://near = wirefilter -d 25 = vde_plug tap://far >/dev/null 2>&1 </dev/null &
  ip link set far master lab address 02:00:00:00:00:02 up
  ip address del 192.0.2.1/24 dev lab
  ip address add 192.0.2.1/24 dev near
  ip link set near up
  # Otherwise the bridge would answer for that address too, and packets would go around the wire.
  ip link set lab arp off
  on_every_host 'ip neighbour flush all'
}

# Usage: row NAME BASELINE CONTENDER. Prints both medians and their ratio, and forgets the times.
row() {
  local baseline own
  read -r baseline _ < <(statistics "$2")
  read -r own _ < <(statistics "$3")
  awk -v name="$1" -v baseline="$baseline" -v own="$own" \
    'BEGIN { printf "| %s | %.3f | %.3f | %.2f |\n", name, baseline, own, own / baseline }'
  times=()
}
