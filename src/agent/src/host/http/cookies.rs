use std::collections::BTreeMap;

use hyper::{HeaderMap, header};

/// The cookies that servers set during one request and its redirections, by host and name.
#[derive(Default)]
pub struct Cookies(BTreeMap<(String, String), String>);

impl Cookies {
    pub(super) fn take(&mut self, host: &str, headers: &HeaderMap) {
        for value in headers.get_all(header::SET_COOKIE) {
            let pair = value.to_str().ok().and_then(|text| text.split(';').next()?.split_once('='));
            self.0.extend(pair.map(|(name, value)| ((host.into(), name.trim().into()), value.trim().into())));
        }
    }

    pub fn by_name(&self) -> BTreeMap<String, String> {
        self.0.iter().map(|((_, name), value)| (name.clone(), value.clone())).collect()
    }

    /// As a `Cookie` header has them: one host's, or all.
    pub fn header(&self, host: Option<&str>) -> String {
        let wanted = self.0.iter().filter(|((setter, _), _)| host.is_none_or(|host| host == setter));
        wanted.map(|((_, name), value)| format!("{name}={value}")).collect::<Vec<_>>().join("; ")
    }
}
