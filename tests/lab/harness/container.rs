use super::Host;

const UNIT: &str = include_str!("../../../scripts/lab.d/kinds/etcd_container.service");

impl Host<'_> {
    /// Moves this host's member, with its data, into a podman container under the unit `etcd_container`.
    /// Its package stays installed, for `etcdctl`. The lab needs its `registry`.
    #[track_caller]
    pub fn containerize_etcd(&self, image: &str) {
        self.write("/etc/systemd/system/etcd_container.service", UNIT.replace("IMAGE", image));
        self.sh(&format!(
            "set -e; podman pull --quiet {image}
             test ! -f /etc/default/etcd || cp /etc/default/etcd /etc/etcd/etcd.conf
             systemctl --quiet disable --now etcd; systemctl --quiet enable --now etcd_container"
        ));
        super::wait_until("the container serves", || self.succeeds("lab-etcdctl endpoint health"));
    }

    /// The image of the container that is running, under podman or a kubelet.
    #[track_caller]
    pub fn etcd_image(&self) -> String {
        if self.succeeds("test -S /run/containerd/containerd.sock") {
            self.sh(&format!(
                "export CONTAINERD_NAMESPACE=k8s.io; id=$(ctr tasks list | awk '$2 == {} {{ print $1 }}')
                 ctr containers list id==$id | awk 'NR > 1 {{ print $2 }}' | grep .",
                self.etcd_pid()
            ))
        } else {
            self.sh("podman ps --filter name=etcd --format '{{.Image}}' | grep .")
        }
    }
}
