//! What the modules that read and change files share.

pub mod checksum;
mod content;
mod document;
mod flags;
mod label;
mod lines;
mod lock;
mod mode;
pub mod paths;
mod permissions;
mod preview;
pub mod remembered;
mod staged;
mod validator;
mod writer;

pub use content::Content;
pub use document::Document;
pub use flags::Flags;
pub use label::Label;
pub use lines::Lines;
pub use lock::Lock;
pub use permissions::{Attributes, Permissions};
pub use preview::state_diff;
pub use staged::link_into_place;
pub use validator::Validator;
pub use writer::{Writer, Written};
