# shellcheck shell=bash
# Boots host1, host2, ... and writes what the controller needs to reach them.

# The subnet is one reserved for documentation; the lab has no route out anyway.
address_of() {
  echo "192.0.2.$((10 + $1))"
}

# Usage: kind_of NUMBER. Hosts take the kinds in turn.
kind_of() {
  echo "${KINDS[($1 - 1) % ${#KINDS[@]}]}"
}

# Usage: for_each COUNT FUNCTION [ARGUMENT]... Calls FUNCTION NUMBER ARGUMENT... for all hosts at once.
for_each() {
  local number job jobs=()
  for number in $(seq "$1"); do
    "$2" "$number" "${@:3}" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job"; done
}

# Usage: boot_hosts COUNT FAMILY[,FAMILY]... MEMBERS. Hosts take the families in turn.
boot_hosts() {
  local number
  # A /run of the lab's own keeps nspawn's state and the names of network namespaces apart from the machine's.
  mount -t tmpfs -o mode=755 lab /run
  mkdir "$LAB"/{hosts,tmp,work}
  if [[ $ON_DISK ]]; then
    mount --bind "$LAB/hosts" "$LAB/hosts"
  else
    mount -t tmpfs -o mode=755 lab "$LAB/hosts"
  fi

  ip link set lo up
  ip link add lab type bridge
  ip address add 192.0.2.1/24 dev lab
  ip link set lab up

  {
    echo '127.0.0.1 localhost'
    echo "127.0.1.1 $HOSTNAME"
    for number in $(seq "$1"); do echo "$(address_of "$number") host$number"; done
  } >"$LAB/etc-hosts"
  mount --bind "$LAB/etc-hosts" /etc/hosts

  ssh-keygen -q -t ed25519 -N '' -C lab -f "$LAB/id_ed25519"
  write_ssh_config
  write_inventory "$1" "$3"
  for_each "$1" boot_host "$2"
}

write_ssh_config() {
  cat >"$LAB/ssh_config" <<CONFIG
IdentityFile $LAB/id_ed25519
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile $LAB/known_hosts
GlobalKnownHostsFile /dev/null
StrictHostKeyChecking yes
KexAlgorithms curve25519-sha256
CONFIG
}

# Usage: write_inventory COUNT MEMBERS
write_inventory() {
  local number
  {
    for number in $(seq "$1"); do echo "host$number ansible_host=$(address_of "$number")"; done
    printf '\n[etcd]\n'
    seq -f 'host%g' "$2"
    printf "\n[all:vars]\nansible_ssh_common_args='-F %s'\n" "$LAB/ssh_config"
  } >"$LAB/inventory.ini"
}

# Usage: share_hosts COUNT ADDRESSES. Host N answers for all of 198.18.N.0/24, a range reserved for benchmarks.
share_hosts() {
  local number
  for number in $(seq "$1"); do
    ip -netns "host$number" route add local "198.18.$number.0/24" dev lo
    ip route add "198.18.$number.0/24" via "$(address_of "$number")"
    sed -i "s/^host$number,/198.18.$number.*,&/" "$LAB/known_hosts"
  done
  for ((number = 0; number < $2; number++)); do
    echo "node$((number + 1)) ansible_host=198.18.$((number % $1 + 1)).$((number / $1 + 1))"
  done >"$LAB/fleet.ini"
  sed -n '/^\[all:vars\]/,$p' "$LAB/inventory.ini" >>"$LAB/fleet.ini"
}

# Usage: boot_host NUMBER FAMILY[,FAMILY]...
boot_host() {
  local name=host$1 folder=$LAB/hosts/host$1 families family pool kind above=''
  IFS=, read -ra families <<<"$2"
  family=${families[($1 - 1) % ${#families[@]}]}
  kind=$(kind_of "$1")
  [[ $kind != debian ]] || family=${family/redhat/debian}
  pool=${family/python/debian}
  [[ $kind != @(debian|quadlet) ]] || above=$LAYERS/$kind:
  ! has_kubelet "$1" || above+=$KUBELET:$LAYERS/containerd:

  mkdir -p "$folder"/{upper,work,root}
  mount -t overlay lab "$folder/root" \
    -o "lowerdir=$above$REPOS/$pool:$IMAGES/$family,upperdir=$folder/upper,workdir=$folder/work"
  give_identity "$1" "$folder/root"
  spare_the_cpu "$folder/root"
  [[ $kind != debian ]] || offer_only_debians_etcd "$folder/root"
  ! has_kubelet "$1" || install_kubelet "$folder"

  ip netns add "$name"
  ip link add "$name" type veth peer name eth0 netns "$name"
  ip link set "$name" master lab up
  ip -netns "$name" -batch - <<NETWORK
address add $(address_of "$1")/24 dev eth0
link set eth0 up
route add default via 192.0.2.1
NETWORK

  power_on "$name"
  [[ $pool != debian ]] || "$LAB/bin/on" "$name" lab-repo index
}

# Usage: power_on NAME
power_on() {
  local name=$1 folder=$LAB/hosts/$1
  (
    join_cgroup "$name"
    # nspawn mounts /sys before it joins the network, and /sys/class/net would show the controller's.
    # The clock and the kernel's modules are the machine's, and a new time zone alone would move that clock.
    SYSTEMD_NSPAWN_LOCK=0 exec nsenter --net="/run/netns/$name" \
      systemd-nspawn --boot --quiet --directory="$folder/root" --machine="$name" \
      --register=no --keep-unit --network-namespace-path="/run/netns/$name" --capability=all \
      --drop-capability=CAP_SYS_TIME,CAP_SYS_MODULE \
      --resolv-conf=off --timezone=off --link-journal=no --console=passive
  ) >"$folder/log" 2>&1 &
  await_host "$name" $!
}

# Usage: give_identity NUMBER ROOT
give_identity() {
  local home
  echo "host$1" >"$2/etc/hostname"
  grep -v '^127.0.1.1' "$LAB/etc-hosts" >"$2/etc/hosts"
  ssh-keygen -q -t ed25519 -N '' -C '' -f "$2/etc/ssh/ssh_host_ed25519_key"
  echo "host$1,$(address_of "$1") $(<"$2/etc/ssh/ssh_host_ed25519_key.pub")" >>"$LAB/known_hosts"
  for home in "$2"/{root,home/deploy,home/guarded,home/app}; do
    mkdir -p "$home/.ssh"
    cp "$LAB/id_ed25519.pub" "$home/.ssh/authorized_keys"
    chown -R --reference="$home" "$home/.ssh"
  done
}

# Usage: spare_the_cpu ROOT. A dozen hosts share the machine's cores, and a test waits for them all.
spare_the_cpu() {
  local generators=(cryptsetup debug getty gpt-auto hibernate-resume integritysetup rc-local run system-update sysv veritysetup)
  local units=({dev-hugepages,sys-fs-fuse-connections,sys-kernel-{config,debug,tracing}}.mount proc-sys-fs-binfmt_misc.automount
    {cryptsetup,integritysetup,veritysetup,getty,remote-fs,initrd{,-switch-root}}.target systemd-{initctl,fsckd}.socket
    {kmod-static-nodes,modprobe@}.service systemd-ask-password-{console,wall}.path
    systemd-{binfmt,firstboot,journal-flush,machine-id-commit,pcrphase{,-sysinit},pstore,random-seed}.service
    systemd-{remount-fs,repart,sysext,sysusers,tmpfiles-setup-dev,update-utmp{,-runlevel}}.service)
  local masks=("${units[@]/#/system/}") name
  for name in "${generators[@]}"; do masks+=("system-generators/systemd-$name-generator"); done
  mkdir -p "$1"/etc/systemd/{system-generators,system.conf.d}
  # An empty file masks as well as a link does. Each reload of systemd reads all that is not masked.
  for name in "${masks[@]}"; do : >"$1/etc/systemd/$name"; done
  # It starts Perl for each installation, and no package here has questions to ask.
  rm -f "$1/etc/apt/apt.conf.d/70debconf"

  # Go's idle threads spin, and its collector and Python's run hardest while a program starts.
  printf '[Manager]\nDefaultEnvironment=GOMAXPROCS=1 GOGC=400\n' >"$1/etc/systemd/system.conf.d/lab.conf"
  for name in "$1"/etc/python3.*/sitecustomize.py; do
    [[ ! -f $name ]] || python_settings >"$name"
  done
}

# Ansible sends its library with each task, as source in a zip file. Python compiles it only once on a host
# that has the folder /run/compiled, which the tests make and the benchmarks do not.
python_settings() {
  cat <<'PYTHON'
import _imp, gc, marshal, os, zipimport
gc.set_threshold(100_000)

def compile_once(path, source, compile_source=zipimport._compile_source):
    kept = f"/run/compiled/{_imp.source_hash(0, source).hex()}"
    if not os.access("/run/compiled", os.W_OK):
        return compile_source(path, source)
    if not os.path.exists(kept):
        with open(f"{kept}.{os.getpid()}", "wb") as file:
            marshal.dump(compile_source(path, source), file)
        os.rename(file.name, kept)
    with open(kept, "rb") as file:
        return marshal.loads(file.read())

zipimport._compile_source = compile_once
PYTHON
}

# Usage: await_host NAME NSPAWN_PID. Records the host's init, which `on` enters.
await_host() {
  local init='' deadline=$((SECONDS + 120))
  while ((SECONDS < deadline)) && [[ -d /proc/$2 ]]; do
    # Once systemd listens, it is nspawn's only child.
    read -r init _ <"/proc/$2/task/$2/children" || true
    if [[ $init && -S /proc/$init/root/run/systemd/private ]]; then
      echo "$init" >"$LAB/$1.pid"
      echo "$2" >"$LAB/$1.nspawn"
      "$LAB/bin/on" "$1" timeout 120 systemctl start multi-user.target ssh.service
      return
    fi
    sleep 0.1
  done
  die "$1 did not boot: $(<"$LAB/hosts/$1/log")"
}
