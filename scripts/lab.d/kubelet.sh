# shellcheck shell=bash
# A kubelet and containerd on a host, with no API server: it runs the static Pods in /etc/kubernetes/manifests.

# Usage: has_kubelet NUMBER
has_kubelet() {
  [[ $KUBELETS || $(kind_of "$1") == kubeadm ]]
}

# Usage: install_kubelet FOLDER. Before that host boots.
install_kubelet() {
  local root=$1/root files=$LAB_SCRIPTS/kubelet setting
  install -m 644 -t "$root/usr/lib/systemd/system" "$files"/{containerd,kubelet}.service
  install -D -m 644 "$files/containerd.toml" "$root/etc/containerd/config.toml"
  install -D -m 644 "$files/kubelet.yaml" "$root/var/lib/kubelet/config.yaml"
  install "$files/runc" "$root/usr/sbin"
  mkdir -p "$root"/etc/{kubernetes/manifests,containerd/certs.d/registry:5000}
  printf '%s\n' 'server = "http://registry:5000"' '[host."http://registry:5000"]' \
    >"$root/etc/containerd/certs.d/registry:5000/hosts.toml"

  # An overlay cannot keep its changes on another overlay.
  mkdir "$1/containerd" "$root/var/lib/containerd"
  mount --bind "$1/containerd" "$root/var/lib/containerd"

  # The kubelet insists on these values. The sysctls are the machine's, so it is shown files in their place.
  mkdir -p "$root/usr/local/lib/lab/sysctl"
  for setting in vm/{overcommit_memory=1,panic_on_oom=0} kernel/{panic=10,panic_on_oops=1,keys/root_max{keys=1000000,bytes=25000000}}; do
    echo "${setting#*=}" >"$root/usr/local/lib/lab/sysctl/$(basename "${setting%=*}")"
    echo "BindReadOnlyPaths=/usr/local/lib/lab/sysctl/$(basename "${setting%=*}"):/proc/sys/${setting%=*}"
  done >>"$root/usr/lib/systemd/system/kubelet.service"
}

# Usage: start_kubelet NUMBER
start_kubelet() {
  has_kubelet "$1" || return 0
  "$LAB/bin/on" "host$1" "systemctl --quiet enable --now containerd kubelet &&
    timeout 120 sh -c 'until curl -sf http://127.0.0.1:10248/healthz >/dev/null; do sleep 0.3; done' ||
    { journalctl -u containerd -u kubelet -n 30; exit 1; }"
}
