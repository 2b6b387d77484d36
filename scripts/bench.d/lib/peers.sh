# shellcheck shell=bash disable=SC2154 # race.sh sets `hosts`.
# How the peers run the workload: every host at once, no facts, and no connection left from an earlier turn.

playbook=workload.yml

configure_peers() {
  local host
  mkdir -m 700 sockets
  export ANSIBLE_HOME=$PWD/.ansible XDG_DATA_HOME=$PWD/.data XDG_CACHE_HOME=$PWD/.cache
  VOLANT_PYTHON=$(dirname "$(command -v ansible-playbook)")/python
  export VOLANT_PYTHON VOLANT_BATCHING=true
  # Volant keeps its masters there. The mount is the lab's own, so no other's are used or closed.
  install -d -m 700 "/tmp/volant-cm-$EUID"
  mount --bind sockets "/tmp/volant-cm-$EUID"
  cat >ansible.cfg <<SETTINGS
[defaults]
inventory = $LAB/inventory.ini
forks = ${#hosts[@]}
interpreter_python = /usr/bin/python3
strategy_plugins = $("$VOLANT_PYTHON" -c 'import ansible_mitogen as m; print(m.__path__[0])')/plugins/strategy
[ssh_connection]
pipelining = true
control_path_dir = $PWD/sockets
SETTINGS
  {
    echo 'hosts = ['
    for host in "${hosts[@]}"; do
      echo "  ('$host', {'ssh_user': 'root', 'ssh_key': '$LAB/id_ed25519', 'ssh_known_hosts_file': '$LAB/known_hosts',"
      echo "    'ssh_allow_agent': False, 'ssh_look_for_keys': False}),"
    done
    echo ']'
  } >inventory.py
}

# Ends the masters that a peer keeps for its next run.
close_connections() {
  local socket
  for socket in sockets/*; do
    ssh -S "$socket" -O exit host1 2>/dev/null || true
  done
}

run_ansible() {
  ansible-playbook "$playbook"
}

after_ansible() {
  close_connections
}

run_mitogen() {
  ANSIBLE_STRATEGY=mitogen_free ansible-playbook "$playbook"
}

run_volant() {
  volant playbook -i "$LAB/inventory.ini" -f "${#hosts[@]}" "$playbook"
}

after_volant() {
  close_connections
}

run_pyinfra() {
  pyinfra -y --parallel "${#hosts[@]}" inventory.py deploy.py
}
