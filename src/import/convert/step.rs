//! A task that calls a module.

use std::path::{Path, PathBuf};

use super::Converter;
use super::keywords::{loop_control, loop_of, repetition, verdicts};
use super::task::heading;
use crate::ansible::Source;
use crate::import::action::{Action, declaration};
use crate::import::jinja::{self, Converted, Expression, Piece};
use crate::import::output::tree::{Kind, Modifier, Statement};
use crate::import::output::{Document, identifier, is_identifier, numbered};
use crate::import::project::search;
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::syntax::Keyword;

/// They are about Ansible's own `ssh`.
const IDLE_FOR_RSYNC: [&str; 3] = ["use_ssh_args", "ssh_connection_multiplexing", "verify_host"];

impl Converter<'_> {
    pub fn step(&mut self, task: &Keywords, mut action: Action) -> Converted<Statement> {
        let mut modifiers = repetition(task)?;
        modifiers.extend(self.modifiers(task, Keyword::Vars)?);
        if action.is_local && task.get("delegate_to").is_none() {
            modifiers.push(Modifier::of(Keyword::On, Expression::string("localhost")));
        }
        let judged = verdicts(task)?;
        let is_plain = judged.is_empty() && task.get("notify").is_none();
        modifiers.extend(judged);
        self.background(task, &mut modifiers)?;
        self.add_module_defaults(&mut action)?;
        self.copy_files_of(task, &mut action)?;
        let call = match action.other_system() {
            Some(system) => {
                modifiers.retain(|Modifier(keyword, _)| {
                    !matches!(
                        keyword,
                        Keyword::FailedWhen | Keyword::Until | Keyword::Retries | Keyword::Delay
                    )
                });
                let why = format!("`{}` is for {system}, which rollplay does not run on", action.module);
                Expression::call("fail", vec![Expression::string(&why)])
            }
            // Ansible shows these only on request.
            None if action.module == "set_stats" => return Ok(Statement::default().below(heading(task))),
            None if action.module == "synchronize" => self.synchronize(&action)?,
            None => self.call(&action).or_else(|error| {
                modifiers.retain(|Modifier(keyword, _)| *keyword != Keyword::FailedWhen);
                self.failing(&task.node, error)
            })?,
        };
        if let Some(set) = as_set(&call).filter(|_| is_plain) {
            return Ok(Statement::from(set).with(modifiers).below(heading(task)));
        }
        Ok(Statement::from(Kind::Call(call)).with(label(task)?).with(modifiers))
    }

    fn background(&mut self, task: &Keywords, modifiers: &mut Vec<Modifier>) -> Converted<()> {
        let Some(limit) = task.get("async").filter(|limit| limit.text() != "0") else { return Ok(()) };
        modifiers.retain(|Modifier(keyword, _)| *keyword != Keyword::Timeout);
        modifiers.push(Modifier::of(Keyword::Timeout, jinja::value(limit)?));
        if task.get("poll").is_some_and(|poll| poll.text() == "0") {
            modifiers.push(Modifier(Keyword::Async, None));
            if task.get("register").is_none() {
                self.summary.differs(
                    &limit.span,
                    "the host waits for this job before it leaves the play, and its failure counts",
                );
            }
        }
        Ok(())
    }

    /// The innermost that names the module counts.
    fn add_module_defaults(&self, action: &mut Action) -> Converted<()> {
        for defaults in self.context.module_defaults.iter().rev() {
            for (name, arguments) in Keywords::of(defaults, "`module_defaults`")?.entries.iter() {
                let name = name.text();
                if name.starts_with("group/") && action.schema().is_none() {
                    return Err(refusal(
                        format!("cannot tell whether `{name}` of `module_defaults` has this module"),
                        arguments,
                    ));
                }
                if name.rsplit('.').next() == action.written.rsplit('.').next() {
                    let arguments = Keywords::of(arguments, "a module's defaults")?;
                    action.fall_back_on(
                        arguments.entries.iter().map(|(key, value)| (key.text().to_owned(), value.clone())),
                    );
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Ansible's own module stands in where ours lacks a parameter or a choice.
    fn call(&mut self, action: &Action) -> Converted<Expression> {
        action.call().or_else(|error| {
            let foreign = self.foreign_call(action);
            foreign.map_err(
                |own| if action.schema().is_some() && own.code != jinja::MISTAKE { error } else { own },
            )
        })
    }

    fn synchronize(&mut self, action: &Action) -> Converted<Expression> {
        let mut arguments = Vec::new();
        for (name, value) in
            action.arguments.iter().filter(|(name, _)| !IDLE_FOR_RSYNC.contains(&name.as_str()))
        {
            let value = yaml::literal_flag(value)
                .filter(|_| !matches!(&**name, "src" | "dest" | "dest_port" | "rsync_timeout"))
                .map_or_else(|| jinja::value(value), |flag| Ok(Expression::boolean(flag)))?;
            arguments.push((Some(name.clone()), value));
        }
        let source = action.argument("src").ok_or_else(|| jinja::mistake("`synchronize` needs `src`"))?;
        self.copy_path(source);
        let found = Expression::Call(
            "query".into(),
            vec![
                (None, Expression::string("first_found")),
                (None, jinja::value(source)?),
                (Some("skip".into()), Expression::boolean(true)),
            ],
        );
        arguments.extend((!source.text().starts_with('/')).then(|| (Some("found".into()), found)));
        arguments
            .push((Some("delegate".into()), jinja::inline("{{ ansible_delegated_host | default(none) }}")?));
        Ok(Expression::Call(
            format!("{}.synchronize", self.document.library(Path::new("std/rsync"), "rsync")),
            arguments,
        ))
    }

    fn foreign_call(&mut self, action: &Action) -> Converted<Expression> {
        let module = self.catalogue.find(action)?;
        let arguments = action.foreign_arguments(&module)?;
        let short = action.written.rsplit('.').next().unwrap_or_default();
        let is_other = |name: &str| self.modules.get(name).is_some_and(|known| known.source != module.source);
        let name = numbered(&identifier(short, "module"), is_other);
        let library = self.document.library(&self.modules_path(), "modules");
        self.summary.needs_ansible.insert(format!("the module `{short}`"));
        self.modules.entry(name.clone()).or_insert(module);
        Ok(Expression::Call(format!("{library}.{name}"), arguments))
    }

    fn modules_path(&self) -> PathBuf {
        self.project.playbook.with_file_name("ansible_modules.play")
    }

    pub fn declare_modules(&mut self) {
        let mut document = Document::at(self.modules_path());
        for (name, module) in std::mem::take(&mut self.modules) {
            if let Source::File(file) = &module.source {
                self.copy(file);
                self.copy(&search::directory_of(file).with_file_name("module_utils"));
            }
            let locate = |file: &Path| document.path_to(&self.output.place(&search::spelled(file)));
            let declared = declaration(&name, &module, locate);
            document.body.push(declared);
        }
        self.output.documents.extend((!document.body.is_empty()).then_some(document));
    }
}

fn as_set(call: &Expression) -> Option<Kind> {
    let Expression::Call(module, arguments) = call else { return None };
    let ("set_fact", [(None, Expression::Map(facts))]) = (module.as_str(), arguments.as_slice()) else {
        return None;
    };
    let [(name, value)] = facts.as_slice() else { return None };
    Some(Kind::Set(name.plain().filter(|name| is_identifier(name))?.to_owned(), value.clone()))
}

fn label(task: &Keywords) -> Converted<Option<Modifier>> {
    let control = loop_control(task)?;
    let item = control.get("label").filter(|label| label.scalar().is_some() && loop_of(task).is_some());
    let parts: Vec<_> = task.get("name").into_iter().chain(item).map(|part| part.text().trim()).collect();
    let text = parts.join(": ");
    let label = jinja::inline(&text).unwrap_or_else(|_| Expression::string(&text));
    Ok((!parts.is_empty())
        .then(|| Modifier::of(Keyword::As, Expression::interpolation(vec![Piece::Value(label)]))))
}
