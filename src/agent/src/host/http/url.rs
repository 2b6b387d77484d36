use std::fmt;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::host::Result;

/// What people write in a URL, and a request cannot hold.
const UNSENDABLE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

/// An `http`, `https` or `file` URL. It is shown without its login.
///
/// The crate `url` would bring Unicode's tables to every host, and the smaller ones refuse a `[` or `|` in a query.
#[derive(Clone)]
pub struct Url {
    pub(super) scheme: String,
    /// The host and port, as they were written.
    pub(super) authority: String,
    pub(super) host: String,
    pub(super) port: u16,
    /// The path and the query.
    pub(super) target: String,
    pub(super) login: Option<(String, String)>,
}

impl Url {
    pub fn parse(text: &str) -> Result<Self> {
        let invalid = |why: &str| format!("the URL {why}; write one like https://example.com/path");
        let text = text.trim().split('#').next().unwrap_or_default();
        let (scheme, rest) = text.split_once("://").ok_or_else(|| invalid("has no scheme"))?;
        let scheme = scheme.to_ascii_lowercase();
        let usual_port = match scheme.as_str() {
            "http" | "file" => 80,
            "https" => 443,
            _ => return Err(invalid(&format!("has the scheme `{scheme}`, not http, https or file")).into()),
        };
        let (front, target) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let (login, authority) = front.rsplit_once('@').map_or((None, front), |(one, two)| (Some(one), two));
        let (host, port) = match authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')) {
            Some((host, port)) => (host, port.parse().map_err(|_| invalid("has a bad port"))?),
            None => (authority, usual_port),
        };
        if (host.is_empty() && scheme != "file") || !host.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(invalid("has no host name in ASCII").into());
        }
        let slash = if target.starts_with('/') { "" } else { "/" };
        Ok(Self {
            scheme,
            authority: authority.into(),
            host: host.trim_matches(['[', ']']).to_ascii_lowercase(),
            port,
            target: format!("{slash}{}", utf8_percent_encode(target, UNSENDABLE)),
            login: login.map(|login| {
                let (user, password) = login.split_once(':').unwrap_or((login, ""));
                (decoded(user), decoded(password))
            }),
        })
    }

    /// Where a link from here leads.
    pub fn join(&self, link: &str) -> Result<Self> {
        let (path, query) = link.split_at(link.find(['?', '#']).unwrap_or(link.len()));
        if path.split('/').next().is_some_and(|first| first.ends_with(':')) {
            return Self::parse(link);
        }
        if link.starts_with("//") {
            return Self::parse(&format!("{}:{link}", self.scheme));
        }
        let mut segments: Vec<_> = self.raw_path().split('/').collect();
        if !path.is_empty() {
            segments.truncate(if path.starts_with('/') { 1 } else { segments.len() - 1 });
            for segment in path.strip_prefix('/').unwrap_or(path).split('/') {
                match segment {
                    "." => {}
                    ".." => segments.truncate((segments.len() - 1).max(1)),
                    name => segments.push(name),
                }
            }
            segments.extend(matches!(path.rsplit('/').next(), Some("." | "..")).then_some(""));
        }
        Self::parse(&format!("{}://{}{}{query}", self.scheme, self.authority, segments.join("/")))
    }

    pub fn path(&self) -> String {
        decoded(self.raw_path())
    }

    pub(super) fn is_secure(&self) -> bool {
        self.scheme == "https"
    }

    /// Whether what was meant for this server may be sent to the other.
    pub(super) fn may_share_credentials(&self, other: &Self) -> bool {
        let upgrades = !self.is_secure() && other.is_secure() && (self.port, other.port) == (80, 443);
        self.host == other.host && (upgrades || (&self.scheme, self.port) == (&other.scheme, other.port))
    }

    fn raw_path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }
}

impl fmt::Display for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}://{}{}", self.scheme, self.authority, self.target)
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::Url;

    #[test]
    fn links_resolve_against_the_page() {
        let page = Url::parse("HTTP://me:p%40ss@[::1]:8080/a/b c?q=1#top").unwrap();
        assert_eq!((page.host.as_str(), page.port), ("::1", 8080));
        assert_eq!(page.login, Some(("me".into(), "p@ss".into())));
        for (link, target) in [
            ("d", "/a/d"),
            ("../../d/./e?x=http://y", "/d/e?x=http://y"),
            ("/", "/"),
            ("..", "/"),
            ("?q=2", "/a/b%20c?q=2"),
        ] {
            assert_eq!(page.join(link).unwrap().to_string(), format!("http://[::1]:8080{target}"));
        }
        assert_eq!(page.join("//other").unwrap().to_string(), "http://other/");
        assert_eq!(page.join("https://other?x").unwrap().to_string(), "https://other/?x");
    }
}
