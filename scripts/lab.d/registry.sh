# shellcheck shell=bash
# A read-only image registry beside the controller, which the hosts know as registry:5000.

# Usage: start_registry FOLDER [WITH_KUBEADM_IMAGES]
start_registry() {
  local root storage=$1/storage deadline=$((SECONDS + 120))
  if [[ ${2:-} ]]; then
    storage=/run/images
    mkdir "$storage"
    mount -t overlay lab "$storage" -o "lowerdir=$1/kubeadm:$1/storage"
  fi
  cat >"$LAB/registry.yml" <<CONFIG
version: 0.1
http: {addr: "192.0.2.1:5000"}
storage:
  filesystem: {rootdirectory: "$storage"}
  maintenance: {readonly: {enabled: true}, uploadpurging: {enabled: false}}
CONFIG
  "$1/docker-registry" serve "$LAB/registry.yml" >"$LAB/registry.log" 2>&1 &
  for root in "$LAB"/hosts/*/root; do
    echo '192.0.2.1 registry' >>"$root/etc/hosts"
    printf '%s\n' '[[registry]]' 'location = "registry:5000"' 'insecure = true' \
      >"$root/etc/containers/registries.conf.d/lab.conf"
  done
  until (: </dev/tcp/192.0.2.1/5000) 2>/dev/null; do
    ((SECONDS < deadline)) || die "the registry did not start: $(<"$LAB/registry.log")"
    sleep 0.1
  done
}
