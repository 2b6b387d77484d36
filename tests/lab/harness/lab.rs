use std::ffi::OsStr;
use std::fmt::Debug;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::{Host, Output, needs};

/// The password that the user `guarded` gives to sudo.
pub const SUDO_PASSWORD: &str = "lab-password";

pub(super) const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    RedHat,
    Debian,
    /// Debian with Python, which Ansible and pip need, and a firewalld that is not started.
    Python,
}

/// How a member is installed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Package,
    /// Laid out as kubespray does it. The member on `host1` is `etcd1`.
    Tarball,
    /// A static Pod that kubeadm made, under a real kubelet.
    Kubeadm,
    /// A podman container under the unit `etcd_container`.
    Container,
    /// A podman container from `/etc/containers/systemd/etcd.container`.
    Quadlet,
    /// Debian's own packages, on a host of that family.
    Debian,
}

pub struct Builder {
    options: Vec<String>,
    count: usize,
    is_untouched: bool,
}

impl Builder {
    /// The default is Red Hat.
    pub fn family(self, family: Family) -> Self {
        self.families(&[family])
    }

    /// The hosts take these in turn.
    pub fn families(self, families: &[Family]) -> Self {
        self.list("--family", families)
    }

    /// The default is a package.
    #[track_caller]
    pub fn kind(self, kind: Kind) -> Self {
        self.kinds(&[kind])
    }

    /// The hosts take these in turn. Those that run an image bring the `registry` with them.
    #[track_caller]
    pub fn kinds(self, kinds: &[Kind]) -> Self {
        if kinds.contains(&Kind::Kubeadm) {
            needs::kubernetes();
        }
        self.list("--kind", kinds)
    }

    /// Every member has this flag from its first start. In the value, `{host}` and `{address}` are the member's.
    pub fn setting(self, name: &str, value: &str) -> Self {
        self.option("--setting", &format!("{name}={value}"))
    }

    /// Every host runs a kubelet, with no Pod unless its kind is kubeadm.
    #[track_caller]
    pub fn kubelets(mut self) -> Self {
        needs::kubernetes();
        self.options.push("--kubelets".into());
        self
    }

    /// Starts a cluster of a version such as `3.4` (its newest patch) or `3.4.16`, with mutual TLS.
    #[track_caller]
    pub fn etcd(self, version: &str) -> Self {
        needs::etcd(version);
        self.option("--etcd", version)
    }

    /// Puts only the first `count` hosts in the cluster and in the group `etcd`.
    pub fn members(self, count: usize) -> Self {
        self.option("--members", &count.to_string())
    }

    /// Runs a Kubernetes control plane on this host, as a client of the cluster that `etcd` starts.
    #[track_caller]
    pub fn kubernetes(self, host: usize) -> Self {
        needs::kubernetes();
        self.option("--kubernetes", &host.to_string())
    }

    /// `fleet.ini` in the lab's directory names so many addresses, which share the hosts.
    pub fn addresses(self, count: usize) -> Self {
        self.option("--addresses", &count.to_string())
    }

    /// The hosts can pull images such as `registry:5000/etcd:3.5.16`.
    pub fn registry(mut self) -> Self {
        self.options.push("--registry".into());
        self
    }

    /// The cluster speaks HTTP.
    pub fn plain(mut self) -> Self {
        self.options.push("--plain".into());
        self
    }

    /// The hosts have never seen rollplay. In a test, root's cache otherwise holds the agent.
    pub fn untouched(self) -> Self {
        Self { is_untouched: true, ..self }
    }

    fn option(mut self, name: &str, value: &str) -> Self {
        self.options.extend([name.into(), value.into()]);
        self
    }

    fn list(self, name: &str, items: &[impl Debug]) -> Self {
        let names: Vec<_> = items.iter().map(|item| format!("{item:?}").to_lowercase()).collect();
        self.option(name, &names.join(","))
    }

    #[track_caller]
    pub fn boot(self) -> Lab {
        let mut keeper = Command::new(format!("{CHECKOUT}/scripts/lab.d/keeper"));
        needs::choose_releases(&mut keeper);
        let mut keeper = keeper
            .args(["--hosts", &self.count.to_string()])
            .args(&self.options)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("the lab's keeper starts");
        let mut directory = String::new();
        BufReader::new(keeper.stdout.take().unwrap()).read_line(&mut directory).unwrap();
        let lab = Lab { keeper, directory: directory.trim_end().into(), count: self.count };
        assert!(!directory.is_empty(), "the lab did not boot; the reason is on standard error");
        if !self.is_untouched {
            lab.give_head_start();
        }
        lab
    }
}

/// Running hosts, and a controller's place beside them. All of it ends when this is dropped or the process dies.
pub struct Lab {
    keeper: Child,
    directory: PathBuf,
    count: usize,
}

impl Lab {
    /// A lab of `count` hosts, named `host1`, `host2` and so on.
    pub fn of(count: usize) -> Builder {
        Builder { options: Vec::new(), count, is_untouched: !cfg!(test) }
    }

    /// Counts from 1, as the names do.
    #[track_caller]
    pub fn host(&self, number: usize) -> Host<'_> {
        assert!((1..=self.count).contains(&number), "the lab has no host{number}");
        Host::new(self, number)
    }

    pub fn hosts(&self) -> impl Iterator<Item = Host<'_>> {
        (1..=self.count).map(|number| self.host(number))
    }

    /// Holds `inventory.ini`, `ssh_config`, `id_ed25519`, `known_hosts`, `pki/` and `work/`.
    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// A path in the controller's working directory.
    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.join("work").join(name)
    }

    /// Writes a file in the controller's working directory.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// A program that will run on the controller, in its working directory, with `$LAB` set.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(self.directory.join("bin/enter"));
        command.arg(program).env("LAB", &self.directory).current_dir(self.path("")).stdin(Stdio::null());
        command
    }

    /// Runs a shell command on the controller.
    pub fn try_sh(&self, script: &str) -> Output {
        Output::of(self.command("bash").args(["-c", script]))
    }

    /// The command lines of all that runs on the controller, daemons included.
    pub fn controller_processes(&self) -> Vec<String> {
        let cgroups = self.read("cgroups");
        let pids = fs::read_to_string(format!("{}/controller/cgroup.procs", cgroups.lines().next().unwrap()));
        pids.unwrap()
            .lines()
            .filter_map(|pid| fs::read_to_string(format!("/proc/{pid}/cmdline")).ok())
            .map(|arguments| arguments.replace('\0', " "))
            .collect()
    }

    #[track_caller]
    pub(super) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.directory.join(name))
            .unwrap_or_else(|error| panic!("the lab's {name}: {error}"))
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        // Waiting closes the keeper's standard input, which is its signal to clean up.
        let _ = self.keeper.wait();
    }
}
