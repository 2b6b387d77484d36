//! Ansible's own variables, and its facts.

use super::translate::Translator;
use super::{Converted, Expression, Holds, Piece, unsupported};
use crate::schema;

pub const NO_LOCAL_FACTS: &str = "`.fact` files are not read; keep such values with `local_facts`";

/// Their values depend on the place, so the rest of the importer is asked.
const SPECIAL: [&str; 18] = [
    "ansible_failed_result",
    "ansible_failed_task",
    "ansible_limit",
    "ansible_loop",
    "ansible_managed",
    "ansible_play_batch",
    "ansible_play_hosts",
    "ansible_play_hosts_all",
    "ansible_play_name",
    "ansible_role_name",
    "ansible_run_tags",
    "ansible_skip_tags",
    "ansible_version",
    "inventory_dir",
    "inventory_file",
    "play_hosts",
    "playbook_dir",
    "role_path",
];

/// They describe Ansible itself, or are facts that rollplay does not gather.
const LACKING: [&str; 10] = [
    "bios_version",
    "cmdline",
    "config_file",
    "devices",
    "diff_mode",
    "forks",
    "inventory_sources",
    "playbook_python",
    "python",
    "verbosity",
];

impl Translator<'_> {
    /// `None` for an ordinary variable.
    pub fn magic(&mut self, name: &str) -> Converted<Option<Expression>> {
        if SPECIAL.contains(&name) || name == "role_name" {
            return match (self.names.special(name), name) {
                (Some(value), _) => Ok(Some(value)),
                (None, "ansible_managed") => Ok(Some(Expression::string("Ansible managed"))),
                (None, "role_name") => Ok(None),
                (None, _) => Err(no_counterpart(name)),
            };
        }
        if name == "ansible_local" {
            self.names.note(NO_LOCAL_FACTS);
        }
        let (builtin, value) = match name {
            "omit" => return Ok(Some(Expression::name(name, Holds::Unknown))),
            "groups" => ("groups", Expression::name(name, Holds::Groups)),
            "hostvars" => ("inventory", Expression::name("inventory", Holds::Hosts)),
            "ansible_check_mode" => ("run", Expression::name("run.dry", Holds::Bool)),
            "vars" => return Err(unsupported("`vars` cannot be used as a whole; name the variable")),
            _ => match of_host(own_host(), name, self.guarded)? {
                Some(value) => ("host", value),
                None => return Ok(None),
            },
        };
        self.needs(builtin);
        Ok(Some(value))
    }

    pub fn needs(&mut self, builtin: &'static str) {
        if self.locals.iter().any(|(_, read)| read.is_named(builtin)) {
            self.hidden.push(builtin);
        }
    }
}

pub fn own_host() -> Expression {
    Expression::name("host", Holds::Host)
}

fn no_counterpart(name: &str) -> crate::diag::Diagnostic {
    unsupported(format!("rollplay has nothing like `{name}`"))
}

/// What Ansible knows of every host by this name, or `None` for an ordinary variable.
pub fn of_host(host: Expression, name: &str, guarded: bool) -> Converted<Option<Expression>> {
    let word = |host: Expression, field| host.attribute(field).holding(Holds::Word);
    Ok(Some(match (name, name.strip_prefix("ansible_")) {
        ("inventory_hostname", _) => word(host, "name"),
        ("inventory_hostname_short", _) => {
            let parts = word(host, "name").filter("split", vec![Expression::string(".")]);
            parts.filter("first", vec![]).holding(Holds::Word)
        }
        ("group_names", _) => host.attribute("groups").holding(Holds::list(Holds::Word)),
        // A guard asks whether the inventory gives one.
        ("ansible_host" | "ansible_ssh_host", _) if !guarded => word(host, "address"),
        ("ansible_facts", _) => facts(host),
        (_, None) if name.starts_with("getent_") => fact(facts(host), name)?,
        (_, Some(bare)) => match fact(facts(host), bare) {
            Ok(found) => found,
            Err(_) if LACKING.contains(&bare) => return Err(no_counterpart(name)),
            Err(_) => return Ok(None),
        },
        _ => return Ok(None),
    }))
}

fn facts(host: Expression) -> Expression {
    host.attribute("facts").holding(Holds::Facts)
}

pub fn fact(facts: Expression, name: &str) -> Converted<Expression> {
    let name = if name == "ansible_local" { "local" } else { name };
    let known = schema::module("setup").and_then(|setup| setup.result.iter().find(|fact| fact.name == name));
    match known.map(|fact| Holds::of_type(fact.kind)) {
        Some(Holds::Text) => Ok(facts.attribute(name).holding(Holds::Word)),
        Some(holds) => Ok(facts.attribute(name).holding(holds)),
        None if is_interface(name) => Ok(facts.attribute("by_interface").attribute(name)),
        // Modules other than `setup` add these.
        None if matches!(name, "packages" | "services") || name.starts_with("getent_") => {
            Ok(facts.attribute(name).holding(Holds::Map))
        }
        None => Err(unsupported(format!("rollplay gathers no fact `{name}`"))),
    }
}

fn is_interface(name: &str) -> bool {
    const KINDS: [&str; 12] =
        ["bond", "br", "cni", "docker", "em", "eno", "enp", "ens", "eth", "tun", "wg", "wlan"];
    let is_numbered =
        |kind: &&str| name.strip_prefix(kind).is_some_and(|rest| rest.starts_with(char::is_numeric));
    name == "lo" || KINDS.iter().any(is_numbered)
}

/// `'ansible_' + name` as a key of a host names a fact.
pub fn computed_fact(host: &Expression, key: &Expression) -> Option<Expression> {
    let mut pieces = key.concatenated();
    let Some(Piece::Text(start)) = pieces.first_mut() else { return None };
    *start = start.strip_prefix("ansible_")?.to_owned();
    Some(facts(host.clone()).index(Expression::interpolation(pieces).unwrapped()))
}
