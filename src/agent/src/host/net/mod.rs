//! Connections to servers: names, TLS and one exchange of HTTP.

pub mod names;
mod tls;
mod trust;

use std::error::Error;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
pub use tls::{Credentials, Rules};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::ClientConfig;
use tokio_rustls::rustls::pki_types::ServerName;

use super::{Context, Failure, OrFail, Result};

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// Lets a module, which is not async, wait for the network.
pub struct Waiter<'a> {
    context: &'a Context<'a>,
    runtime: tokio::runtime::Runtime,
}

impl<'a> Waiter<'a> {
    pub fn new(context: &'a Context) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        Ok(Self { context, runtime: runtime.or_fail("cannot prepare to use the network")? })
    }

    /// Fails after `timeout`, and as soon as the step is killed or out of time.
    pub fn finish<T>(&self, timeout: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
        let started = Instant::now();
        self.runtime.block_on(async {
            let mut work = pin!(work);
            loop {
                self.context.check()?;
                match tokio::time::timeout(Duration::from_millis(100), &mut work).await {
                    Ok(done) => return done,
                    Err(_) if started.elapsed() < timeout => {}
                    Err(_) => return Err(format!("no answer within {timeout:?}").into()),
                }
            }
        })
    }
}

pub async fn connect(context: &Context<'_>, host: &str, port: u16) -> Result<Box<dyn Stream>> {
    let addresses = names::resolve(context, host)?;
    let addresses: Vec<_> = addresses.into_iter().map(|address| SocketAddr::new(address, port)).collect();
    let stream = TcpStream::connect(addresses.as_slice()).await.or_fail("cannot connect")?;
    stream.set_nodelay(true).or_fail("cannot connect")?;
    Ok(Box::new(stream))
}

/// Starts TLS, in which to speak `protocol`.
pub async fn secure(
    stream: Box<dyn Stream>,
    mut config: ClientConfig,
    host: &str,
    protocol: &[u8],
) -> Result<Box<dyn Stream>> {
    config.alpn_protocols = vec![protocol.to_vec()];
    let name = ServerName::try_from(host.to_owned()).or_fail("cannot use the host name for TLS")?;
    match TlsConnector::from(Arc::new(config)).connect(name, stream).await {
        Ok(stream) => Ok(Box::new(stream)),
        Err(error) => Err(format!("TLS failed: {}", cause(&error)).into()),
    }
}

/// One request to etcd, on a stream that is dialled as for gRPC. Waits for the head of the answer.
pub async fn exchange(stream: Box<dyn Stream>, request: Request<Full<Bytes>>) -> Result<Response<Incoming>> {
    let mut builder = hyper::client::conn::http1::Builder::new();
    let (mut sender, connection) = builder.title_case_headers(true).handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    Ok(sender.send_request(request).await?)
}

impl From<hyper::Error> for Failure {
    fn from(error: hyper::Error) -> Self {
        cause(&error).into()
    }
}

/// The value of an `Authorization` header.
pub fn basic_login(user: &str, password: &str) -> String {
    use base64::prelude::{BASE64_STANDARD, Engine};

    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
}

/// The innermost error, since the layers above it only say "transport error".
pub fn cause(error: &(dyn Error + 'static)) -> String {
    let text =
        std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string();
    match text.split_once("received fatal alert: ") {
        Some((_, alert)) => format!("it refused the TLS connection ({alert}); check `client_cert`"),
        None => text
            .trim_start_matches("unexpected error: ")
            .split(" (os error ")
            .next()
            .unwrap_or_default()
            .to_owned(),
    }
}
