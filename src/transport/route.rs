use std::path::PathBuf;

use super::Password;

/// One agent: a machine and a user on it. Equal routes share a link.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Route {
    /// The inventory's name. Hosts that share an address still get connections of their own.
    pub host: String,
    pub machine: Machine,
    pub run_as: Option<Become>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Machine {
    Controller,
    Ssh(SshTarget),
}

/// What is `None` here is left to the user's ssh configuration.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SshTarget {
    pub address: String,
    pub port: Option<u16>,
    pub user: Option<String>,
    pub private_key: Option<PathBuf>,
    pub password: Option<Password>,
    /// Further words for the `ssh` command line.
    pub arguments: Vec<String>,
}

/// The user to become with sudo.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Become {
    pub user: String,
    pub password: Option<Password>,
}
