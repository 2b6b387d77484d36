//! Keys, requests and certificates. ring signs, x509-parser reads and yasna writes.

pub mod certificate;
mod claims;
mod der;
mod key;
mod pem;
mod request;
mod signing;
mod subject;
mod tls;

pub use claims::Claims;
pub use key::{Key, KeyKind};
pub use pem::{armour, read_replaceable, read_text, save};
pub use request::Request;
pub use signing::{Issuer, Terms};
pub use subject::{describe_subject, encode_subject};
pub use tls::{client_with, provider};
