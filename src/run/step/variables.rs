//! `set_fact` and `include_vars`, which give the host variables.

use std::path::{Path, PathBuf};

use super::arguments::Arguments;
use super::controller::{ControllerCall, term};
use crate::expr::jinja::perform_test;
use crate::inventory::{Variable, Variables, read_variable_files};
use crate::run::halt::Flow;
use crate::run::walk::{Attempt, Walker};
use crate::value::{self, Secret, Unknown, Value};

impl Walker {
    pub(super) async fn set_fact(
        &mut self,
        ControllerCall { node, step, completion, cx }: ControllerCall<'_>,
    ) -> Flow<Attempt> {
        let Some(given) = term(step, "facts") else { return Ok(Attempt::unknown()) };
        let facts = self.value(given, cx).await?;
        if Unknown::is(&facts) {
            return Ok(Attempt::unknown());
        }
        if value::entries(Secret::opened(&facts)).is_none() {
            return Ok(
                completion.step_failed(format!("`set_fact` takes a map, not {}", value::describe(&facts)))
            );
        }
        let facts = if cx.secret { Secret::wrap(facts) } else { facts };
        let attempt = Attempt::giving(false, [("ansible_facts", facts)]);
        // Under `use ansible` the task stores them, as they may be for other hosts. Its own verdicts see them too.
        if node.modifiers.ansible.is_none() || node.modifiers.result.is_some() {
            self.store_facts(node, self.host(), &attempt.value);
        }
        Ok(attempt)
    }

    pub(super) async fn include_vars(
        &mut self,
        ControllerCall { node, step, completion, cx }: ControllerCall<'_>,
    ) -> Flow<Attempt> {
        let Some(arguments) = self.arguments(node, step, &[], cx).await? else {
            return Ok(Attempt::unknown());
        };
        let directory =
            self.compute(&node.span, cx, |names| Ok(names.scope(&step.caller_scope).directory)).await?;
        let name = arguments.text("file").or(arguments.text("dir")).unwrap_or_default().trim();
        let Some(path) = directory.on_disk(name).filter(|path| path.exists()) else {
            return Ok(completion.step_failed(format!("there is no file of variables {name}")));
        };
        let files =
            if arguments.text("dir").is_some() { files_in(&path, &arguments) } else { Ok(vec![path]) };
        let read = |files: Vec<PathBuf>| {
            let all = files.iter().map(|file| read_variable_files(file).map_err(|error| error.to_string()));
            Ok((all.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect::<Variables>(), files))
        };
        let (mut variables, files) = match files.and_then(read) {
            Ok(read) => read,
            Err(why) => return Ok(completion.step_failed(why)),
        };
        if let Some(name) = arguments.text("name") {
            variables = Variables::from([(name.to_owned(), Variable::map_of(&variables))]);
        }
        for host in self.receivers(cx) {
            self.run.world.include(&host, variables.clone());
        }
        let files = files.iter().map(|file| Value::from(file.to_string_lossy())).collect();
        Ok(Attempt::giving(false, [("ansible_included_var_files", files)]))
    }
}

fn files_in(directory: &Path, arguments: &Arguments) -> Result<Vec<PathBuf>, String> {
    let depth = arguments.fields.get("depth").and_then(|depth| depth.as_u64()?.try_into().ok());
    let entries =
        walkdir::WalkDir::new(directory).max_depth(depth.filter(|depth| *depth > 0).unwrap_or(usize::MAX));
    let entries = entries
        .follow_links(true)
        .sort_by_key(|entry| (entry.file_type().is_dir(), entry.file_name().to_owned()));
    let endings =
        arguments.names("extensions").unwrap_or_else(|| ["json", "yaml", "yml"].map(String::from).into());
    let ignored = arguments.names("ignore_files").unwrap_or_default();
    let mut files = Vec::new();
    for entry in entries {
        let path = entry.map_err(|error| error.to_string())?.into_path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let matches = |pattern: &str| perform_test("search", &[(*name).into(), pattern.into()]);
        let mut is_wanted = path.is_file() && arguments.text("files_matching").map_or(Ok(true), matches)?;
        for pattern in &ignored {
            is_wanted &= !matches(&format!("{pattern}$"))?;
        }
        let is_known =
            path.extension().is_some_and(|completion| endings.iter().any(|known| completion == &**known));
        if is_wanted && !is_known && arguments.flag("ignore_unknown_extensions") != Some(true) {
            return Err(format!("{} does not end in {}", path.display(), endings.join(", ")));
        }
        files.extend((is_wanted && is_known).then(|| path.clone()));
    }
    Ok(files)
}
