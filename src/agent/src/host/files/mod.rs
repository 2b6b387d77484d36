//! What the modules that read and change files share.

pub mod checksum;
pub mod paths;
