use std::net::{IpAddr, SocketAddr, TcpStream};
use std::time::Duration;

use crate::host::{Context, OrFail, Result};

/// Tries each address in turn, and fails with the last one's error.
pub fn connect(context: &Context, addresses: &[IpAddr], port: u16, limit: Duration) -> Result<TcpStream> {
    let mut outcome = Err("there is no address".into());
    for &address in addresses {
        context.check()?;
        outcome =
            TcpStream::connect_timeout(&SocketAddr::new(address, port), limit).or_fail("cannot connect");
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}
