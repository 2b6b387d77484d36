//! Writes changes to the files that hold the member's settings, and checks that they arrive.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::changes::{Changes, append, replace};
use super::pod::StaticPod;
use super::service::Service;
use super::settings::{Settings, variable};
use crate::host::files::{Document, Writer};
use crate::host::{self, Context, Done, Result, Run};
use crate::modules::etcdctl::{Answer, Args};
use crate::modules::yedit;

/// Every member has it, so a container's new settings can stand beside it.
const ANCHOR: &str = "listen-peer-urls";

/// How a new setting is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Yaml,
    Manifest,
    EnvFile,
    DropIn,
    BesideAnchor,
}

pub fn destination(service: &Service, settings: &Settings) -> (Form, PathBuf) {
    let unit = &service.unit;
    let env_file = match unit.container() {
        Some(mut container) => container.env_files.pop(),
        None => unit.env_files().pop(),
    };
    let anchored =
        || settings.defined_in(&unit.files()).remove(ANCHOR)?.pop().filter(|_| unit.container().is_some());
    let drop_in =
        || (Form::DropIn, format!("/etc/systemd/system/{}.service.d/rollplay.conf", unit.name()).into());
    (settings.config_file.clone().map(|path| (Form::Yaml, path)))
        .or_else(|| service.pod.as_ref().map(|pod| (Form::Manifest, pod.manifest.clone())))
        .or(env_file.map(|path| (Form::EnvFile, path)))
        .or_else(|| anchored().map(|path| (Form::BesideAnchor, path)))
        .unwrap_or_else(drop_in)
}

pub fn configure(context: &Context, args: &Args) -> Result<Done<Answer>> {
    let service = Service::find(context, args);
    let before = Settings::merge(&service.next_start()?)?;
    let mut changes = Changes::of(args)?;
    changes.rename.retain(|old, _| before.get(old).is_some());
    changes.unset.retain(|name| before.get(name).is_some());
    // In YAML a value may be right, and of the wrong type.
    changes.set.retain(|name, value| before.config_file.is_some() || before.get(name) != Some(value));
    let mut wanted = before.values.clone();
    changes.apply_to(&mut wanted);
    let answer = Answer { settings: Some(wanted.clone()), ..Answer::default() };
    if changes.old_names().next().is_none() {
        return Ok(Done::unchanged(answer));
    }

    let (form, home) = destination(&service, &before);
    let done = match service.pod.as_ref().filter(|_| form == Form::Manifest) {
        Some(pod) => edit_manifest(context, pod, &changes, answer)?,
        None => host::Changes::to("etcd settings").track(context, |written| {
            for path in files_to_edit(&service, &before, &changes, &home)? {
                let file = Document::open_or_create(context, &path, true, true)?;
                let text = edit(file.text.clone(), &changes, form, path == home)?;
                written.wrote(file.save(context, &Writer::plain(), &text)?);
            }
            Ok(answer)
        })?,
    };
    if !context.dry {
        require_arrival(context, args, &changes, &wanted).map_err(|failure| failure.changed(done.changed))?;
    }
    Ok(done)
}

fn files_to_edit(
    service: &Service,
    settings: &Settings,
    changes: &Changes,
    home: &Path,
) -> Result<BTreeSet<PathBuf>> {
    let places = settings.defined_in(&service.files());
    let mut files: BTreeSet<_> = changes.set.keys().map(|_| home.to_owned()).collect();
    for (name, paths) in changes.old_names().filter_map(|name| places.get_key_value(name)) {
        if paths.is_empty() {
            return Err(format!(
                "no file of the unit {} sets {name}; change it by hand",
                service.unit.name()
            )
            .into());
        }
        files.extend(paths.iter().cloned());
    }
    Ok(files)
}

fn edit(text: String, changes: &Changes, form: Form, is_home: bool) -> Result<String> {
    if form == Form::Yaml {
        return changes.edit_yaml(text);
    }
    let mut text = changes.edit_text(text)?;
    for (name, value) in changes.set.iter().filter(|_| is_home) {
        let assignment = format!("{}={value}", variable(name));
        text = match form {
            Form::BesideAnchor => insert_beside_anchor(&text, name, value)?,
            Form::DropIn => {
                let section = text.is_empty().then(|| "[Service]".into());
                append(text, section.into_iter().chain([format!("Environment={assignment}")]))
            }
            _ => append(text, [assignment].into_iter()),
        };
    }
    Ok(text)
}

fn insert_beside_anchor(text: &str, name: &str, value: &str) -> Result<String> {
    let (anchor, assignment) = (variable(ANCHOR), format!("{}={value}", variable(name)));
    let forms = [
        (format!(r"(?<![\w-])(?=--?{ANCHOR}\b)"), format!("--{name}={value} ")),
        (format!(r#"(?<!\S)(?=(?:-e|--env)[ \t=]+["']?{anchor}\b)"#), format!("--env={assignment} ")),
        (format!(r"^(?=Environment=.*\b{anchor}=)"), format!("Environment={assignment}\n")),
    ];
    for (pattern, addition) in forms {
        let edited = replace(text, &pattern, &addition)?;
        if edited != text {
            return Ok(edited);
        }
    }
    Err(format!("the container has no --env-file, and no {ANCHOR} beside which to put {name}").into())
}

fn edit_manifest(
    context: &Context,
    pod: &StaticPod,
    changes: &Changes,
    answer: Answer,
) -> Result<Done<Answer>> {
    let edit = yedit::Args {
        path: pod.manifest.clone(),
        key: Some(format!("spec.containers[{}]", pod.index)),
        value: Some(changes.edit_container(pod.container())?),
        ..yedit::Args::default()
    };
    let done = edit.run(context)?;
    Ok(Done::new(done.changed, answer).with_diffs(done.diffs))
}

fn require_arrival(
    context: &Context,
    args: &Args,
    changes: &Changes,
    wanted: &BTreeMap<String, String>,
) -> Result<()> {
    let mut service = Service::find(context, args);
    if service.pod.is_none() && service.unit.exists() {
        context.process("systemctl").arg("daemon-reload").succeed()?;
        service = Service::find(context, args);
    }
    let launch = service.as_written()?;
    let after = Settings::merge(&launch)?;
    // What a script passes on cannot be seen until it runs.
    let renamed = changes.rename.values().filter(|_| !launch.is_partial);
    let mut names = changes.old_names().chain(renamed);
    match names.find(|name| after.values.get(*name) != wanted.get(*name)) {
        Some(name) => Err(format!(
            "after the edit, the member would start with {name} {}; change it by hand",
            after.get(name).map_or("unset".into(), |value| format!("set to {value}"))
        )
        .into()),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_setting_takes_the_form_of_the_file() {
        let changes = Changes { set: [("snapshot-count".into(), "5".into())].into(), ..Changes::default() };
        for (form, before, after) in [
            (Form::EnvFile, "ETCD_SNAPSHOT_COUNT=9\nA=1", "A=1\nETCD_SNAPSHOT_COUNT=5\n"),
            (Form::DropIn, "", "[Service]\nEnvironment=ETCD_SNAPSHOT_COUNT=5\n"),
            (
                Form::BesideAnchor,
                "Exec=etcd --listen-peer-urls=x",
                "Exec=etcd --snapshot-count=5 --listen-peer-urls=x",
            ),
            (
                Form::BesideAnchor,
                "run -e ETCD_LISTEN_PEER_URLS=x",
                "run --env=ETCD_SNAPSHOT_COUNT=5 -e ETCD_LISTEN_PEER_URLS=x",
            ),
            (
                Form::BesideAnchor,
                "Environment=ETCD_LISTEN_PEER_URLS=x",
                "Environment=ETCD_SNAPSHOT_COUNT=5\nEnvironment=ETCD_LISTEN_PEER_URLS=x",
            ),
        ] {
            assert_eq!(edit(before.into(), &changes, form, true).unwrap(), after);
        }
    }
}
