use std::path::PathBuf;

use crate::schema::Seconds;
use crate::shared::KeyType;

#[cfg(feature = "host")]
mod run;
#[cfg(feature = "host")]
mod served;

/// The result describes the first certificate with the same fields as its list has for each.
macro_rules! declare {
    ($($fields:tt)*) => {
        crate::record! {
            pub struct Certificate { $($fields)* }
        }

        crate::module! {
            /// Describes the certificates in a PEM file, in PEM text, or that a TLS port serves.
            ///
            /// The fields are those of the first. A file that does not exist gives `exists` false, and empty fields.
            name: "x509_info",
            effect: Read,
            rules: [AtLeastOne(&["path", "content", "port"]), AtMostOne(&["path", "content", "port"])],
            params: Args {
                /// The file.
                path: Option<PathBuf>,
                /// The text.
                content: Option<String>,
                /// The port. No client certificate is needed, since the handshake is not finished.
                port: Option<u16>,
                /// The name or address at which this host reaches the port.
                host: String = "127.0.0.1",
                /// How long the port may take.
                timeout: Seconds = 10s,
                /// A private key, for `key_matches`.
                key: Option<PathBuf>,
                /// Authorities in PEM text, for `issued_by`.
                authorities: Option<String>,
            },
            result: Found {
                /// There is such a file.
                exists: bool,
                $($fields)*
                /// With `key`: it exists, and belongs to the first certificate.
                key_matches: Option<bool>,
                /// With `authorities`: the fingerprints of those whose key signed the first certificate.
                issued_by: Option<Vec<String>>,
                /// Every certificate, in order.
                certificates: Vec<Certificate>,
            },
        }
    };
}

declare! {
    /// The subject's parts, such as `["O=example", "CN=etcd"]`.
    subject: Vec<String>,
    /// The issuer's parts.
    issuer: Vec<String>,
    /// The DNS names and IP addresses among the subject's alternative names.
    names: Vec<String>,
    /// `server`, `client`, or another purpose's numbers. Empty if it is good for anything.
    usages: Vec<String>,
    /// It is a CA.
    is_ca: bool,
    /// Its serial number, in hexadecimal.
    serial: String,
    /// When it starts, such as `2030-01-31T00:00:00Z`.
    not_before: String,
    /// When it ends.
    not_after: String,
    /// That time is past, by this host's clock.
    expired: bool,
    /// The whole days until then, negative once it is past.
    days_left: i64,
    /// Its key's algorithm, if it is one that `x509_key` knows.
    key_type: Option<KeyType>,
    /// That key's size in bits.
    key_size: Option<usize>,
    /// The SHA-256 of the certificate, in hexadecimal.
    fingerprint: String,
    /// The certificate alone, in PEM.
    pem: String,
}
