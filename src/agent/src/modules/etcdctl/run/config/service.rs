//! The host's member: what starts it, and its process.

use std::path::PathBuf;

use super::pod::StaticPod;
use super::process::Process;
use super::settings::{Launch, Settings};
use super::unit::Unit;
use crate::host::{Context, Result};
use crate::modules::etcdctl::{Answer, Args};

pub struct Service {
    pub unit: Unit,
    /// If this is there, the unit is not the member's.
    pub pod: Option<StaticPod>,
    pub process: Option<Process>,
}

impl Service {
    pub fn find(context: &Context, args: &Args) -> Self {
        let unit = Unit::load(context, &args.unit);
        // A host whose member is a Pod may have the package too, for `etcdctl`.
        let is_unit = unit.is_active() || (args.unit != "etcd" && unit.exists());
        let pod = if is_unit { None } else { StaticPod::find(&args.manifest) };
        let mut service = Self { unit, pod, process: None };
        service.process = service.find_process();
        service
    }

    /// A container's process is no child of its unit, and a host may run a second etcd.
    fn find_process(&self) -> Option<Process> {
        let main = self.unit.main_pid().filter(|_| self.pod.is_none());
        if let Some(process) = main.and_then(|pid| Process::of(pid, "etcd")) {
            return Some(process);
        }
        let mut all = Process::all("etcd");
        if self.manager() == "none" {
            return all.pop().filter(|_| all.is_empty());
        }
        let launch = self.as_written().ok()?;
        let next = Settings::merge(&launch).ok()?;
        let shares_a_name = |process: &Process| {
            let Some(Ok(its)) = process.launch(&launch.view).map(|its| Settings::merge(&its)) else {
                return false;
            };
            its.get("listen-peer-urls") == next.get("listen-peer-urls")
                || its.get("name").is_some_and(|name| next.get("name") == Some(name))
        };
        let is_wrapped = launch.is_partial && self.unit.is_active();
        let place = (all.iter().position(|process| process.has_open_file_in(&next.wal_dir())))
            .or_else(|| {
                all.iter()
                    .position(|process| is_wrapped && process.unit().as_deref() == Some(self.unit.name()))
            })
            .or_else(|| all.iter().position(shares_a_name))?;
        Some(all.swap_remove(place))
    }

    fn manager(&self) -> &'static str {
        match (&self.pod, self.unit.exists()) {
            (Some(_), _) => "kubelet",
            (None, true) => "systemd",
            (None, false) => "none",
        }
    }

    /// What the files alone say.
    pub fn as_written(&self) -> Result<Launch> {
        self.pod.as_ref().map_or_else(|| self.unit.next_start(), |pod| Ok(pod.next_start()))
    }

    /// What the files do not tell is taken from the process.
    pub fn next_start(&self) -> Result<Launch> {
        let mut launch = self.as_written()?;
        if let Some(running) = self.running().filter(|_| launch.is_partial) {
            let is_computed = |value: &String| value.contains(['$', '`']);
            let mut flags = running.flags;
            flags.extend(launch.flags.into_iter().filter(|(_, value)| !is_computed(value)));
            let mut variables = running.variables;
            variables.extend(launch.variables);
            launch = Launch { variables, flags, ..launch };
        }
        Ok(launch)
    }

    pub fn running(&self) -> Option<Launch> {
        self.process.as_ref()?.launch(&self.as_written().map(|launch| launch.view).unwrap_or_default())
    }

    /// The process's settings, which the files may no longer have.
    pub fn current(&self) -> Result<Settings> {
        let running = self.running().and_then(|launch| Settings::merge(&launch).ok());
        running.map_or_else(|| Settings::merge(&self.as_written()?), Ok)
    }

    /// Every file that may hold a setting.
    pub fn files(&self) -> Vec<PathBuf> {
        self.pod.as_ref().map_or_else(|| self.unit.files(), |pod| vec![pod.manifest.clone()])
    }

    /// The runtime and the image.
    pub fn container(&self) -> Option<(String, String)> {
        match &self.pod {
            Some(pod) => Some((pod.kubelet.runtime().into(), pod.image().into())),
            None => self.unit.container().map(|container| (container.runtime, container.image)),
        }
    }

    pub fn binary(&self) -> PathBuf {
        let of_process = || self.process.as_ref()?.binary();
        self.pod
            .as_ref()
            .map(StaticPod::binary)
            .or_else(|| self.unit.binary())
            .or_else(of_process)
            .unwrap_or_else(|| "/usr/bin/etcd".into())
    }

    pub fn identify(&self) -> Answer {
        let (runtime, image) = self.container().unzip();
        let naming =
            |image: &String| if self.pod.is_some() { self.files() } else { self.unit.files_naming(image) };
        Answer {
            unit: Some(self.unit.name().into()),
            manager: Some(self.manager().into()),
            pod: self.pod.as_ref().map(StaticPod::describe),
            image_files: image.as_ref().map(naming),
            image,
            runtime,
            quadlet: self.unit.quadlet().filter(|_| self.pod.is_none()),
            pid: Some(self.process.as_ref().map_or(0, |process| process.pid)),
            process_unit: self.process.as_ref().and_then(Process::unit),
            ..Answer::default()
        }
    }
}
