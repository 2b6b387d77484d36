//! The Ansible modules that a run calls, packed for its hosts before it starts.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use rollplay_agent::ansible::Entry;

use super::Options;
use super::preflight::play_targets;
use crate::ansible::{self, Installation, Source};
use crate::diag::{Diagnostic, Span};
use crate::graph::{Needs, Program, Selection};
use crate::inventory::Inventory;
use crate::transport::Work;

#[derive(Default)]
pub struct Bridge {
    pub(super) modules: HashMap<Source, Arc<Packed>>,
    /// The Python of Ansible itself, which also runs modules on the controller.
    pub(super) controller_python: Option<String>,
    /// The hosts that are known to come near such a module, each with whether it surely needs Python.
    pub(super) python_hosts: HashMap<Arc<str>, bool>,
}

pub struct Packed {
    pub entry: Entry,
    /// Has the bundle attached.
    pub work: Work,
    /// Of the module's own files, so that a resume is not stopped by another's.
    pub sha256: String,
    pub may_set_facts: bool,
}

impl Bridge {
    /// It needs no Ansible unless a step that the tags select calls such a module.
    pub fn prepare(
        program: &'static Program,
        inventory: &Inventory,
        options: &Options,
    ) -> Result<Self, Vec<Diagnostic>> {
        let needs = Needs::of(program, &Selection::new(program, &options.tags));
        let mut sources = IndexMap::new();
        for call in &needs.ansible_calls {
            sources.entry(call.source).or_insert(call.span);
        }
        let Some((_, first)) = sources.first() else { return Ok(Self::default()) };
        let directory = program.directory.on_disk(".").unwrap_or_default();
        let ansible =
            Installation::find(Path::new("."), &directory).map_err(|error| vec![refusal(&error, first)])?;
        let (mut files, mut errors) = (Vec::new(), Vec::new());
        for (source, span) in &sources {
            match ansible.module_files(source) {
                Ok(found) => files.push(found),
                Err(error) => errors.push(refusal(&error, span)),
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        let mut modules = HashMap::new();
        for bundle in ansible::bundles(&ansible, &files).map_err(|error| vec![refusal(&error, first)])? {
            let mut work = Work::default();
            work.attach_bytes(bundle.gzip);
            for (_, (source, module)) in
                sources.keys().zip(&files).enumerate().filter(|(number, _)| bundle.modules.contains(number))
            {
                let entry = Entry {
                    import_name: module.import_name.clone(),
                    ansible_version: ansible.version.clone(),
                    bundle_size: bundle.size,
                };
                let packed = Packed {
                    entry,
                    work: work.clone(),
                    sha256: module.sha256(),
                    may_set_facts: module.may_set_facts(),
                };
                modules.insert((*source).clone(), Arc::new(packed));
            }
        }
        Ok(Self {
            modules,
            controller_python: ansible.python,
            python_hosts: python_hosts(program, &needs, inventory, options),
        })
    }
}

fn python_hosts(
    program: &'static Program,
    needs: &Needs,
    inventory: &Inventory,
    options: &Options,
) -> HashMap<Arc<str>, bool> {
    let _run = options.secrets.enter();
    let is_chosen_later = program.assigned.contains("ansible_python_interpreter");
    let mut hosts = HashMap::new();
    for (play, target_hosts) in play_targets(program, needs, inventory, options).into_iter().enumerate() {
        let calls = needs.ansible_calls.iter().filter(|call| call.play == Some(play));
        let Some(is_sure) = calls.map(|call| call.is_sure && !is_chosen_later).max() else { continue };
        for host in target_hosts.into_iter().flatten() {
            *hosts.entry(host).or_default() |= is_sure;
        }
    }
    hosts
}

fn refusal(error: &ansible::Error, call: &Span) -> Diagnostic {
    Diagnostic::error("ansible", error.to_string()).at(call).maybe_help(error.help())
}
