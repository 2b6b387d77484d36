# shellcheck shell=bash
# A member in a static Pod that kubeadm makes. Given the lab's CA, kubeadm issues the other certificates from it.

install_kubeadm() {
  local pki=/etc/kubernetes/pki/etcd config=/etc/kubernetes/kubeadm-config.yaml
  mkdir -p "$2$pki"
  cp "$LAB"/pki/ca.{crt,key} "$2$pki"
  kubeadm_config "$1" >"$2$config"
  write_lab_etcdctl "$1" "$2" "$(hidden_etcdctl "$2")" "$pki"/{ca.crt,healthcheck-client.{crt,key}}
  "$LAB/bin/on" "host$1" "for phase in 'certs '{etcd-{server,peer,healthcheck-client},apiserver-etcd-client} 'etcd local'; do
    said=\$(GOGC=off kubeadm init phase \$phase --config $config 2>&1) || { echo \"\$said\"; exit 1; }
  done"
  # The kubelet would restart a member that lacks /livez and /readyz. The kubeadm of its time asked for /health.
  if dpkg --compare-versions "$VERSION" lt 3.5.11; then
    sed -i -E 's,path: /(livez|readyz)$,path: /health,' "$2/etc/kubernetes/manifests/etcd.yaml"
  fi
}

# Usage: kubeadm_config NUMBER
kubeadm_config() {
  cat <<CONFIG
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
nodeRegistration:
  name: host$1
  criSocket: unix:///run/containerd/containerd.sock
localAPIEndpoint:
  advertiseAddress: $(address_of "$1")
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
etcd:
  local:
    imageRepository: registry:5000
    imageTag: $VERSION-0
    extraArgs:
CONFIG
  cluster_settings | with_given_settings "$1" | sed -E "s/'/''/g; s/^([^=]*)=(.*)/    - {name: \1, value: '\2'}/"
}

start_kubeadm() {
  await_cluster_version "$1" 'cat /var/log/pods/kube-system_etcd-*/etcd/*.log'
}
