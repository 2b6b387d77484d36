//! Runs an Ansible module under the host's Python.

mod answer;
mod cache;
mod interpreter;
mod python;

use serde_json::{Value, json};

use self::interpreter::Interpreter;
use super::{Context, OrFail, Result};
use crate::ansible::{ASSEMBLE, Call};
use crate::custom::{self, Behavior};
use crate::protocol::{Fields, Reply, Stream};

pub(super) fn probe(context: &Context, args: Fields) -> Result<Reply> {
    let wanted = serde_json::from_value(args.into()).or_fail("bad arguments")?;
    python::command_line(context, &wanted).map(|_| Reply::default())
}

pub(super) fn run(context: &Context, args: Fields) -> Result<Reply> {
    let Call { call: custom::Call { contract, mut arguments }, entry, python } =
        serde_json::from_value(args.into()).or_fail("bad arguments")?;
    if entry.import_name == ASSEMBLE
        && arguments.get("remote_src").is_some_and(|given| !answer::is_true(given))
    {
        return Err(
            "`remote_src=false` needs Ansible's action plugin; copy the fragments to the host first".into()
        );
    }
    let python = python::command_line(context, &python)?;
    let (bundle, scratch) = (cache::bundle(context, entry.bundle_size)?, cache::scratch()?);
    let settings = [
        ("check_mode", context.dry.into()),
        ("diff", context.diff.into()),
        // Otherwise the module writes its arguments to the host's log.
        ("no_log", true.into()),
        ("module_name", entry.import_name.rsplit('.').next().into()),
        ("version", entry.ansible_version.as_str().into()),
        ("remote_tmp", scratch.to_string_lossy().into()),
        ("keep_remote_files", false.into()),
        ("shell_executable", "/bin/sh".into()),
        ("selinux_special_fs", json!(["fuse", "nfs", "vboxsf", "ramfs", "9p", "vfat"])),
    ];
    arguments.extend(settings.map(|(name, value): (_, Value)| (format!("_ansible_{name}"), value)));
    let input = json!({"ANSIBLE_MODULE_ARGS": arguments}).to_string();
    // A module that gave no usable answer may have done any part of its work.
    let may_have_changed = !(context.dry || context.readonly || contract.behavior == Behavior::Reads);
    let ended =
        Interpreter::for_step(context, &python, &bundle, &scratch)?.run(context, &entry.import_name, &input);
    let ended = ended.map_err(|failure| failure.changed(may_have_changed))?;
    if context.stream && !ended.stderr.is_empty() {
        context.peer.output(Stream::Stderr, ended.stderr.as_bytes());
    }
    answer::reply(&contract, ended, context).map_err(|failure| failure.changed(may_have_changed))
}
