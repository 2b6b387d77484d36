//! The names that text written for Ansible sees: a host's variables, its facts, and Ansible's own.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use super::builtins::Hosts;
use super::{GATHERER, View};
use crate::expr::{Builtin, Evaluated};
use crate::run::Options;
use crate::value::{self, Lazy, LazyMap, Value};

/// The release of ansible-core whose behaviour `use ansible` follows.
const VERSION: [(&str, u8); 3] = [("major", 2), ("minor", 19), ("revision", 0)];

pub(super) fn flags(options: &Options) -> HashMap<&'static str, Value> {
    let listed = |tags: &[String]| tags.iter().map(String::as_str).collect::<Value>();
    let tags = if options.tags.only.is_empty() { vec!["all"].into() } else { listed(&options.tags.only) };
    let full = Value::from(VERSION.map(|(_, number)| number.to_string()).join("."));
    let parts = VERSION.map(|(part, number)| (part, Value::from(number)));
    let version = Value::from_pairs([("full", full.clone()), ("string", full)].into_iter().chain(parts));
    let mut flags = HashMap::from_iter([
        ("ansible_check_mode", options.dry.into()),
        ("ansible_diff_mode", options.diff.into()),
        ("ansible_verbosity", options.verbosity.into()),
        ("ansible_forks", options.forks.unwrap_or(5).into()),
        ("ansible_run_tags", tags),
        ("ansible_skip_tags", listed(&options.tags.skip)),
        ("ansible_version", version),
        ("ansible_managed", "Ansible managed".into()),
        ("ansible_playbook_python", options.bridge.controller_python.as_deref().unwrap_or("python3").into()),
    ]);
    let user = options.user.as_ref().or(options.configured.user.as_ref());
    flags.extend(user.map(|user| ("ansible_user", user.as_str().into())));
    flags.extend(options.configured.connection.as_deref().map(|kind| ("ansible_connection", kind.into())));
    flags
}

pub(super) struct AnsibleNames(pub View);

impl LazyMap for AnsibleNames {
    fn keys(&self) -> Vec<String> {
        let mut names = self.0.variable_names();
        names.extend(self.0.scoped.iter().flat_map(|scoped| scoped.names()));
        names.sort();
        names.dedup();
        names
    }

    fn get(&self, key: &str) -> Evaluated<Option<Value>> {
        let view = &self.0;
        let found = match &view.scoped {
            Some(scoped) => view.scoped_variable(scoped, key)?,
            None => view.variable(key)?,
        };
        found.map_or_else(|| view.magic(key), |found| Ok(Some(found)))
    }
}

impl View {
    fn magic(&self, name: &str) -> Evaluated<Option<Value>> {
        let world = &self.world;
        let file = || world.inventory(|inventory| inventory.file_of(&self.host));
        let run = |field: &str| world.run_now().get_attr(field).ok().filter(|found| !found.is_none());
        // Ansible makes up the connection's variables only for the task's own host.
        let is_own = !self.scoped.as_ref().is_some_and(|scoped| scoped.is_in_hostvars);
        Ok(match (name, name.strip_prefix("ansible_")) {
            ("inventory_hostname", _) => Some(Value::from(&self.host)),
            ("inventory_hostname_short", _) => self.host.split('.').next().map(Value::from),
            ("inventory_file", _) => file().as_deref().map(path_value),
            ("inventory_dir", _) => file().as_deref().and_then(Path::parent).map(path_value),
            ("ansible_inventory_sources", _) => Some(file().as_deref().map(path_value).into_iter().collect()),
            ("playbook_dir", _) => self.playbook_directory().canonicalize().ok().as_deref().map(path_value),
            ("group_names", _) => Some(self.groups()),
            ("vars", _) => Some(self.builtin(Builtin::Variables)),
            ("hostvars", _) => {
                let show: fn(Self) -> Value = match self.scoped {
                    Some(_) => |view| Lazy::value(AnsibleNames(view.in_hostvars())),
                    None => |view| Lazy::value(AnsibleNames(view)),
                };
                Some(Lazy::value(Hosts(Arc::clone(world), show)))
            }
            ("ansible_play_hosts", _) => run("play_hosts"),
            ("ansible_play_batch" | "play_hosts", _) => {
                let batch = run("batch").and_then(|batch| value::items(&batch.get_attr("hosts").ok()?));
                let live = run("play_hosts").as_ref().and_then(value::items).unwrap_or_default();
                batch.map(|batch| batch.into_iter().filter(|host| live.contains(host)).collect())
            }
            ("ansible_limit", _) => {
                run("limit").as_ref().and_then(value::items).map(|hosts| joined(&hosts).into())
            }
            ("ansible_host" | "ansible_ssh_host", _) if is_own => Some(self.address()?),
            ("ansible_ssh_user", _) if is_own => AnsibleNames(self.clone()).get("ansible_user")?,
            ("ansible_connection", _) if world.inventory(|all| all.is_implicit_localhost(&self.host)) => {
                Some("local".into())
            }
            ("ansible_connection", _) if is_own => {
                Some(world.flags.get(name).cloned().unwrap_or("ssh".into()))
            }
            ("ansible_user", _) if !is_own => None,
            _ if let Some(flag) = world.flags.get(name) => Some(flag.clone()),
            ("ansible_facts", _) => Some(self.facts()?),
            // Asked first, so that an unset `ansible_port` and the like cost no connection.
            _ if is_fact(name) && ["ansible_local", "discovered_interpreter_python"].contains(&name) => {
                self.fact(name)?
            }
            (_, Some(fact)) if is_fact(fact) || world.has_facts(&self.host) => self.fact(fact)?,
            _ => match Builtin::named(name) {
                Some(Builtin::Host | Builtin::Inventory | Builtin::Run) if self.scoped.is_some() => None,
                builtin => builtin.map(|builtin| self.builtin(builtin)),
            },
        })
    }
}

fn joined(hosts: &[Value]) -> String {
    hosts.iter().map(Value::to_string).collect::<Vec<_>>().join(",")
}

pub(super) fn path_value(path: &Path) -> Value {
    path.display().to_string().into()
}

fn is_fact(name: &str) -> bool {
    crate::schema::module(GATHERER).is_some_and(|setup| setup.result.iter().any(|fact| fact.name == name))
}
