//! A member that the kubelet runs from a manifest.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::container::View;
use super::kubelet::Kubelet;
use super::settings::Launch;
use super::syntax::{self, is_etcd};
use crate::host::files::paths;
use crate::modules::etcdctl::Pod;
use crate::yaml::tree;

/// Ends the name of the directory in which the library keeps the manifest of a member that it has stopped.
const STOPPED: &str = "stopped-by-rollplay";

pub struct StaticPod {
    pub manifest: PathBuf,
    /// The place of etcd's container among the Pod's.
    pub index: usize,
    pub kubelet: Kubelet,
    data: Value,
    copies: Vec<PathBuf>,
}

impl StaticPod {
    /// `place` is a manifest or a directory of them.
    pub fn find(place: &Path) -> Option<Self> {
        let kubelet = Kubelet::find();
        let places = std::iter::once(place).chain(kubelet.manifests.as_deref());
        let stopped = |place: &Path| place.components().as_path().with_added_extension(STOPPED);
        let pod =
            places.flat_map(|place| [place.to_owned(), stopped(place)]).find_map(|place| Self::at(&place))?;
        Some(Self { kubelet, ..pod })
    }

    fn at(place: &Path) -> Option<Self> {
        if place.is_file() {
            return Self::read(place);
        }
        let is_hidden =
            |path: &PathBuf| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let files = paths::children(place).ok()?.into_iter().filter(|path| !is_hidden(path));
        // `etcd.yaml` comes before `etcd.yaml.bak` and `etcd-events.yaml`.
        let rank = |pod: &Self| (pod.data["metadata"]["name"] != "etcd", pod.manifest.as_os_str().len());
        let mut pods: Vec<_> = files.filter_map(|path| Self::read(&path)).collect();
        pods.sort_by_key(rank);
        let mut pods = pods.into_iter();
        let pod = pods.next()?;
        let copies = pods.filter(|other| other.name() == pod.name()).map(|other| other.manifest).collect();
        Some(Self { copies, ..pod })
    }

    fn read(path: &Path) -> Option<Self> {
        let text = fs::read_to_string(path).ok()?;
        Self::parse(path, text.trim_start_matches('\u{feff}'))
    }

    pub fn parse(path: &Path, text: &str) -> Option<Self> {
        let data = tree::documents(text, false).ok()?.into_iter().next()?.value;
        let index =
            items(&data["spec"]["containers"]).position(|container| !command(container).is_empty())?;
        Some(Self { manifest: path.into(), index, data, kubelet: Kubelet::default(), copies: Vec::new() })
    }

    pub fn container(&self) -> &Value {
        &self.data["spec"]["containers"][self.index]
    }

    pub fn image(&self) -> &str {
        text(&self.container()["image"])
    }

    pub fn binary(&self) -> PathBuf {
        command(self.container()).first().map_or("etcd", String::as_str).into()
    }

    /// As the kubelet's log directories start.
    fn name(&self) -> String {
        let metadata = &self.data["metadata"];
        format!("{}_{}", metadata["namespace"].as_str().unwrap_or("default"), text(&metadata["name"]))
    }

    pub fn next_start(&self) -> Launch {
        let entries = || items(&self.container()["env"]);
        let variables: BTreeMap<String, String> = entries()
            .filter_map(|entry| Some((text(&entry["name"]).into(), entry["value"].as_str()?.into())))
            .collect();
        let fill_in = |word: String| {
            variables.iter().fold(word, |word, (name, value)| word.replace(&format!("$({name})"), value))
        };
        let arguments: Vec<_> = command(self.container()).into_iter().skip(1).map(fill_in).collect();
        let is_partial = arguments.iter().any(|word| word.contains('$'))
            || entries().any(|entry| entry.get("valueFrom").is_some());
        Launch { flags: syntax::flags(&arguments), variables, view: self.view(), is_partial }
    }

    fn view(&self) -> View {
        let mount = |mount: &Value| {
            let volume =
                items(&self.data["spec"]["volumes"]).find(|volume| volume["name"] == mount["name"])?;
            let host = Path::new(volume["hostPath"]["path"].as_str()?).join(text(&mount["subPath"]));
            Some((mount["mountPath"].as_str()?.into(), host))
        };
        View {
            directory: self.container()["workingDir"].as_str().unwrap_or("/").into(),
            mounts: items(&self.container()["volumeMounts"]).filter_map(mount).collect(),
        }
    }

    pub fn describe(&self) -> Pod {
        let container = text(&self.container()["name"]);
        let fields = self.container().as_object().into_iter().flatten();
        Pod {
            manifest: self.manifest.clone(),
            copies: self.copies.clone(),
            container: container.into(),
            probes: fields
                .filter(|(name, _)| name.ends_with("Probe"))
                .map(|(name, probe)| (name.clone(), probe.clone()))
                .collect(),
            logs: format!("/var/log/pods/{}-*/{container}/*.log", self.name()),
            has_kubelet: self.kubelet.is_running,
            socket: self.kubelet.socket().into(),
        }
    }
}

/// The etcd binary and its arguments, even from inside `sh -c "…"`. Empty if the container runs another.
fn command(container: &Value) -> Vec<String> {
    let given: Vec<_> = items(&container["command"])
        .chain(items(&container["args"]))
        .map(|word| text(word).to_owned())
        .collect();
    match given.first() {
        Some(first) if is_etcd(first) => given,
        Some(first) if first.ends_with("sh") => {
            let script = given.last().map(|script| script.replace("\\\n", " ")).unwrap_or_default();
            let from_etcd = |line| -> Vec<_> {
                syntax::words(line).into_iter().skip_while(|word| !is_etcd(word)).collect()
            };
            script
                .lines()
                .map(from_etcd)
                .rfind(|words| words.get(1).is_none_or(|word| word.starts_with('-')) && !words.is_empty())
                .unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::super::settings::Settings;
    use super::*;

    const MANIFEST: &str = "metadata: {name: etcd, namespace: kube-system}
spec:
  containers:
  - {name: metrics, command: [exporter]}
  - name: etcd
    command: COMMAND
    env: [{name: ETCD_NAME, value: one}, {name: DATA, value: /data}]
    volumeMounts: [{name: disk, mountPath: /data, subPath: etcd}]
  volumes: [{name: disk, hostPath: {path: /srv}}]
";

    #[test]
    fn settings_come_from_the_command_or_from_a_shell_line() {
        for command in
            ["[etcd, '--data-dir=$(DATA)']", r#"[/bin/sh, -c, "cd /\nexec /bin/etcd --data-dir /data"]"#]
        {
            let pod =
                StaticPod::parse(Path::new("etcd.yaml"), &MANIFEST.replace("COMMAND", command)).unwrap();
            let settings = Settings::merge(&pod.next_start()).unwrap();
            assert_eq!((pod.index, settings.get("name")), (1, Some("one")));
            assert_eq!(settings.data_dir(), Path::new("/srv/etcd"));
        }
    }

    #[test]
    fn a_copy_beside_the_manifest_is_named_and_other_pods_are_not() {
        let directory = tempfile::tempdir().unwrap();
        let etcd = MANIFEST.replace("COMMAND", "[etcd]");
        let events = etcd.replacen("name: etcd", "name: events", 1);
        let api = MANIFEST.replace("COMMAND", "[kube-apiserver]");
        for (name, text) in
            [("etcd.yaml", &etcd), ("etcd.yaml.bak", &etcd), (".etcd", &etcd), ("e", &events), ("a", &api)]
        {
            fs::write(directory.path().join(name), text).unwrap();
        }
        let pod = StaticPod::at(directory.path()).unwrap().describe();
        assert_eq!(pod.manifest, directory.path().join("etcd.yaml"));
        assert_eq!(pod.copies, [directory.path().join("etcd.yaml.bak")]);
        assert_eq!(pod.logs, "/var/log/pods/kube-system_etcd-*/etcd/*.log");
    }
}
