//! What several modules have in common: macros that declare the same parameters for each, types and helpers.

mod algorithm;
mod cluster;
mod form;
mod program;
mod requesting;
#[cfg(feature = "host")]
pub mod tcp;
#[cfg(feature = "host")]
pub mod umask;
#[cfg(feature = "host")]
pub mod variables;
mod writing;

pub use algorithm::Algorithm;
pub(crate) use cluster::{Condition, cluster_module};
pub(crate) use form::form;
pub(crate) use program::program_module;
pub(crate) use requesting::requesting_module;
#[cfg(feature = "host")]
pub(crate) use writing::result_methods;
pub(crate) use writing::{attributing_module, writing_module};

crate::choice! {
    pub enum State { Present = "present", Absent = "absent" }
}

crate::choice! {
    pub enum KeyType {
        Ec = "ec" | "ECC",
        Rsa = "rsa" | "RSA",
        Ed25519 = "ed25519" | "Ed25519",
    }
}
