//! Files on the controller that a playbook names, and that neither exist nor could be written first.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;

use super::Types;
use crate::diag::{Diagnostic, closest};
use crate::expr::{Directory, Term, TermKind, jinja};
use crate::graph::{Block, Node, NodeKind, Program, Step};
use crate::schema::{Transfer, Type};
use crate::syntax::Keyword;

pub(super) fn missing(program: &Program, types: &Types) -> Vec<Diagnostic> {
    let mut search = Search {
        program,
        types,
        entered: HashSet::new(),
        written: HashSet::new(),
        wrote_anything: false,
        may_have_ended: false,
        errors: vec![],
    };
    search.block(&program.main.body, FileUse { is_local: true, is_sure: true });
    // No step is known to come before the tasks that only another playbook calls.
    let called: HashSet<usize> = search.entered.iter().map(|(routine, _)| *routine).collect();
    for (_, routine) in program.routines.iter().enumerate().filter(|(id, _)| !called.contains(id)) {
        search.block(&routine.body, FileUse { is_local: false, is_sure: false });
    }
    search.errors
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FileUse {
    /// Its steps may run on the controller.
    is_local: bool,
    /// No condition stands before it.
    is_sure: bool,
}

/// Goes through the program in the order in which it runs.
struct Search<'a> {
    program: &'a Program,
    types: &'a Types,
    entered: HashSet<(usize, FileUse)>,
    /// The last part of each path that a step so far may have written.
    written: HashSet<OsString>,
    /// A step so far may have written any file on the controller.
    wrote_anything: bool,
    may_have_ended: bool,
    errors: Vec<Diagnostic>,
}

impl Search<'_> {
    fn block(&mut self, block: &Block, file_use: FileUse) {
        for node in &block.nodes {
            self.node(node, file_use);
        }
        if let Some(term) = &block.value {
            self.lookups(term, file_use);
        }
    }

    fn node(&mut self, node: &Node, mut file_use: FileUse) {
        let modifiers = &node.modifiers;
        let is_controller = |name: &str| ["localhost", "127.0.0.1"].iter().any(|local| name.contains(local));
        if let Some(target) = &modifiers.on {
            file_use.is_local = self.types.of(target).text().is_none_or(|name| is_controller(&name));
        }
        file_use.is_sure &= !self.may_have_ended;
        file_use.is_sure &=
            modifiers.when.is_none() && modifiers.tags.is_empty() && !modifiers.has(Keyword::IgnoreErrors);
        let inner = match &node.kind {
            NodeKind::Play(play) => {
                let hosts = self.types.of(&play.hosts).text();
                FileUse {
                    is_local: is_controller(hosts.as_deref().unwrap_or(play.hosts.span.text())),
                    ..file_use
                }
            }
            NodeKind::Do { rescue: None, .. } => file_use,
            _ => FileUse { is_sure: false, ..file_use },
        };
        for term in node.terms() {
            self.lookups(term, if matches!(node.kind, NodeKind::If { .. }) { inner } else { file_use });
        }
        match &node.kind {
            NodeKind::Constant(id) => self.lookups(&self.program.constants[*id].value, file_use),
            NodeKind::Step(step) => self.step(step, node, file_use),
            NodeKind::Call(call) if self.entered.insert((call.routine, file_use)) => {
                self.block(&self.program.routines[call.routine].body, file_use);
            }
            _ => {}
        }
        let ended_before = self.may_have_ended;
        for block in node.blocks() {
            self.block(block, inner);
        }
        if let NodeKind::Play(play) = &node.kind {
            for handler in &play.handlers {
                self.node(&handler.node, FileUse { is_sure: false, ..inner });
            }
            self.may_have_ended = ended_before;
        }
    }

    fn step(&mut self, step: &Step, node: &Node, file_use: FileUse) {
        self.may_have_ended |= step.module.name == "end";
        let term = |name| step.argument(name).and_then(|argument| argument.value.term());
        let is_remote = step.spread.is_some()
            || term("remote_src").is_some_and(|flag| self.types.of(flag).truth() != Some(false))
            || term("copy").is_some_and(|flag| self.types.of(flag).truth() != Some(true));
        match (step.module.transfer, term("src")) {
            // Which roles are searched is known only in the run.
            _ if step.caller_scope.is_ansible => {}
            (Transfer::Render, Some(source)) => self.require(source, &step.caller_scope.directory, true),
            (Transfer::Upload, Some(source)) if !is_remote => {
                self.require(source, &step.caller_scope.directory, file_use.is_sure);
            }
            _ => {}
        }
        if step.only_reads() && step.module.transfer != Transfer::Download
            || node.modifiers.has(Keyword::Readonly)
        {
            return;
        }
        let is_local = file_use.is_local || step.module.transfer == Transfer::Download;
        self.wrote_anything |= is_local && step.spread.is_some();
        for argument in step.arguments.iter().filter(|argument| argument.parameter.name != "src") {
            let path = argument.value.term().and_then(|term| self.types.of(term).text());
            let last = path.as_deref().and_then(|path| Path::new(path).file_name());
            match (argument.parameter.kind, last) {
                (Type::Path | Type::String, Some(last)) => _ = self.written.insert(last.into()),
                (Type::CommandLine | Type::Script, _) => {
                    // A host may share the controller's disk.
                    let words =
                        argument.span.text().split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
                    self.written.extend(words.map(OsString::from));
                    self.wrote_anything |= is_local;
                }
                (Type::Path, _) => self.wrote_anything |= is_local,
                (Type::String, None) if argument.parameter.name == "dest" => self.wrote_anything |= is_local,
                _ => {}
            }
        }
    }

    fn lookups(&mut self, whole: &Term, file_use: FileUse) {
        let mut is_sure = file_use.is_sure;
        whole.walk(&mut |term| match &term.kind {
            TermKind::Conditional { .. }
            | TermKind::Comprehension(_)
            | TermKind::And(..)
            | TermKind::Or(..) => is_sure = false,
            TermKind::Filter(name, _) if name == "default" || name == "d" => is_sure = false,
            TermKind::Function(name, arguments, caller_scope)
                if jinja::is_lookup(name) && !caller_scope.is_ansible =>
            {
                let [kind, paths @ ..] = arguments.positional.as_slice() else { return };
                let is_strict = arguments.named.iter().all(|(name, _)| name != "errors");
                match self.types.of(kind).text().as_deref() {
                    Some("pipe") => self.wrote_anything = true,
                    Some(kind @ ("file" | "template")) if is_strict => {
                        for path in paths {
                            self.require(path, &caller_scope.directory, is_sure || kind == "template");
                        }
                    }
                    _ => {}
                }
            }
            _ => {}
        });
    }

    /// By a step that names the file, or a directory above it that does not exist yet.
    fn may_be_written(&self, path: &str, directory: &Directory) -> bool {
        let mut absent =
            Path::new(path).ancestors().take_while(|above| !directory.exists(&above.to_string_lossy()));
        absent.any(|above| above.file_name().is_some_and(|name| self.written.contains(name)))
    }

    /// A file that the run may do without is an error only if one beside it has nearly its name.
    fn require(&mut self, term: &Term, directory: &Directory, is_needed: bool) {
        let Some(path) = self.types.of(term).text() else { return };
        if self.wrote_anything || directory.exists(&path) || self.may_be_written(&path, directory) {
            return;
        }
        let meant = similar_file(&path, directory);
        if is_needed || meant.is_some() {
            let error =
                Diagnostic::error("missing-file", format!("there is no file {}", directory.name_of(&path)));
            let help = meant.map_or_else(
                || "a path on the controller starts at the directory of the file that names it".into(),
                |meant| format!("did you mean `{meant}`?"),
            );
            self.errors.push(error.at(&term.span).help(help));
        }
    }
}

fn similar_file(path: &str, directory: &Directory) -> Option<String> {
    // Ansible looks in these too.
    if let Some(found) = ["templates", "files"]
        .map(|usual| format!("{usual}/{path}"))
        .into_iter()
        .find(|path| directory.exists(path))
    {
        return Some(found);
    }
    let (path, name) = (Path::new(path), Path::new(path).file_name()?.to_str()?);
    let beside = directory.on_disk(".")?.join(path.parent()?).read_dir().ok()?;
    let names = beside.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    // `peer.key` is no slip for `peer.crt`.
    let meant = closest(name, names.filter(|other| strsim::osa_distance(name, other) == 1))?;
    Some(path.with_file_name(meant).display().to_string())
}
