use std::path::PathBuf;

use crate::schema::Mode;
use crate::shared::writing_module;

writing_module! {
    /// Makes a certificate signing request for a key on this host.
    ///
    /// Without `path` it only gives the text, which `x509_sign` takes on any host, and changes nothing.
    name: "x509_request",
    transfer: None,
    rules: [AtLeastOne(&["subject", "names", "like"])],
    params: {
        /// A file for the request. One that asks for the same is kept.
        path | dest: Option<PathBuf>,
        /// The private key.
        key: PathBuf,
        /// The subject's parts in order, such as `["O=example", "CN=etcd"]`.
        subject: Option<Vec<String>>,
        /// The subject's alternative names: DNS names, IP addresses, or `URI:` and a URI.
        names: Option<Vec<String>>,
        /// What the certificate is for. With none, it is good for anything.
        usages: Option<Vec<Usage>>,
        /// A certificate to copy all three from. `subject` replaces its subject, and the others add to it.
        like: Option<PathBuf>,
        /// The file's mode, octal or symbolic.
        mode: Option<Mode>,
    },
    result: Requested {
        /// The request, in PEM.
        request: String,
    },
}

crate::choice! {
    pub enum Usage {
        Server = "server" | "serverAuth",
        Client = "client" | "clientAuth",
    }
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, Requested};
    use crate::host::files::paths;
    use crate::host::x509::{self, Claims, Key, Request, certificate};
    use crate::host::{Context, Done, Result, Run};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Requested>> {
            let key = Key::load(&self.key)?;
            let fresh = Request::new(self.claims(&key)?, &key)?;
            let Some(path) = &self.path else {
                return Ok(Done::unchanged(Requested { request: fresh.pem, ..Requested::default() }));
            };
            let old = x509::read_replaceable(paths::require("path", path)?)?;
            let existing = old.and_then(|text| Request::parse(text).ok());
            let sides = [
                existing.as_ref().map(|existing| existing.claims.describe()).unwrap_or_default(),
                fresh.claims.describe(),
            ];
            let request = existing.filter(|existing| existing.claims == fresh.claims).unwrap_or(fresh).pem;
            let written =
                x509::save(context, &self.writer(context, self.mode.as_ref())?, path, &request, sides)?;
            Ok(Requested { request, ..Requested::default() }.after(context, written))
        }
    }

    impl Args {
        fn claims(&self, key: &Key) -> Result<Claims> {
            let mut claims = Claims::default();
            if let Some(path) = &self.like {
                let chain = certificate::load(path)?;
                let model = chain.first().and_then(|der| certificate::parse(der));
                claims = Claims::of(
                    &model.ok_or_else(|| format!("{} holds a malformed certificate", path.display()))?,
                );
            }
            if self.subject.is_some() || self.like.is_none() {
                claims.subject = x509::encode_subject(self.subject.as_deref().unwrap_or_default())?;
            }
            claims.public_key.clone_from(&key.public);
            for name in self.names.iter().flatten() {
                claims.add_name(name)?;
            }
            for usage in self.usages.iter().flatten() {
                claims.add_usage(&usage.to_string());
            }
            if claims.is_anonymous() {
                return Err("the request would name nobody. Give a `subject` or `names`".into());
            }
            Ok(claims)
        }
    }
}
