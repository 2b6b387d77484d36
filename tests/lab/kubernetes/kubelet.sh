#!/bin/bash
# Stands in for a kubelet on a lab host: runs the static Pod with podman, and again whenever its manifest changes.
set -u
manifest=/etc/kubernetes/manifests/etcd.yaml

# A host may not manage cgroups, and podman does not pass its setting for that on to the containers of a Pod.
cat >/usr/local/bin/crun <<'CRUN'
#!/bin/bash
[[ $1 != --systemd-cgroup ]] || shift
exec /usr/bin/crun --cgroup-manager=disabled "$@"
CRUN
chmod +x /usr/local/bin/crun
mkdir -p /etc/containers/containers.conf.d
cat >/etc/containers/containers.conf.d/pods.conf <<'CONF'
[engine]
infra_image = "localhost/pause"
[engine.runtimes]
crun = ["/usr/local/bin/crun"]
CONF
mapfile -t libraries < <(ldd /usr/bin/sleep | grep -o '/lib[^ ]*')
tar -chP /usr/bin/sleep "${libraries[@]}" | podman import --change 'ENTRYPOINT ["/usr/bin/sleep","infinity"]' - localhost/pause

while sleep 0.5; do
  if [[ -e $manifest ]] && [[ $(grep -v "^#" $manifest) != "${running:-}" ]]; then
    wanted=$(grep -v "^#" $manifest) running=
    # Like a kubelet it tries again, as podman may fail to remove a container that is restarting.
    podman pod rm --force --time 0 --ignore etcd && podman kube play - <<<"$wanted" && running=$wanted
  fi
done
