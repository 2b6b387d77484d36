# shellcheck shell=bash disable=SC2154 # race.sh sets `hosts`.
# The workload, as each contender spells it: 20 rounds of five steps.

commands=$(printf '/bin/true; %.0s' {1..20})

# Usage: write_workload FOLDER. The folder may hold {{ host.name }}, for rollplay alone.
write_workload() {
  local round
  printf 'name = {{ label }}\nport = {{ 8000 + round }}\n' >app.conf.j2
  cat >workload.play <<PLAY
play "Workload" {
  hosts "all"
  for round in range(20) {
    let folder = "$1/{{ round }}"
    file(folder, state="directory", mode="0755")
    template("{{ folder }}/app.conf", src="app.conf.j2", mode="0644", vars={label: host.name})
    let settings = stat("{{ folder }}/app.conf")
    lineinfile("$1/sizes", line="{{ round }} has {{ settings.size }}", create=true, mode="0644")
    command("/bin/true")
  }
}
PLAY
  printf -- '- hosts: all\n  gather_facts: false\n  tasks:\n' >workload.yml
  printf 'from pyinfra import host\nfrom pyinfra.facts.files import File\nfrom pyinfra.operations import files, server\n' >deploy.py
  for round in {0..19}; do
    cat >>workload.yml <<YAML
    - file: {path: $1/$round, state: directory, mode: "0755"}
    - template: {dest: $1/$round/app.conf, src: app.conf.j2, mode: "0644"}
      vars: {label: "{{ inventory_hostname }}", round: $round}
    - stat: {path: $1/$round/app.conf, get_checksum: false, get_mime: false, get_attributes: false}
      register: settings
    - lineinfile: {path: $1/sizes, line: "$round has {{ settings.stat.size }}", create: true, mode: "0644"}
    - command: /bin/true
YAML
    # pyinfra reads this fact before it makes any change, so it needs two runs to converge.
    cat >>deploy.py <<PYTHON
files.directory("$1/$round", mode="755")
files.template("app.conf.j2", "$1/$round/app.conf", mode="644", label=host.name, round=$round)
settings = host.get_fact(File, "$1/$round/app.conf")
if settings:
    files.line("$1/sizes", line=f"$round has {settings['size']}")
server.shell("/bin/true")
PYTHON
  done
}

# One plain ssh for each host, all at once.
run_ssh() {
  local host job jobs=()
  for host in "${hosts[@]}"; do
    ssh -F "$LAB/ssh_config" "$host" "$commands" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job" || return; done
}

run_rollplay() {
  "$ROLLPLAY" run workload.play
}

# Every path under /srv/bench on every host, with its mode, owner and content.
state() {
  on_every_host 'hostname && cd /srv/bench && find . -printf "%p %y %m %u\n" | sort && grep -r "" . | sort'
}

# Usage: converge NAME... Lets each start from empty hosts, and compares what it leaves with what the first left.
converge() {
  local name
  for name in "$@"; do
    on_every_host 'rm -rf /srv/bench'
    [[ $name != pyinfra ]] || quietly run_pyinfra
    take_turn "$name"
    unset "times[$name]"
    [[ -f converged ]] || state >converged
    require_same_state "$name"
  done
}

require_same_state() {
  state | diff converged - >&2 || die "$1 left another state"
}
