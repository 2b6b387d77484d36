//! Connections to a member: names, TLS, HTTP and gRPC.

pub mod certificate;
mod endpoint;
pub mod names;
mod tls;
mod trust;

use std::error::Error;
use std::path::PathBuf;

pub use endpoint::{Endpoint, Page};

use crate::host::Failure;

/// Where a member listens, and the files that let us in.
pub struct Access {
    pub url: String,
    pub ca_cert: Option<PathBuf>,
    /// The local member's own certificate, which needs no authority.
    pub own_cert: Option<PathBuf>,
    /// A certificate and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
}

/// Adds a missing scheme, and turns "every address" into the loopback one.
pub fn client_url(text: &str, secure: bool) -> String {
    let (scheme, address) = text.split_once("://").unwrap_or((if secure { "https" } else { "http" }, text));
    let url = format!("{scheme}://{}", address.trim_end_matches('/'));
    url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
}

impl From<etcd_client::Error> for Failure {
    fn from(error: etcd_client::Error) -> Self {
        let message = match &error {
            etcd_client::Error::GRpcStatus(status) => {
                status.source().map_or(status.message().to_owned(), cause)
            }
            etcd_client::Error::TransportError(error) => cause(error),
            other => other.to_string(),
        };
        let advice =
            if is_refusal(&message) { "; give the `user` and `password` of one who may do this" } else { "" };
        format!("{}{advice}", message.trim_start_matches("etcdserver: ")).into()
    }
}

/// Whether etcd turned a request down for want of a login or a permission.
pub fn is_refusal(message: &str) -> bool {
    ["permission denied", "user name is empty", "user name not found", "invalid auth token"]
        .iter()
        .any(|words| message.contains(words))
}

/// The innermost error, since the layers above it only say "transport error".
fn cause(error: &(dyn Error + 'static)) -> String {
    let text =
        std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string();
    match text.split_once("received fatal alert: ") {
        Some((_, alert)) => format!("it refused the TLS connection ({alert}); check `client_cert`"),
        None => text.split(" (os error ").next().unwrap_or_default().to_owned(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn listen_addresses_become_client_urls() {
        assert_eq!(super::client_url("https://0.0.0.0:2379/", false), "https://127.0.0.1:2379");
        assert_eq!(super::client_url("[::]:2379", false), "http://[::1]:2379");
        assert_eq!(super::client_url("10.0.0.0:2379", true), "https://10.0.0.0:2379");
    }
}
