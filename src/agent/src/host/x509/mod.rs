//! Keys, requests and certificates. ring signs, x509-parser reads and x509-cert writes.
//!
//! x509-cert reads only strict DER and checks no signature, and old clusters need both.

pub mod certificate;
mod claims;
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

impl From<x509_cert::der::Error> for super::Failure {
    fn from(error: x509_cert::der::Error) -> Self {
        format!("cannot encode it as DER: {error}").into()
    }
}
