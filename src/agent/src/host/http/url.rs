use std::fmt;

use percent_encoding::percent_decode_str;

use crate::host::Result;

/// An `http`, `https` or `file` URL. Its login is kept apart, so that no message shows it.
#[derive(Clone)]
pub struct Url {
    pub(super) address: reqwest::Url,
    pub(super) login: Option<(String, String)>,
}

impl Url {
    pub fn parse(text: &str) -> Result<Self> {
        match text.split_once("://") {
            None => Err(invalid("has no scheme").into()),
            // The parser would take the start of the path for the host.
            Some((scheme, rest)) if rest.starts_with('/') && !scheme.trim().eq_ignore_ascii_case("file") => {
                Err(invalid("has no host name").into())
            }
            Some(_) => Self::new(reqwest::Url::parse(text).map_err(malformed)?),
        }
    }

    /// Where a link from here leads.
    pub fn join(&self, link: &str) -> Result<Self> {
        Self::new(self.address.join(link).map_err(malformed)?)
    }

    fn new(mut address: reqwest::Url) -> Result<Self> {
        let scheme = address.scheme();
        if !matches!(scheme, "http" | "https" | "file") {
            return Err(invalid(&format!("has the scheme `{scheme}`, not http, https or file")).into());
        }
        let login = (!address.username().is_empty() || address.password().is_some())
            .then(|| (decoded(address.username()), decoded(address.password().unwrap_or_default())));
        // These fail only for a URL that cannot have a login.
        _ = (address.set_username(""), address.set_password(None));
        address.set_fragment(None);
        Ok(Self { address, login })
    }

    pub fn path(&self) -> String {
        decoded(self.address.path())
    }

    /// An IPv6 address is without its brackets.
    pub(super) fn host(&self) -> &str {
        self.address.host_str().unwrap_or_default().trim_matches(['[', ']'])
    }

    pub(super) fn port(&self) -> u16 {
        self.address.port_or_known_default().unwrap_or_default()
    }

    pub(super) fn is_file(&self) -> bool {
        self.address.scheme() == "file"
    }

    pub(super) fn is_secure(&self) -> bool {
        self.address.scheme() == "https"
    }

    /// Whether a login for this server may be sent to the other.
    pub(super) fn shares_login_with(&self, other: &Self) -> bool {
        let upgrades = !self.is_secure() && other.is_secure() && (self.port(), other.port()) == (80, 443);
        self.address.origin() == other.address.origin() || upgrades && self.host() == other.host()
    }
}

impl fmt::Display for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.address.fmt(formatter)
    }
}

fn invalid(why: &str) -> String {
    format!("the URL {why}; write one like https://example.com/path")
}

fn malformed(error: impl fmt::Display) -> String {
    invalid(&format!("is malformed ({error})"))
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
        assert_eq!((page.host(), page.port()), ("::1", 8080));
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

    #[test]
    fn a_url_needs_a_scheme_and_a_host_in_ascii() {
        for text in ["example.com", "http:example.com", "http:///path", "http://é.example", "http://a:b"] {
            assert!(Url::parse(text).is_err(), "{text}");
        }
        let text = "https://xn--9ca.example/a?b[0]=c|d";
        assert_eq!(Url::parse(text).unwrap().to_string(), text);
    }
}
