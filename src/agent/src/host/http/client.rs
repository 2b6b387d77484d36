use std::fs;
use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use hyper::body::Bytes;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Proxy, StatusCode, redirect};
use tokio_rustls::rustls::ClientConfig;

use super::cookies::Cookies;
use super::{Response, Url, proxy};
use crate::host::net::{self, Credentials, Rules, Waiter, names};
use crate::host::{Context, OrFail, Result, accounts};
use crate::netrc;

const MAX_REDIRECTIONS: usize = 10;

/// Any other header may be a credential, such as `X-Api-Key`, and so never follows from HTTPS to plain HTTP.
const PUBLIC_HEADERS: [HeaderName; 8] = [
    header::ACCEPT,
    header::ACCEPT_ENCODING,
    header::ACCEPT_LANGUAGE,
    header::CACHE_CONTROL,
    header::IF_MODIFIED_SINCE,
    header::IF_NONE_MATCH,
    header::RANGE,
    header::USER_AGENT,
];

pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Request {
    pub fn get(url: &str) -> Result<Self> {
        Ok(Self { method: Method::GET, url: Url::parse(url)?, headers: HeaderMap::new(), body: Bytes::new() })
    }

    /// In place of any header of that name.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let value = HeaderValue::from_bytes(value.as_bytes());
        let pair = name.parse::<HeaderName>().ok().zip(value.ok());
        let (name, value) =
            pair.ok_or_else(|| format!("the header {name:?} has a character that HTTP forbids"))?;
        self.headers.insert(name, value);
        Ok(())
    }

    fn is_safe(&self) -> bool {
        matches!(self.method, Method::GET | Method::HEAD)
    }
}

/// Which redirections are followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Redirects {
    None,
    /// Those of GET and HEAD.
    Safe,
    /// Also those that turn a POST into a GET.
    AsBrowsers,
    All,
}

#[expect(clippy::struct_excessive_bools, reason = "the switches are independent")]
pub struct Client<'a> {
    pub context: &'a Context<'a>,
    /// For the head of an answer, and again for each piece of its body.
    pub timeout: Duration,
    pub validate_certs: bool,
    pub ca_path: Option<&'a Path>,
    /// A certificate and its key.
    pub identity: Option<(&'a Path, &'a Path)>,
    pub login: Option<(&'a str, &'a str)>,
    /// Send `login` before the server asks for it.
    pub force_login: bool,
    pub use_netrc: bool,
    pub use_proxy: bool,
    pub unix_socket: Option<&'a Path>,
    pub redirects: Redirects,
    pub unredirected_headers: &'a [String],
    pub decompress: bool,
}

impl<'a> Client<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self {
            context,
            timeout: Duration::from_secs(30),
            validate_certs: true,
            ca_path: None,
            identity: None,
            login: None,
            force_login: false,
            use_netrc: true,
            use_proxy: true,
            unix_socket: None,
            redirects: Redirects::All,
            unredirected_headers: &[],
            decompress: true,
        }
    }

    /// Gives the last answer, whatever its status.
    pub fn send(&self, mut request: Request) -> Result<Response<'a>> {
        if request.url.is_file() {
            return Response::of_file(request.url);
        }
        let (first, waiter) = (request.url.clone(), Waiter::new(self.context)?);
        let (mut cookies, mut redirections, mut asked) = (Cookies::default(), 0, false);
        let mut was_secure = false;
        loop {
            was_secure |= request.url.is_secure();
            let may_log_in = request.url.is_secure() || !was_secure;
            let login_for = |asked| self.login_for(&first, &request.url, asked).filter(|_| may_log_in);
            let login = login_for(asked);
            let answer = waiter.finish(self.timeout, self.exchange(&request, login.as_deref(), &cookies));
            let answer = answer.or_fail(&request.url)?;
            cookies.take(request.url.host(), answer.headers());
            if answer.status() == StatusCode::UNAUTHORIZED && login.is_none() && login_for(true).is_some() {
                require_basic(&answer).or_fail(&request.url)?;
                asked = true;
            } else if let Some(location) = self.redirection(&request, &answer) {
                redirections += 1;
                if redirections > MAX_REDIRECTIONS {
                    return Err(format!("{first} redirects more than {MAX_REDIRECTIONS} times").into());
                }
                self.redirect(&mut request, answer.status(), &location)?;
            } else {
                let mut response =
                    Response::of_server(request.url, answer, waiter, self.timeout, self.decompress);
                (response.cookies, response.redirected) = (cookies, redirections > 0);
                return Ok(response);
            }
        }
    }

    /// A login that was given for the first server goes to no other.
    fn login_for(&self, first: &Url, url: &Url, asked: bool) -> Option<String> {
        let is_first = first.shares_login_with(url);
        if let Some((user, password)) = self.login.filter(|_| is_first) {
            return (asked || self.force_login).then(|| net::basic_login(user, password));
        }
        let written = if is_first { first } else { url }.login.clone();
        let stored = || self.use_netrc.then(|| self.stored_login(url.host())).flatten();
        written.or_else(stored).map(|(user, password)| net::basic_login(&user, &password))
    }

    fn stored_login(&self, host: &str) -> Option<(String, String)> {
        let in_home = || Some(format!("{}/.netrc", accounts::home(self.context, None)?));
        netrc::login(&fs::read_to_string(self.context.var("NETRC").or_else(in_home)?).ok()?, host)
    }

    fn redirection(&self, request: &Request, answer: &reqwest::Response) -> Option<String> {
        let status = answer.status().as_u16();
        let follows = match self.redirects {
            Redirects::None => false,
            Redirects::Safe => request.is_safe(),
            Redirects::AsBrowsers => request.is_safe() || (request.method == Method::POST && status < 307),
            Redirects::All => true,
        };
        let location = answer.headers().get(header::LOCATION)?;
        (follows && matches!(status, 301..=303 | 307 | 308))
            .then(|| String::from_utf8_lossy(location.as_bytes()).into_owned())
    }

    fn redirect(&self, request: &mut Request, status: StatusCode, location: &str) -> Result<()> {
        let next = request.url.join(location).or_fail(format_args!("{} redirects badly", request.url))?;
        if next.is_file() {
            return Err(format!("{} redirects to a file of the host's", request.url).into());
        }
        let mut dropped: Vec<_> = self.unredirected_headers.iter().map(String::as_str).collect();
        if !request.url.shares_login_with(&next) {
            dropped.extend(["authorization", "cookie", "host"]);
        }
        if status.as_u16() < 307 {
            dropped.extend(["content-type", "content-length"]);
            request.body = Bytes::new();
            if !request.is_safe() && (status.as_u16() > 301 || request.method == Method::POST) {
                request.method = Method::GET;
            }
        }
        for name in dropped {
            request.headers.remove(name);
        }
        if request.url.is_secure() && !next.is_secure() {
            if !request.body.is_empty() {
                return Err(format!(
                    "{} redirects to {next}, which would send the body unencrypted",
                    request.url
                )
                .into());
            }
            let is_public = |(name, _): &(&HeaderName, &HeaderValue)| PUBLIC_HEADERS.contains(name);
            let kept = request.headers.iter().filter(is_public);
            request.headers = kept.map(|(name, value)| (name.clone(), value.clone())).collect();
        }
        request.url = next;
        Ok(())
    }

    async fn exchange(
        &self,
        request: &Request,
        login: Option<&str>,
        cookies: &Cookies,
    ) -> Result<reqwest::Response> {
        let url = &request.url;
        let proxied = self.use_proxy && self.unix_socket.is_none();
        let proxy = if proxied { proxy::for_url(self.context, url)? } else { None };
        let mut sent = reqwest::Request::new(request.method.clone(), url.address.clone());
        *sent.headers_mut() = request.headers.clone();
        *sent.body_mut() = Some(request.body.clone().into());
        let is_empty =
            request.body.is_empty() && matches!(request.method, Method::POST | Method::PUT | Method::PATCH);
        let usual = [
            (header::USER_AGENT, Some("rollplay".into())),
            (header::CONTENT_LENGTH, is_empty.then(|| "0".into())),
            (header::AUTHORIZATION, login.map(Into::into)),
            (header::COOKIE, Some(cookies.header(Some(url))).filter(|text| !text.is_empty())),
        ];
        for (name, value) in usual {
            if let Some(value) = value {
                sent.headers_mut().entry(name).or_insert(value.parse().or_fail("cannot form the request")?);
            }
        }
        let through = proxy.as_ref().map(|proxy| format!(" through the proxy {}", proxy.address.authority()));
        let at = self.unix_socket.map(|path| format!(" to {}", path.display()));
        self.transport(url, proxy.as_ref())?.execute(sent).await.map_err(|error| match net::cause(&error) {
            why if error.is_connect() => {
                format!("cannot connect{}: {why}", through.or(at).unwrap_or_default()).into()
            }
            why => why.into(),
        })
    }

    /// One for each request, since its name is looked up beforehand: reqwest's resolver would need NSS.
    fn transport(&self, url: &Url, proxy: Option<&Url>) -> Result<reqwest::Client> {
        let dialled = proxy.unwrap_or(url);
        let mut builder = reqwest::Client::builder()
            .redirect(redirect::Policy::none())
            .no_proxy()
            .http1_title_case_headers()
            .tls_backend_preconfigured(self.tls(url.is_secure() || dialled.is_secure())?);
        if let Some(path) = self.unix_socket {
            builder = builder.unix_socket(path);
        } else {
            let found = names::resolve(self.context, dialled.host())?.into_iter();
            let found: Vec<_> = found.map(|address| SocketAddr::new(address, dialled.port())).collect();
            builder = builder.resolve_to_addrs(dialled.host(), &found);
        }
        if let Some(Url { address, login }) = proxy {
            let mut proxy = Proxy::all(address.clone()).or_fail("cannot use the proxy")?;
            if let Some((user, password)) = login {
                proxy = proxy.basic_auth(user, password);
            }
            builder = builder.proxy(proxy);
        }
        builder.build().or_fail("cannot prepare the request")
    }

    /// reqwest wants one for plain HTTP too, which then reads no file.
    fn tls(&self, is_used: bool) -> Result<ClientConfig> {
        let bundle = self.context.var("SSL_CERT_FILE").filter(|path| !path.is_empty());
        let credentials = Credentials {
            ca_certs: self.ca_path.or(bundle.as_deref().map(Path::new)),
            ca_source: if self.ca_path.is_some() { "`ca_path`" } else { "the host's store" },
            own_cert: None,
            identity: self.identity.filter(|_| is_used),
            rules: if self.validate_certs && is_used { Rules::Web } else { Rules::AcceptAny },
        };
        let mut config = credentials.configure()?;
        config.alpn_protocols = vec![b"http/1.1".into()];
        Ok(config)
    }
}

/// A server that asks for another kind of login is not sent the password in the clear.
fn require_basic(answer: &reqwest::Response) -> Result<()> {
    let offers =
        answer.headers().get_all(header::WWW_AUTHENTICATE).iter().filter_map(|offer| offer.to_str().ok());
    let kinds: Vec<_> =
        offers.flat_map(|offer| offer.split(',')).filter_map(|part| part.split_whitespace().next()).collect();
    match kinds.first() {
        Some(kind) if !kinds.iter().any(|kind| kind.eq_ignore_ascii_case("basic")) => {
            Err(format!("it asks for a {kind} login, and only Basic is supported").into())
        }
        _ => Ok(()),
    }
}
