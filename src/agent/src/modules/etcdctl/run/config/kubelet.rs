//! What the running kubelet was told about static Pods and its container runtime.

use std::fs;
use std::path::{Path, PathBuf};

use super::process::Process;
use super::syntax;

#[derive(Default)]
pub struct Kubelet {
    pub is_running: bool,
    pub manifests: Option<PathBuf>,
    endpoint: Option<String>,
}

impl Kubelet {
    pub fn find() -> Self {
        let Some(Process { flags, .. }) = Process::all("kubelet").pop() else { return Self::default() };
        let text = flags.get("config").and_then(|path| fs::read_to_string(path).ok());
        let file = text.and_then(|text| syntax::yaml(&text).ok()).unwrap_or_default();
        let setting = |flag: &str, key: &str| flags.get(flag).or(file.get(key)).cloned();
        Self {
            is_running: true,
            manifests: setting("pod-manifest-path", "staticPodPath").map(PathBuf::from),
            endpoint: setting("container-runtime-endpoint", "containerRuntimeEndpoint"),
        }
    }

    pub fn socket(&self) -> &str {
        // Before 1.24 the kubelet made this socket for docker, and needed no endpoint.
        const DOCKER: &str = "/var/run/dockershim.sock";
        let usual = if Path::new(DOCKER).exists() { DOCKER } else { "/run/containerd/containerd.sock" };
        self.endpoint.as_deref().map_or(usual, |endpoint| endpoint.trim_start_matches("unix://"))
    }

    /// CRI-O shares its images with podman.
    pub fn runtime(&self) -> &'static str {
        match self.socket().rsplit('/').next().unwrap_or_default() {
            name if name.contains("crio") => "podman",
            name if name.contains("docker") => "docker",
            _ => "containerd",
        }
    }
}
