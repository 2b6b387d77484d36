//! The modules that rollplay lacks, which run through the user's own Ansible.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::Action;
use crate::ansible::{self, Error, ModuleDoc, Search, Source};
use crate::diag::did_you_mean;
use crate::import::jinja::{self, Converted, Expression, SPREAD, is_name, mistake, unsupported};
use crate::import::output::tree::{Kind, Parameter, Statement, doc_comment};
use crate::import::project::collection_at;

/// Starts of the names of modules for systems that rollplay does not run on, each with its system.
const OTHER_SYSTEMS: [(&[&str], &str); 8] = [
    (&["win_"], "Windows"),
    (&["homebrew", "launchd", "macports", "osx_defaults"], "macOS"),
    (&["openbsd_pkg", "pkgin", "pkgng", "portinstall", "sysrc", "syspatch"], "BSD"),
    (&["aix_", "installp", "pkg5", "pkgutil", "smartos_", "solaris_", "svr4pkg"], "AIX or Solaris"),
    (&["pacman"], "Arch Linux"),
    (&["apk"], "Alpine Linux"),
    (&["portage"], "Gentoo"),
    (&["zypper"], "SUSE"),
];

#[derive(Default)]
pub struct Catalogue {
    /// By the name that a task writes.
    known: IndexMap<String, Result<ModuleDoc, Error>>,
    wanted: IndexSet<String>,
}

impl Action {
    pub fn other_system(&self) -> Option<&'static str> {
        let name = self.written.rsplit('.').next().unwrap_or_default();
        let found =
            OTHER_SYSTEMS.iter().find(|(starts, _)| starts.iter().any(|start| name.starts_with(start)));
        let is_windows = ["ansible.windows.", "community.windows.", "microsoft."]
            .iter()
            .any(|start| self.written.starts_with(start));
        found.map(|(_, system)| *system).or(is_windows.then_some("Windows"))
    }

    /// The arguments for one of Ansible's modules, each by its documented name.
    pub fn foreign_arguments(&self, module: &ModuleDoc) -> Converted<Vec<jinja::Argument>> {
        let (mut arguments, mut unnameable) = (Vec::new(), Vec::new());
        for (name, node) in &self.arguments {
            let documented =
                module.parameters.iter().find(|known| known.name == *name || known.aliases.contains(name));
            if documented.is_none() && !module.takes_any {
                let hint = did_you_mean(name, module.parameters.iter().map(|known| &known.name));
                let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
                return Err(
                    mistake(format!("`{}` has no parameter `{name}`{hint}", self.module)).at(&node.span)
                );
            }
            // Ansible lets an alias win over the parameter's own name.
            let has_alias =
                |known: &ansible::Parameter| known.aliases.iter().any(|alias| self.argument(alias).is_some());
            if documented.is_some_and(|known| known.name == *name && has_alias(known)) {
                continue;
            }
            match (documented.map_or(name, |known| &known.name), jinja::value(node)?) {
                (name, value) if is_name(name) => arguments.push((Some(name.clone()), value)),
                (name, value) => unnameable.push((Expression::string(name), value)),
            }
        }
        if let Some(text) = &self.free_form {
            arguments.push((Some("_raw_params".into()), jinja::value(text)?));
        }
        arguments
            .extend((!unnameable.is_empty()).then(|| (Some(SPREAD.into()), Expression::Map(unnameable))));
        arguments.extend(self.spread_argument()?);
        Ok(arguments)
    }
}

impl Catalogue {
    /// Tells whether there was anything to ask.
    pub fn ask_ansible(&mut self, search: &Search) -> bool {
        let wanted = std::mem::take(&mut self.wanted);
        // The project may itself be the collection that it names.
        let is_own = |(collection, module): &(&str, &str)| {
            search.libraries.iter().any(|library| {
                library.join(format!("{module}.py")).is_file()
                    && library.parent().and_then(Path::parent).and_then(collection_at).as_deref()
                        == Some(collection)
            })
        };
        let asked = wanted
            .iter()
            .map(|name| name.rsplit_once('.').filter(is_own).map_or(&**name, |(_, module)| module));
        let answers = ansible::describe(&asked.collect::<Vec<_>>(), search);
        self.known.extend(wanted.into_iter().zip(answers));
        !self.known.is_empty()
    }

    pub fn find(&mut self, action: &Action) -> Converted<ModuleDoc> {
        let name = &action.written;
        let refusal = |why: String| Err(unsupported(why).at(&action.span));
        if !name.split('.').all(is_name) {
            return refusal(format!("there is no module `{name}`"));
        }
        match self.known.get(name) {
            Some(Ok(module)) if module.is_windows_only => refusal(format!("`{name}` runs only on Windows")),
            Some(Ok(module)) if module.needs_action_plugin => {
                action.foreign_arguments(module)?;
                refusal(format!("`{name}` does its work in a plugin of Ansible's on the controller"))
            }
            Some(Ok(module)) => Ok(module.clone()),
            Some(Err(Error::NoAnsible)) => refusal(format!(
                "`{name}` is no module of rollplay's; install Ansible and import again, to use its own"
            )),
            Some(Err(error @ (Error::NoSuchModule(_) | Error::NoCollection { .. }))) => {
                Err(mistake(format!("{error}; install what it needs, and import again")).at(&action.span))
            }
            Some(Err(error)) => refusal(error.to_string()),
            None => {
                self.wanted.insert(name.clone());
                refusal(format!("there is no module `{name}`"))
            }
        }
    }
}

/// `locate` gives the path by which the declaration names a file of the project.
pub fn declaration(name: &str, module: &ModuleDoc, locate: impl FnOnce(&Path) -> String) -> Statement {
    let parameter = |documented: &ansible::Parameter| Parameter {
        doc: documented.summary.clone(),
        name: documented.name.clone(),
        kind: if documented.is_secret { "secret" } else { "any" },
        default: (!documented.is_required).then(|| Expression::Literal(().into())),
    };
    let (named, others): (Vec<_>, Vec<_>) = module.parameters.iter().partition(|known| is_name(&known.name));
    let flag = match (module.is_read_only, module.supports_check_mode) {
        (true, _) => "readonly",
        (_, true) => "predicts",
        _ => "",
    };
    let source = match &module.source {
        Source::Named(name) => name.clone(),
        Source::File(file) => locate(file),
    };
    let takes_any = module.takes_any || module.takes_free_form || !others.is_empty();
    let kind = Kind::Module {
        name: name.into(),
        parameters: named.into_iter().map(parameter).collect(),
        takes_any,
        source,
        flag,
    };
    Statement::from(kind).below((!module.summary.is_empty()).then(|| doc_comment(&module.summary)))
}
