//! Every parameter of every module is compared with Ansible by a differential case, or has a reason why not.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::Action;
use crate::import::convert::action_of;
use crate::import::jinja::tests::yaml;
use crate::import::project::search;
use crate::import::project::yaml::Keywords;
use crate::schema::{self, Module};
use crate::value::yaml::{Kind, Node};

const DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/differential");

/// A module and one of its parameters.
type Pairs = BTreeSet<(&'static str, &'static str)>;

/// Modules that share their parameters count as one.
fn family(module: &Module) -> &'static str {
    match module.name {
        "apt" | "dnf" | "yum" => "package",
        "systemd" | "systemd_service" => "service",
        name => name,
    }
}

fn all_of(module: &'static Module) -> impl Iterator<Item = (&'static str, &'static str)> {
    module.params.iter().map(|field| (family(module), field.name))
}

fn note(action: &Action, module: &'static Module, used: &mut Pairs) {
    let named = action.arguments.iter().filter_map(|(name, _)| schema::parameter(module, name));
    let free = module.params.first().filter(|_| action.free_form.is_some());
    used.extend(named.chain(free).map(|field| (family(module), field.name)));
}

fn gather(node: &Node, used: &mut Pairs) {
    let action = Keywords::of(node, "").and_then(|task| action_of(&task)).ok();
    match (&node.kind, action.and_then(|action| Some((action.schema()?, action)))) {
        (_, Some((module, action))) => note(&action, module, used),
        (Kind::List(items), _) => items.iter().for_each(|item| gather(item, used)),
        (Kind::Map(entries), _) => entries.iter().for_each(|(_, value)| gather(value, used)),
        (Kind::Scalar(_), _) => {}
    }
}

/// Under each comment, lines of a module and its parameters. A module alone stands for all of them.
fn excused() -> Pairs {
    let (text, mut excused) =
        (fs::read_to_string(format!("{DIRECTORY}/uncompared.txt")).unwrap(), Pairs::new());
    for paragraph in text.split("\n\n") {
        assert!(paragraph.starts_with("# "), "no reason stands above:\n{paragraph}");
        for line in paragraph.lines().filter(|line| !line.starts_with('#')) {
            let (name, listed) = line.split_once(": ").unwrap_or((line, ""));
            let module = schema::module(name).unwrap_or_else(|| panic!("no module in `{line}`"));
            for name in listed.split_whitespace() {
                let field =
                    schema::parameter(module, name).unwrap_or_else(|| panic!("no `{name}` in `{line}`"));
                excused.insert((family(module), field.name));
            }
            excused.extend(all_of(module).filter(|_| listed.is_empty()));
        }
    }
    excused
}

#[test]
fn each_parameter_has_a_differential_case_or_a_reason() {
    let mut used = Pairs::new();
    for file in search::files_under(&Path::new(DIRECTORY).join("cases")) {
        if file.extension().is_some_and(|ending| ending == "yml") {
            gather(&yaml(&fs::read_to_string(file).unwrap()), &mut used);
        }
    }
    let excused = excused();
    let needless: Vec<_> = used.intersection(&excused).collect();
    assert!(needless.is_empty(), "these have a case, so take them out of uncompared.txt: {needless:?}");
    let all = schema::modules().flat_map(all_of);
    let bare: Pairs = all.filter(|pair| !used.contains(pair) && !excused.contains(pair)).collect();
    assert!(bare.is_empty(), "these need a case in {DIRECTORY}/cases, or a line in uncompared.txt: {bare:?}");
}
