//! What the modules that read and change files share.

mod batch;
pub mod checksum;
mod content;
mod document;
mod draft;
mod flags;
mod incoming;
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

pub use batch::{Replacement, replace_all};
pub use content::Content;
pub use document::Document;
pub use draft::Draft;
pub use flags::Flags;
pub use incoming::Incoming;
pub use label::Label;
pub use lines::{Line, Lines};
pub use lock::Lock;
pub use permissions::{Attributes, Permissions};
pub use preview::state_diff;
pub use staged::link_into_place;
pub use validator::Validator;
pub use writer::{Writer, Written};
