use std::fmt;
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
    /// For `-o`, after those.
    pub default_options: Vec<String>,
    /// Another number gets another connection.
    pub login: u32,
}

/// The user to become, and how.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Become {
    pub user: String,
    pub method: BecomeMethod,
    pub password: Option<Password>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BecomeMethod {
    Sudo,
    Su,
    Doas,
}

impl BecomeMethod {
    /// By Ansible's short or full name.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "sudo" | "ansible.builtin.sudo" => Some(Self::Sudo),
            "su" | "ansible.builtin.su" => Some(Self::Su),
            "doas" | "community.general.doas" => Some(Self::Doas),
            _ => None,
        }
    }
}

impl fmt::Display for BecomeMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sudo => "sudo",
            Self::Su => "su",
            Self::Doas => "doas",
        })
    }
}
