# shellcheck shell=bash
# Run on the lab's controller. Makes host2 a second master, and host2 and host3 nodes whose kubelet only sleeps.
set -euo pipefail
pki=/etc/kubernetes/pki

# Usage: certify NAME SUBJECT [OPENSSL_OPTION]...
certify() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout "$1.key" -out "$1.crt" -subj "$2" \
    -CA "$LAB/pki/kubernetes-ca.crt" -CAkey "$LAB/pki/kubernetes-ca.key" -addext basicConstraints=CA:FALSE "${@:3}"
}

# Usage: send HOST FILE...
send() {
  tar -c "${@:2}" | on "$1" "mkdir -p $pki && tar -C $pki -x"
}

certify admin /O=system:masters/CN=admin
on host1 "sed -i 's|^users:.*|users:\n- name: admin\n  user:\n    client-certificate-data: $(base64 -w0 admin.crt)\n    client-key-data: $(base64 -w0 admin.key)|' /etc/kubernetes/admin.conf"
on host1 'tar -C / -c etc/kubernetes etc/systemd/system/kube-apiserver.service usr/local/bin/kube{ctl,-apiserver} usr/local/lib/kubectl' |
  on host2 'tar -C / -x && sed -i "/address=/s/192.0.2.11/192.0.2.12/g" /etc/systemd/system/kube-apiserver.service'
certify apiserver /CN=apiserver -addext subjectAltName=IP:192.0.2.12
send host2 apiserver.{crt,key}
on host2 'systemctl enable --quiet --now kube-apiserver'

cp "$LAB/pki/kubernetes-ca.crt" ca.crt
cp "$LAB/pki/kubernetes-ca.key" ca.key
send host1 ca.key
certify node /O=system:masters/CN=host3
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout other.key -out other.crt -subj /CN=other
cat other.crt >>ca.crt
send host3 ca.crt node.{crt,key}

for node in host2 host3; do
  printf '[Service]\nExecStart=sleep infinity\n' | on $node 'cat >/etc/systemd/system/kubelet.service && systemctl start kubelet'
  printf 'apiVersion: v1\nkind: Node\nmetadata: {name: %s}\n' $node | kubectl create --filename=-
done
kubectl cordon host2
# With no grace period, a Pod needs no kubelet to be deleted.
kubectl run loose --image=none --overrides='{"spec": {"nodeName": "host3", "terminationGracePeriodSeconds": 0}}'
printf '\n[masters]\nhost1\nhost2\n[nodes]\nhost2\nhost3\n' >>"$LAB/inventory.ini"
