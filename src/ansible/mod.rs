//! The Ansible that is installed on the controller: its modules' documentation, and their files for a host.

mod bundle;
mod credentials;
mod describe;
mod imports;
mod installation;
mod routing;

use std::path::PathBuf;

pub use self::bundle::bundles;
pub use self::credentials::is_credential;
pub use self::describe::{ModuleDoc, Parameter, describe};
pub use self::installation::Installation;
pub use self::routing::is_module_name;

/// Where a module is looked for, beside the places that Ansible is configured with.
#[derive(Debug, Default)]
pub struct Search {
    /// Searched first for a short name, as `collections:` in a play.
    pub collections: Vec<String>,
    /// The project's `library/` directories.
    pub libraries: Vec<PathBuf>,
    /// The directory with the project's `ansible.cfg` and `collections/`.
    pub project: Option<PathBuf>,
}

/// What follows `from ansible` in a declaration.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Source {
    Named(String),
    File(PathBuf),
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("Ansible is not installed: there is no `ansible` on the PATH")]
    NoAnsible,
    #[error("Ansible has no module `{0}`")]
    NoSuchModule(String),
    #[error("the collection `{collection}` is not installed, and `{needed_by}` needs it")]
    NoCollection { collection: String, needed_by: String },
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub fn help(&self) -> Option<String> {
        match self {
            Self::NoAnsible => {
                Some("install it on this machine, as with `pipx install --include-deps ansible`".into())
            }
            Self::NoSuchModule(_) => Some("`ansible-doc --list` shows the modules that it has".into()),
            Self::NoCollection { collection, .. } => {
                Some(format!("run `ansible-galaxy collection install {collection}`"))
            }
            Self::Failed(_) => None,
        }
    }
}
