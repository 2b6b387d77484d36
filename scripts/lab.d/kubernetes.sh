# shellcheck shell=bash
# A Kubernetes control plane on one host, which keeps its objects in the lab's etcd. There is no kubelet.

# Usage: start_kubernetes NUMBER PROGRAMS
start_kubernetes() {
  local name=host$1 root=$LAB/hosts/host$1/root address token deadline=$((SECONDS + 300))
  address=$(address_of "$1")
  token=$(openssl rand -hex 16)
  install -t "$root/usr/local/bin" "$2"/kube*

  # A CA apart from etcd's, so that either can be replaced alone.
  certify kubernetes-ca -addext keyUsage=critical,keyCertSign
  certify apiserver -CA "$LAB/pki/kubernetes-ca.crt" -CAkey "$LAB/pki/kubernetes-ca.key" \
    -addext "subjectAltName=DNS:$name,IP:$address" -addext basicConstraints=critical,CA:FALSE
  issue apiserver-etcd-client "DNS:$name"
  install -D -m 600 -t "$root/etc/kubernetes/pki" "$LAB"/pki/apiserver{,-etcd-client}.{crt,key}
  cp "$LAB/pki/kubernetes-ca.crt" "$root/etc/kubernetes/pki/ca.crt"
  cp "$LAB/pki/ca.crt" "$root/etc/kubernetes/pki/etcd-ca.crt"
  openssl ecparam -genkey -name prime256v1 -noout -out "$root/etc/kubernetes/pki/sa.key"
  echo "$token,admin,admin,system:masters" >"$root/etc/kubernetes/tokens.csv"

  kubeconfig "$address" "$token" | tee "$LAB/kubeconfig" >"$root/etc/kubernetes/admin.conf"
  kubectl_wrapper "$2/kubectl" "$LAB/kubeconfig" "$LAB/kubectl-cache" >"$LAB/bin/kubectl"
  mv "$root"/usr/local/{bin,lib}/kubectl
  kubectl_wrapper /usr/local/lib/kubectl /etc/kubernetes/admin.conf /tmp/kubectl-cache >"$root/usr/local/bin/kubectl"
  chmod +x "$LAB/bin/kubectl" "$root/usr/local/bin/kubectl"

  apiserver_unit "$address" >"$root/etc/systemd/system/kube-apiserver.service"
  controller_manager_unit >"$root/etc/systemd/system/kube-controller-manager.service"
  "$LAB/bin/on" "$name" 'systemctl --quiet enable --now kube-apiserver || { journalctl -u kube-apiserver -n 30; exit 1; }'
  until "$LAB/bin/kubectl" get --raw /readyz >/dev/null 2>&1; do
    ((SECONDS < deadline)) || die "the API server is not ready: $("$LAB/bin/on" "$name" journalctl -u kube-apiserver -n 30)"
    sleep 0.3
  done
  "$LAB/bin/on" "$name" systemctl --quiet enable --now kube-controller-manager
}

# Usage: kubectl_wrapper PROGRAM KUBECONFIG CACHE. No kubectl in the lab looks for the user's own cluster.
kubectl_wrapper() {
  printf '#!/bin/sh\nGOGC=off exec %q --kubeconfig=%q --cache-dir=%q "$@"\n' "$@"
}

# Usage: kubeconfig ADDRESS TOKEN
kubeconfig() {
  cat <<CONFIG
apiVersion: v1
kind: Config
current-context: lab
contexts: [{name: lab, context: {cluster: lab, user: admin}}]
users: [{name: admin, user: {token: "$2"}}]
clusters:
- name: lab
  cluster:
    server: https://$1:6443
    certificate-authority-data: $(base64 -w0 "$LAB/pki/kubernetes-ca.crt")
CONFIG
}

# Usage: apiserver_unit ADDRESS
apiserver_unit() {
  local pki=/etc/kubernetes/pki
  cat <<UNIT
[Service]
Type=notify
TimeoutStartSec=300
TimeoutStopSec=5
Restart=on-failure
ExecStart=/usr/local/bin/kube-apiserver --bind-address=$1 --advertise-address=$1 \\
  --etcd-servers=$(paste -sd, "$LAB/endpoints") --etcd-cafile=$pki/etcd-ca.crt \\
  --etcd-certfile=$pki/apiserver-etcd-client.crt --etcd-keyfile=$pki/apiserver-etcd-client.key \\
  --tls-cert-file=$pki/apiserver.crt --tls-private-key-file=$pki/apiserver.key --client-ca-file=$pki/ca.crt \\
  --token-auth-file=/etc/kubernetes/tokens.csv --authorization-mode=RBAC \\
  --service-account-key-file=$pki/sa.key --service-account-signing-key-file=$pki/sa.key \\
  --service-account-issuer=https://$1:6443 --service-cluster-ip-range=198.51.100.0/24 \\
  --disable-admission-plugins=ServiceAccount --allow-privileged --shutdown-watch-termination-grace-period=1s

[Install]
WantedBy=multi-user.target
UNIT
}

controller_manager_unit() {
  cat <<'UNIT'
[Service]
Restart=on-failure
ExecStart=/usr/local/bin/kube-controller-manager --kubeconfig=/etc/kubernetes/admin.conf --secure-port=0 \
  --leader-elect=false --controllers=garbagecollector,statefulset,namespace,disruption

[Install]
WantedBy=multi-user.target
UNIT
}
