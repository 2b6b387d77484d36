use super::Host;

const UNIT: &str = "[Service]
ExecStartPre=-/usr/bin/podman rm --force etcd_container
ExecStart=/usr/bin/podman run --name etcd_container --rm --net=host \\
  -v /var/lib/etcd:/var/lib/etcd -v /etc/etcd:/etc/etcd:ro --env-file=/etc/etcd/etcd.conf \\
  --entrypoint=/usr/bin/etcd IMAGE
ExecStop=/usr/bin/podman stop etcd_container
Restart=always
RestartSec=5s

[Install]
WantedBy=multi-user.target
";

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

    /// The image of the container that is running.
    #[track_caller]
    pub fn etcd_image(&self) -> String {
        self.sh("podman ps --filter name=etcd_container --format '{{.Image}}' | grep .")
    }
}
