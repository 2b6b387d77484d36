//! One member's client URL, spoken to over HTTP or gRPC.

use std::io;

use etcd_client::{Channel, Client, ConnectOptions, GetOptions};
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper::{HeaderMap, Method, Request, StatusCode, header};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_rustls::rustls::ClientConfig;

use super::Access;
use crate::host::net::{self, Stream, cause, names};
use crate::host::{Context, Failure, OrFail, Result};
use crate::modules::etcdctl::Args;

#[derive(Clone)]
pub struct Endpoint<'a> {
    pub url: String,
    http_url: Option<String>,
    pub context: &'a Context<'a>,
    tls: Option<ClientConfig>,
    login: Option<(String, String)>,
}

/// The answer to an HTTP request.
pub struct Page {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl<'a> Endpoint<'a> {
    pub fn new(context: &'a Context, access: &Access, args: &Args) -> Result<Self> {
        let (secure, ..) = names::split(&access.url)?;
        // The local member may be reached in the clear, and its peers only through TLS.
        let tls = if secure || access.http_url.as_ref().is_some_and(|url| url.starts_with("https")) {
            Some(access.tls()?)
        } else {
            access.ca_cert.as_ref().and_then(|_| access.tls().ok())
        };
        let login = args.user.clone().zip(args.password.clone().map(|password| password.0));
        Ok(Self { url: access.url.clone(), http_url: access.http_url.clone(), context, tls, login })
    }

    /// Another member, with the same credentials. Of its URLs, one on loopback is the last resort.
    pub fn sibling(&self, client_urls: &[String]) -> Result<Self> {
        let is_local = |url: &&String| {
            ["//127.", "//localhost:", "//[::1]", "//0.0.0.0:"].iter().any(|host| url.contains(host))
        };
        let url = client_urls.iter().filter(|url| url.starts_with("http")).min_by_key(is_local);
        let url = url.ok_or("it has no client URL, so it has never started")?.clone();
        Ok(Self { url, http_url: None, ..self.clone() })
    }

    async fn dial(&self, protocol: &[u8]) -> Result<Box<dyn Stream>> {
        let url = self.http_url.as_ref().filter(|_| protocol != b"h2").unwrap_or(&self.url);
        let (secure, host, port) = names::split(url)?;
        let stream = net::connect(self.context, &host, port).await?;
        if !secure {
            return Ok(stream);
        }
        let config = self.tls.clone().ok_or("it needs TLS; give `ca_cert` and an https endpoint")?;
        net::secure(stream, config, &host, protocol).await
    }

    /// Whether it answers the opening of HTTP/2 in HTTP/1, as no server of gRPC does.
    pub async fn knows_only_http1(&self) -> bool {
        let Ok(mut stream) = self.dial(b"h2").await else { return false };
        let mut answer = [0; 6];
        stream.write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0").await.is_ok()
            && stream.flush().await.is_ok()
            && stream.read_exact(&mut answer).await.is_ok()
            && &answer == b"HTTP/1"
    }

    pub async fn get(&self, path: &str) -> Result<Page> {
        self.send(Method::GET, path, String::new()).await
    }

    /// `form` is the body, URL-encoded.
    pub async fn send(&self, method: Method, path: &str, form: String) -> Result<Page> {
        let stream = self.dial(b"http/1.1").await?;
        let mut request = Request::builder()
            .method(method)
            .uri(path)
            .header(header::HOST, self.url.split('/').nth(2).unwrap_or_default());
        if let Some((user, password)) = self.login.as_ref().filter(|_| path.starts_with("/v2/")) {
            request = request.header(header::AUTHORIZATION, net::basic_login(user, password));
        }
        if !form.is_empty() {
            request = request.header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
        }
        let request = request.body(Full::new(Bytes::from(form))).or_fail("cannot form the request")?;
        let (head, body) = net::exchange(stream, request).await?.into_parts();
        Ok(Page { status: head.status, headers: head.headers, body: body.collect().await?.to_bytes() })
    }

    /// A v3 client of this member alone, logged in if there is a user and authentication is on.
    pub async fn client(&self) -> Result<Client> {
        let channel = self.channel().await?;
        if let Some((user, password)) = &self.login
            && let Some(client) = Box::pin(self.log_in(channel.clone(), user, password)).await?
        {
            return Ok(client);
        }
        Ok(Client::from_channel(channel, None).await?)
    }

    /// No release before 3.5 has a call for this, but each says why it refuses a login.
    pub async fn auth_enabled(&self) -> Result<bool> {
        match Box::pin(self.log_in(self.channel().await?, "", "")).await {
            Err(failure) if failure.message.contains("authentication failed") => Ok(true),
            outcome => outcome.map(|client| client.is_some()),
        }
    }

    /// Dials by itself: tonic would need NSS, and would hold old certificates to the web's rules.
    async fn channel(&self) -> Result<Channel> {
        let mut stream = Some(TokioIo::new(self.dial(b"h2").await?));
        let connector = tower::service_fn(move |_| {
            std::future::ready(stream.take().ok_or_else(|| io::Error::other("the connection was lost")))
        });
        // etcd reads a client certificate's name only from a request whose scheme is https.
        let origin = self.url.parse().or_fail("cannot use the URL")?;
        let builder = tonic::transport::Endpoint::from_static("http://etcd").origin(origin);
        Ok(Channel::Tonic(builder.connect_with_connector(connector).await.map_err(|error| cause(&error))?))
    }

    /// `None` if the member takes no login.
    async fn log_in(&self, channel: Channel, user: &str, password: &str) -> Result<Option<Client>> {
        let options = ConnectOptions::new().with_user(user, password);
        let failure = match Client::from_channel(channel.clone(), Some(options)).await {
            Ok(client) => return Ok(Some(client)),
            Err(error) => Failure::from(error),
        };
        // A learner refuses every login, and tells its status without one.
        if ["authentication is not enabled", "not supported for learner"]
            .iter()
            .any(|words| failure.message.contains(words))
        {
            return Ok(None);
        }
        // Before 3.2 etcd checks the password even while authentication is off. It also takes no
        // certificate for a login, so a read without one tells.
        let version = String::from_utf8_lossy(&self.get("/version").await?.body).into_owned();
        if ["\"etcdserver\":\"3.0.", "\"etcdserver\":\"3.1."].iter().any(|old| version.contains(old)) {
            let read = Some(GetOptions::new().with_count_only().with_serializable());
            if Client::from_channel(channel, None).await?.get("health", read).await.is_ok() {
                return Ok(None);
            }
        }
        Err(failure)
    }
}
