use std::collections::BTreeMap;

use hyper::{HeaderMap, header};

use super::Url;

/// The cookies that servers set during one request and its redirections, by host and name.
#[derive(Default)]
pub struct Cookies(BTreeMap<(String, String), Cookie>);

struct Cookie {
    value: String,
    /// It is only for HTTPS.
    is_secure: bool,
}

impl Cookies {
    pub(super) fn take(&mut self, host: &str, headers: &HeaderMap) {
        for text in headers.get_all(header::SET_COOKIE).iter().filter_map(|text| text.to_str().ok()) {
            let mut parts = text.split(';').map(str::trim);
            let Some((name, value)) = parts.next().and_then(|pair| pair.split_once('=')) else { continue };
            let mut attributes = parts.filter_map(|part| part.split('=').next());
            let is_secure = attributes.any(|attribute| attribute.trim().eq_ignore_ascii_case("secure"));
            self.0
                .insert((host.into(), name.trim().into()), Cookie { value: value.trim().into(), is_secure });
        }
    }

    pub fn by_name(&self) -> BTreeMap<String, String> {
        self.0.iter().map(|((_, name), cookie)| (name.clone(), cookie.value.clone())).collect()
    }

    /// As a `Cookie` header has them: those that may go to the URL, or all.
    pub fn header(&self, url: Option<&Url>) -> String {
        let wanted = self.0.iter().filter(|((setter, _), cookie)| {
            url.is_none_or(|url| url.host() == setter && (url.is_secure() || !cookie.is_secure))
        });
        wanted.map(|((_, name), cookie)| format!("{name}={}", cookie.value)).collect::<Vec<_>>().join("; ")
    }
}
