//! What a web server answers.

mod trust;

use std::error::Error;
use std::io::Read;
use std::{env, fs};

use reqwest::blocking::{Client, Response};
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{StatusCode, Url};
use rollplay_agent::netrc;

use crate::diag::file::MAX_FILE_BYTES;
use crate::expr::directory::Directory;
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};
use crate::expr::jinja::filters::convert;
use crate::expr::jinja::render_limits::off_the_clock;
use crate::value::Value;

pub fn url(address: &str, args: &Args, directory: &Directory) -> Outcome<Vec<Value>> {
    if !["http://", "https://"].iter().any(|scheme| address.starts_with(scheme)) {
        return Err(format!("`{address}` starts with neither http:// nor https://"));
    }
    // The parser would take the start of the path for the host.
    if address.split('/').nth(2) == Some("") {
        return Err("the URL has no host name".into());
    }
    let url = Url::parse(address).map_err(|error| format!("the URL is malformed: {error}"))?;
    let text = off_the_clock(|| read(get(&client(args, directory)?, &url, args)?))?;
    if !args.flag("split_lines") {
        return Ok(vec![text.into()]);
    }
    data::check_length(text.lines().count())?;
    Ok(text.lines().map(Value::from).collect())
}

fn client(args: &Args, directory: &Directory) -> Outcome<Client> {
    let bundle = args.optional_text("ca_path")?.and_then(|path| directory.on_disk(&path));
    let tls = trust::config(args.flag("validate_certs"), bundle.as_deref());
    let mut builder = Client::builder()
        .user_agent(args.text("http_agent")?)
        .http1_title_case_headers()
        .referer(false)
        .tls_backend_preconfigured(tls.map_err(|error| format!("cannot use `ca_path`: {error}"))?);
    if !args.flag("use_proxy") {
        builder = builder.no_proxy();
    }
    builder.build().map_err(|error| cause(&error))
}

/// Unless it is forced, a login is sent only once Basic is asked for. reqwest keeps it from other servers.
fn get(client: &Client, url: &Url, args: &Args) -> Outcome<Response> {
    let (headers, timeout) = (headers(args)?, convert::duration(&args.value("timeout"))?);
    let send = |login: Option<&(String, String)>| {
        let mut request = client.get(url.clone()).timeout(timeout.std());
        if let Some((user, password)) = login {
            request = request.basic_auth(user, Some(password));
        }
        request.headers(headers.clone()).send().map_err(|error| {
            if error.is_timeout() {
                format!("there was no answer within its `timeout` of {timeout}")
            } else {
                cause(&error)
            }
        })
    };
    let login = login(url, args)?;
    let up_front = login.as_ref().filter(|_| args.flag("force_basic_auth"));
    let response = send(up_front)?;
    let offers_basic =
        |offer: &HeaderValue| offer.to_str().is_ok_and(|it| it.to_lowercase().contains("basic"));
    let asks = response.status() == StatusCode::UNAUTHORIZED
        && response.headers().get_all(header::WWW_AUTHENTICATE).iter().any(offers_basic);
    if asks && up_front.is_none() && login.is_some() { send(login.as_ref()) } else { Ok(response) }
}

fn headers(args: &Args) -> Outcome<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (name, value) in args.optional("headers").map(data::map).transpose()?.unwrap_or_default() {
        let value = HeaderValue::from_bytes(data::text(&value)?.as_bytes());
        let pair = name.to_string().parse::<HeaderName>().ok().zip(value.ok());
        let forbidden =
            || format!("the header `{name}` holds a line break or another character that HTTP forbids");
        headers.extend([pair.ok_or_else(forbidden)?]);
    }
    Ok(headers)
}

fn login(url: &Url, args: &Args) -> Outcome<Option<(String, String)>> {
    if let Some(user) = args.optional_text("username")? {
        return Ok(Some((user, args.optional_text("password")?.unwrap_or_default())));
    }
    let stored = || {
        let path = env::var_os("NETRC").map(Into::into).or_else(|| Some(env::home_dir()?.join(".netrc")))?;
        netrc::login(&fs::read_to_string(path).ok()?, url.host_str()?)
    };
    Ok((args.flag("use_netrc") && url.username().is_empty()).then(stored).flatten())
}

fn read(response: Response) -> Outcome<String> {
    if response.status().is_client_error() || response.status().is_server_error() {
        return Err(format!("the server answered with an error: {}", response.status()));
    }
    let mut bytes = Vec::new();
    response.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|error| cause(&error))?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(format!("the answer is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20));
    }
    String::from_utf8(bytes).map_err(|_| "the answer is not UTF-8".into())
}

/// The outer errors say little, and show the URL, which may hold a secret.
fn cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
