//! From a host's `ansible_*` variables and the command line to the agent that runs a step.

use std::collections::BTreeMap;
use std::sync::Arc;

use rollplay_agent::ansible::Python;

use super::Options;
use super::world::{CONTROLLER, View};
use crate::diag::Diagnostic;
use crate::expr::{Directory, Evaluated};
use crate::transport::{Become, BecomeMethod, Machine, Password, Route, SshTarget};
use crate::value::{Blocked, Declared, Secret, Unknown, Value};

/// What `become` says.
#[derive(Clone, Default, PartialEq, Eq)]
pub enum RunAs {
    /// Nothing, so the inventory and `-b` decide.
    #[default]
    Unset,
    Login,
    User(Arc<str>),
}

/// Where a step goes, as far as the playbook says.
#[derive(Clone, PartialEq, Eq)]
pub struct Destination {
    pub host: Arc<str>,
    /// The controller itself, whatever an inventory entry named `localhost` says.
    pub controller: bool,
    pub run_as: RunAs,
    /// Connection variables that the playbook gives, in place of the host's own.
    pub variables: BTreeMap<String, String>,
}

impl Destination {
    pub fn plain(host: &Arc<str>, run_as: RunAs) -> Self {
        Self { host: Arc::clone(host), controller: false, run_as, variables: BTreeMap::new() }
    }
}

pub fn route(view: &View, destination: &Destination, options: &Options) -> Evaluated<Route> {
    let settings = Settings(view, &destination.variables);
    let route = (|| {
        let machine = if destination.controller { Machine::Controller } else { settings.machine(options)? };
        Ok(Route {
            host: view.host.to_string(),
            machine,
            run_as: settings.run_as(&destination.run_as, options)?,
        })
    })();
    route.map_err(|blocked| match blocked {
        Blocked::Facts(host) | Blocked::SlowFacts(host) if host == view.host => {
            settings.invalid("a connection variable needs the host's facts, which need a connection")
        }
        other => other,
    })
}

/// What runs Ansible modules there. As under Ansible, the controller's is by default Ansible's own.
pub fn python(view: &View, destination: &Destination, options: &Options) -> Evaluated<Python> {
    let is_controller =
        destination.controller || view.world.inventory(|all| all.is_implicit_localhost(&view.host));
    let interpreter = Settings(view, &destination.variables)
        .text(&["ansible_python_interpreter"])?
        .or_else(|| options.bridge.controller_python.clone().filter(|_| is_controller))
        .or_else(|| options.configured.python.clone());
    let asks_for_discovery =
        |word: &str| ["auto", "auto_silent", "auto_legacy", "auto_legacy_silent"].contains(&word);
    Ok(Python { interpreter: interpreter.filter(|word| !asks_for_discovery(word)) })
}

/// Which machine a host's name stands for. `None` if that cannot be told now.
pub fn address_of(view: &View, options: &Options) -> Option<String> {
    address(view, &Settings(view, &BTreeMap::new()).machine(options).ok()?)
}

/// Options for `ssh` are part of it, as they may lead to another network.
pub fn address(view: &View, machine: &Machine) -> Option<String> {
    Some(match machine {
        Machine::Controller => {
            match Settings(view, &BTreeMap::new()).text(&["ansible_host", "ansible_ssh_host"]).ok()? {
                Some(address) => format!("the controller, as {address}"),
                None => "the controller".into(),
            }
        }
        Machine::Ssh(SshTarget { address, port, arguments, .. }) => {
            let port = port.map(|port| format!("port {port}"));
            [address].into_iter().chain(&port).chain(arguments).cloned().collect::<Vec<_>>().join(" ")
        }
    })
}

struct Settings<'a>(&'a View, &'a BTreeMap<String, String>);

impl Settings<'_> {
    fn machine(&self, options: &Options) -> Evaluated<Machine> {
        if self.0.world.inventory(|inventory| inventory.is_implicit_localhost(&self.0.host)) {
            return Ok(Machine::Controller);
        }
        let address = self.text(&["ansible_host", "ansible_ssh_host"])?;
        let port = self.text(&["ansible_port", "ansible_ssh_port"])?;
        let configured = &options.configured;
        match self
            .text(&["ansible_connection"])?
            .or_else(|| configured.connection.clone())
            .as_deref()
            .map(|name| name.trim_start_matches("ansible.builtin."))
        {
            Some("local") => return Ok(Machine::Controller),
            None if &*self.0.host == CONTROLLER && address.is_none() && port.is_none() => {
                return Ok(Machine::Controller);
            }
            None | Some("ssh" | "smart" | "paramiko" | "paramiko_ssh") => {}
            Some(other) => {
                return Err(self.invalid(&format!(
                    "`ansible_connection` is `{other}`, but rollplay has only ssh and local"
                )));
            }
        }
        let not_a_port =
            |port: &str| self.invalid(&format!("`ansible_port` is `{port}`, which is not a port"));
        let key = self.text(&["ansible_ssh_private_key_file", "ansible_private_key_file"])?;
        Ok(Machine::Ssh(SshTarget {
            address: address.unwrap_or_else(|| self.0.host.to_string()),
            port: port
                .map(|port| port.parse().map_err(|_| not_a_port(&port)))
                .transpose()?
                .or(configured.port),
            user: self
                .text(&["ansible_user", "ansible_ssh_user"])?
                .or_else(|| options.user.clone())
                .or_else(|| configured.user.clone()),
            private_key: key
                .and_then(|key| Directory::Disk("".into()).on_disk(&key))
                .or_else(|| options.private_key.clone())
                .or_else(|| configured.private_key.clone()),
            password: self.ssh_password(options)?,
            arguments: self.ssh_arguments(options)?,
            default_options: configured.ssh_options.clone(),
            login: self.0.world.logins(&self.0.host),
        }))
    }

    fn ssh_password(&self, options: &Options) -> Evaluated<Option<Password>> {
        let given = self.text(&["ansible_ssh_password", "ansible_ssh_pass", "ansible_password"])?;
        let given = given.or_else(|| options.ssh_password.clone()).filter(|password| !password.is_empty());
        let Some(password) = given else { return Ok(None) };
        Secret::admit(password.as_str().into());
        // A vault's value often ends with the line end that `echo` gave it.
        let password = password.trim_end_matches(['\r', '\n']);
        if password.contains(['\r', '\n', '\0']) {
            return Err(self.invalid("an SSH password cannot span lines"));
        }
        Ok(Some(Password(password.into())))
    }

    fn ssh_arguments(&self, options: &Options) -> Evaluated<Vec<String>> {
        let mut words = Vec::new();
        let names = ["ansible_ssh_args", "ansible_ssh_common_args", "ansible_ssh_extra_args"];
        for (name, configured) in names.into_iter().zip(&options.configured.ssh_arguments) {
            let line = self.text(&[name])?.unwrap_or_else(|| configured.clone());
            words.extend(
                shlex::split(&line)
                    .ok_or_else(|| self.invalid(&format!("`{name}` has an unclosed quote")))?,
            );
        }
        Ok(words)
    }

    fn run_as(&self, said: &RunAs, options: &Options) -> Evaluated<Option<Become>> {
        let configured = &options.configured;
        let by_default = options.become_by_default || configured.becomes;
        let user = match said {
            RunAs::User(user) => user.to_string(),
            RunAs::Unset if self.flag("ansible_become")?.unwrap_or(by_default) => {
                let user = self.text(&["ansible_become_user"])?.or_else(|| configured.become_user.clone());
                user.unwrap_or_else(|| "root".into())
            }
            RunAs::Unset | RunAs::Login => return Ok(None),
        };
        let method = self.text(&["ansible_become_method"])?.or_else(|| configured.become_method.clone());
        let method = method.map_or(Ok(BecomeMethod::Sudo), |name| {
            BecomeMethod::named(&name).ok_or_else(|| {
                self.invalid(&format!(
                    "the become method is `{name}`, but rollplay has only sudo, su and doas"
                ))
            })
        })?;
        let own = format!("ansible_{method}_pass");
        let password = self.text(&["ansible_become_password", "ansible_become_pass", &own])?;
        let password = password.or_else(|| options.become_password.clone());
        Ok(Some(Become {
            user,
            method,
            password: password.inspect(|password| _ = Secret::admit(password.as_str().into())).map(Password),
        }))
    }

    /// The first of these variables that is set.
    fn text(&self, names: &[&str]) -> Evaluated<Option<String>> {
        for name in names {
            if let Some(given) = self.1.get(*name) {
                return Ok(Some(given.clone()));
            }
            if let Some(value) = self.0.variable(name)?.filter(|value| !value.is_none()) {
                if Unknown::is(&value) {
                    let message = format!("cannot connect to {}: `{name}` is not known yet", self.0.host);
                    return Err(Diagnostic::error("evaluation", message).into());
                }
                return Ok(Some(Secret::opened(&value).to_string()));
            }
        }
        Ok(None)
    }

    fn flag(&self, name: &str) -> Evaluated<Option<bool>> {
        let flag =
            self.text(&[name])?.map(|text| Declared::Bool.accept(&Value::from(text), None)).transpose();
        Ok(flag.map_err(|why| self.invalid(&format!("`{name}`: {why}")))?.map(|flag| flag.is_true()))
    }

    fn invalid(&self, why: &str) -> Blocked {
        Diagnostic::error(INVALID_CONNECTION, format!("cannot connect to {}: {why}", self.0.host)).into()
    }
}

pub const INVALID_CONNECTION: &str = "connection-variable";
