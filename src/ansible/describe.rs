//! What `ansible-doc` says of modules, for the declarations that `import` writes.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use fancy_regex::Regex;
use serde_json::Value as Json;

use super::installation::output_of;
use super::routing::{Located, in_libraries};
use super::{Error, Installation, Search, Source, is_credential};

/// Stands for a free-form argument among the documented options.
const FREE_FORM: &str = "free_form";

#[derive(Debug, Clone)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub struct ModuleDoc {
    pub source: Source,
    pub summary: String,
    pub parameters: Vec<Parameter>,
    /// `parameters` may be incomplete: it has no documentation, or is a project's own.
    pub takes_any: bool,
    pub takes_free_form: bool,
    pub supports_check_mode: bool,
    pub is_read_only: bool,
    pub is_windows_only: bool,
    pub needs_action_plugin: bool,
}

#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: String,
    pub aliases: Vec<String>,
    pub is_required: bool,
    pub summary: String,
    pub is_secret: bool,
}

/// One answer for each name, as a task writes it. A project's own module is found even without Ansible.
pub fn describe(names: &[&str], search: &Search) -> Vec<Result<ModuleDoc, Error>> {
    if names.is_empty() {
        return vec![];
    }
    let project = search.project.as_deref().filter(|path| path.is_dir()).unwrap_or(Path::new("."));
    let ansible = Installation::find(project, project);
    let locate = |name: &&str| {
        let module = match &ansible {
            Ok(ansible) => ansible.locate(name, &search.collections, &search.libraries)?,
            Err(error) => Located::file(&in_libraries(name, &search.libraries).ok_or_else(|| error.clone())?),
        };
        if !module.is_powershell() && !module.needs_action_plugin() {
            module.require_python()?;
        }
        Ok(module)
    };
    let located: Vec<Result<Located, Error>> = names.iter().map(locate).collect();
    let mut documented: Vec<&Located> =
        located.iter().flatten().filter(|module| ansible.is_ok() && has_documentation(module)).collect();
    documented.sort_by_key(|module| module.is_legacy());
    let pages = pages(&documented, project);
    located.into_iter().map(|module| module.map(|module| summarise(&module, &pages))).collect()
}

fn has_documentation(module: &Located) -> bool {
    ["yml", "yaml"].iter().any(|extension| module.path.with_extension(extension).is_file())
        || module.read().is_ok_and(|text| text.contains("DOCUMENTATION"))
}

fn doc_name(module: &Located) -> String {
    match &module.source {
        Source::Named(name) => name.clone(),
        Source::File(path) => path.file_stem().unwrap_or_default().display().to_string(),
    }
}

/// By [`doc_name`]. One page that cannot be parsed fails the whole call, so then they are asked for in
/// parts. Those outside any collection, which come last, are the likeliest cause.
fn pages(modules: &[&Located], project: &Path) -> serde_json::Map<String, Json> {
    if modules.is_empty() {
        return serde_json::Map::new();
    }
    let mut command = Command::new("ansible-doc");
    command.current_dir(project).args(["--json", "--type", "module", "--playbook-dir", "."]);
    for module in modules.iter().filter(|module| module.is_legacy()) {
        if let Some(library) = std::path::absolute(&module.path).ok().as_deref().and_then(Path::parent) {
            command.arg("--module-path").arg(library);
        }
    }
    command.arg("--").args(modules.iter().map(|module| doc_name(module)));
    match output_of(&mut command).ok().and_then(|text| serde_json::from_str(&text).ok()) {
        Some(found) => found,
        None if modules.len() == 1 => serde_json::Map::new(),
        None => {
            let first_own = modules.iter().position(|module| module.is_legacy()).filter(|at| *at > 0);
            let (front, back) = modules.split_at(first_own.unwrap_or(modules.len() / 2));
            pages(front, project).into_iter().chain(pages(back, project)).collect()
        }
    }
}

fn summarise(module: &Located, pages: &serde_json::Map<String, Json>) -> ModuleDoc {
    let name = doc_name(module);
    let doc = pages.get(&name).map_or(&Json::Null, |page| &page["doc"]);
    let options = doc["options"].as_object().into_iter().flatten();
    let is_own = matches!(module.source, Source::File(_));
    let supports_check_mode = match doc["attributes"]["check_mode"]["support"].as_str() {
        Some(support) => support != "none",
        None => module.read().is_ok_and(|text| text.replace(' ', "").contains("supports_check_mode=True")),
    };
    ModuleDoc {
        source: module.source.clone(),
        summary: first_sentence(&doc["short_description"]),
        parameters: options
            .filter(|(name, _)| *name != FREE_FORM)
            .map(|(name, it)| parameter(name, it, is_own))
            .collect(),
        takes_any: is_own || doc.is_null(),
        takes_free_form: doc["options"].get(FREE_FORM).is_some(),
        supports_check_mode,
        // Only collections are held to this convention.
        is_read_only: !is_own && (name.ends_with("_info") || name.ends_with("_facts")),
        is_windows_only: module.is_powershell(),
        needs_action_plugin: module.needs_action_plugin() || !module.has_action && doc["has_action"] == true,
    }
}

fn parameter(name: &str, option: &Json, is_own: bool) -> Parameter {
    let aliases = option["aliases"].as_array().into_iter().flatten().filter_map(Json::as_str);
    let is_text = option["type"].as_str().is_none_or(|kind| kind == "str") && option.get("choices").is_none();
    Parameter {
        name: name.into(),
        aliases: aliases.map(str::to_owned).collect(),
        // A module may also take a required value from its environment, and nothing tests a project's documentation.
        is_required: option["required"] == true
            && !is_own
            && !option["description"].to_string().contains("E("),
        summary: first_sentence(&option["description"]),
        is_secret: is_text && (option["no_log"] == true || is_credential(name)),
    }
}

/// Of a text or a list of paragraphs, with markup such as `C(value)` as Markdown's code.
fn first_sentence(description: &Json) -> String {
    static MARKUP: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"\b(?:RV|[BCEILMOPRUV])\(([^)]*)\)").ok());
    let text = description.as_str().or(description[0].as_str()).unwrap_or_default();
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let plain =
        MARKUP.as_ref().and_then(|markup| markup.try_replacen(&text, 0, "`$1`").ok()).unwrap_or_default();
    let starts_sentence =
        |at: &usize| plain[at + 2..].starts_with(char::is_uppercase) && !plain[..*at].ends_with("e.g");
    let end = plain.match_indices(". ").map(|(at, _)| at).find(starts_sentence);
    end.map_or(&*plain, |at| &plain[..=at]).to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_page_gives_one_line_for_each_parameter_and_finds_the_secret_ones() {
        let doc = json!({
            "short_description": "Gather C(things)",
            "attributes": {"check_mode": {"support": "partial"}},
            "options": {
                "name": {"required": true, "aliases": ["db"], "description": ["Needs\n O(state=on), e.g. Foo. More."]},
                "login_password": {"type": "str", "description": "A password"},
                "update_password": {"type": "str", "choices": ["always"]},
                "reset_token": {"type": "bool"},
                "free_form": {},
            },
        });
        let pages = serde_json::Map::from_iter([("a.b.thing_info".into(), json!({"doc": doc}))]);
        let module = Located {
            source: Source::Named("a.b.thing_info".into()),
            ..Located::file(Path::new("/none.py"))
        };
        let found = summarise(&module, &pages);
        assert_eq!(found.summary, "Gather `things`");
        assert!(found.supports_check_mode && found.is_read_only && found.takes_free_form && !found.takes_any);
        let shown = found.parameters.iter().map(|it| (&*it.name, it.is_required, it.is_secret, &*it.summary));
        let expected = [
            ("name", true, false, "Needs `state=on`, e.g. Foo."),
            ("login_password", false, true, "A password"),
            ("update_password", false, false, ""),
            ("reset_token", false, false, ""),
        ];
        assert_eq!(shown.collect::<Vec<_>>(), expected);
        assert_eq!(found.parameters[0].aliases, ["db"]);
        assert!(summarise(&module, &serde_json::Map::new()).takes_any);
    }
}
