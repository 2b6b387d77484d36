use std::io::Write;
use std::process::{Command, Stdio};

use super::lab::CHECKOUT;
use super::{Lab, Output};

/// A way onto a host that depends on neither rollplay nor SSH.
pub struct Host<'lab> {
    lab: &'lab Lab,
    pub name: String,
    pub address: String,
}

impl<'lab> Host<'lab> {
    pub(super) fn new(lab: &'lab Lab, number: usize) -> Self {
        Self { lab, name: format!("host{number}"), address: format!("192.0.2.{}", 10 + number) }
    }

    /// A bash script that will run here as root.
    pub fn command(&self, script: &str) -> Command {
        let mut command = Command::new(self.lab.directory().join("bin/on"));
        command.args([&self.name, script]).env("LAB", self.lab.directory()).stdin(Stdio::null());
        command
    }

    pub fn try_sh(&self, script: &str) -> Output {
        Output::of(&mut self.command(script))
    }

    /// Runs a script that must succeed, and returns its output without the final newline.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let output = self.try_sh(script);
        assert!(output.code == Some(0), "on {}, `{script}` failed\n{output}", self.name);
        output.stdout.trim_end_matches('\n').into()
    }

    pub fn succeeds(&self, script: &str) -> bool {
        self.try_sh(script).code == Some(0)
    }

    #[track_caller]
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let script = format!("cat >{}", shlex::try_quote(path).unwrap());
        let mut cat = self.command(&script).stdin(Stdio::piped()).spawn().unwrap();
        cat.stdin.take().unwrap().write_all(content.as_ref()).unwrap();
        assert!(cat.wait().unwrap().success(), "could not write {path} on {}", self.name);
    }

    /// Ends all that runs here at once, and boots again from the same disk.
    #[track_caller]
    pub fn power_cycle(&self) {
        let script = format!("{CHECKOUT}/scripts/lab.d/power-cycle");
        Output::of(self.lab.command(script).arg(&self.name)).exits(0);
    }

    /// Whether it has shut down, as it does for a reboot too. `power_cycle` then starts it.
    pub fn is_off(&self) -> bool {
        !std::path::Path::new("/proc").join(self.lab.read(&format!("{}.pid", self.name)).trim()).exists()
    }

    /// Silently drops every packet to this address, until `reconnect`.
    #[track_caller]
    pub fn cut_off(&self, address: &str) {
        self.lab.try_sh(&format!("ip -netns {} route add blackhole {address}", self.name)).exits(0);
    }

    #[track_caller]
    pub fn reconnect(&self) {
        self.lab.try_sh(&format!("ip -netns {} route flush type blackhole", self.name)).exits(0);
    }

    pub fn bytes_received(&self) -> u64 {
        self.sh("cat /sys/class/net/eth0/statistics/rx_bytes").parse().unwrap()
    }

    /// The process of the etcd that is running, however it was installed.
    #[track_caller]
    pub fn etcd_pid(&self) -> u32 {
        self.sh("pgrep --oldest --exact etcd").parse().unwrap()
    }

    /// The version of the etcd that is running, which need not be the one installed.
    #[track_caller]
    pub fn etcd_version(&self) -> String {
        self.sh(&format!("/proc/{}/exe --version | sed -n 's/^etcd Version: //p' | grep .", self.etcd_pid()))
    }

    /// A number from the header of the member's answers.
    pub fn etcd_header(&self, field: &str) -> u64 {
        let answer: serde_json::Value =
            serde_json::from_str(&self.sh("lab-etcdctl get any -w json")).unwrap();
        answer["header"][field].as_u64().unwrap()
    }

    /// Makes the member's next start read this YAML file.
    #[track_caller]
    pub fn use_etcd_config_file(&self, path: &str) {
        self.sh(&format!(
            "systemctl cat etcd | sed 's,^ExecStart=.*,& --config-file {path},' >/run/unit && \\
             mv /run/unit /etc/systemd/system/etcd.service && systemctl daemon-reload"
        ));
    }

    /// Changes each time that the unit starts.
    #[track_caller]
    pub fn invocation(&self, unit: &str) -> String {
        self.sh(&format!("systemctl show --property=InvocationID --value {unit}"))
    }

    /// Takes a version such as `3.3` out of this host's repository.
    #[track_caller]
    pub fn hide_package(&self, name: &str, version: &str) {
        self.sh(&format!("lab-repo hide {name} {version}"));
    }

    /// Makes this host's repository offer, as `version`, an etcd that installs and will not start.
    #[track_caller]
    pub fn break_etcd_package(&self, version: &str) {
        self.sh(&format!("lab-repo break etcd {version}"));
    }

    /// Undoes hiding or breaking.
    #[track_caller]
    pub fn publish_package(&self, name: &str, version: &str) {
        self.sh(&format!("lab-repo offer {name} {version}"));
    }
}
