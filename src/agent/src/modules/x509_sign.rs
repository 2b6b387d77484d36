use std::path::PathBuf;

use crate::schema::Mode;
use crate::shared::writing_module;

writing_module! {
    /// Signs a request, with a CA on this host or with the request's own key.
    ///
    /// The certificate gets the request's subject, names and usages, and no other extension that it asks
    /// for. The one in `path` or `current` is kept if it grants just that, comes from this issuer, and is not
    /// about to expire.
    name: "x509_sign",
    transfer: None,
    rules: [
        AtLeastOne(&["request", "request_path"]),
        AtMostOne(&["request", "request_path"]),
        AtMostOne(&["path", "current"]),
    ],
    params: {
        /// A file for the certificate. Without it, the text is only in the result.
        path | dest: Option<PathBuf>,
        /// The request, in PEM.
        request: Option<String>,
        /// A file that holds the request.
        request_path: Option<PathBuf>,
        /// The key that signs: PKCS#1, SEC1 or PKCS#8, in PEM.
        issuer_key: PathBuf,
        /// The CA's certificate, or a bundle that has it. Without it the certificate is self-signed.
        issuer_cert: Option<PathBuf>,
        /// The new certificate is a CA itself.
        ca: bool = false,
        /// For how many days from now it is valid.
        days: u32 = 365,
        /// When it ends instead, such as `2040-01-31T00:00:00Z`.
        not_after: Option<String>,
        /// Replace a certificate with fewer days left than this. The default is 30, or a third of `days`.
        renew_days: Option<u32>,
        /// The certificate that the requester has now, in PEM. It may be empty.
        current: Option<String>,
        /// Sign anew in any case.
        force: bool = false,
        /// The file's mode, octal or symbolic.
        mode: Option<Mode>,
    },
    result: Signed {
        /// The certificate in PEM, and after it those of any intermediate CAs.
        certificate: String,
    },
}

#[cfg(feature = "host")]
mod run {
    use jiff::{SignedDuration, Timestamp};

    use super::{Args, Signed};
    use crate::host::files::paths;
    use crate::host::x509::{self, Claims, Issuer, Request, Terms, certificate};
    use crate::host::{Context, Done, OrFail, Result, Run};
    use crate::protocol::Diff;

    /// A certificate starts this much earlier, for hosts whose clocks are behind.
    const SKEW: SignedDuration = SignedDuration::from_hours(1);

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Signed>> {
            let filed = self.request_path.as_deref().map(x509::read_text).transpose()?;
            let claims = Request::parse(filed.or_else(|| self.request.clone()).unwrap_or_default())?.claims;
            let issuer = match &self.issuer_cert {
                Some(cert) => Issuer::load(cert, &self.issuer_key)?,
                None => Issuer::itself(&claims, &self.issuer_key)?,
            };
            let terms = self.terms()?;
            let old = match &self.path {
                Some(path) => x509::read_replaceable(paths::require("path", path)?)?,
                None => self.current.clone(),
            };
            let old = old.unwrap_or_default();
            let chain = certificate::from_pem(&old, "it").unwrap_or_default();
            let existing = chain.first().and_then(|der| certificate::parse(der));
            let keep = !self.force
                && existing.as_ref().is_some_and(|existing| {
                    Claims::of(existing) == claims
                        && issuer.has_signed(existing)
                        && self.accepts(Terms::of(existing), terms)
                });
            let before = existing.map(|existing| {
                Terms::of(&existing).describe(&Claims::of(&existing), existing.issuer().as_raw())
            });
            let (before, after) = (before.unwrap_or_default(), terms.describe(&claims, &issuer.name));

            // What a dry run signed would be as good as any other certificate.
            let withheld = context.dry && !keep;
            let text = match (keep, withheld) {
                (true, _) => old,
                (_, true) => "a new certificate".into(),
                _ => issuer.sign(&claims, terms)?,
            };
            let signed = Signed { certificate: text.clone(), ..Signed::default() };
            let done = if let Some(path) = &self.path {
                let writer = self.writer(context, self.mode.as_ref())?;
                signed.after(context, x509::save(context, &writer, path, &text, [before, after])?)
            } else {
                let diff = (!keep).then(|| Diff { subject: "certificate".into(), before, after });
                Done::new(!keep, signed).with_diffs(diff)
            };
            Ok(Done { result: done.result.filter(|_| !withheld), ..done })
        }
    }

    impl Args {
        fn terms(&self) -> Result<Terms> {
            let now = Timestamp::now();
            let not_after = match &self.not_after {
                Some(text) => {
                    text.parse().or_fail("`not_after` must be a time such as 2040-01-31T00:00:00Z")?
                }
                None if self.days == 0 => return Err("`days` must be at least 1".into()),
                None => now.checked_add(days(self.days)).map_err(|_| "`days` reaches past the year 9999")?,
            };
            if not_after < Timestamp::UNIX_EPOCH {
                return Err("`not_after` is before 1970".into());
            }
            Ok(Terms { is_ca: self.ca, not_before: now.min(not_after) - SKEW, not_after })
        }

        fn accepts(&self, existing: Terms, wanted: Terms) -> bool {
            let now = Timestamp::now();
            let lasts = if self.not_after.is_some() {
                existing.not_after.as_second() == wanted.not_after.as_second()
            } else {
                existing.not_after.duration_since(now)
                    > self.renew_days.map_or(days(30).min(days(self.days) / 3), days)
            };
            lasts && existing.is_ca == wanted.is_ca && existing.not_before <= now
        }
    }

    fn days(count: u32) -> SignedDuration {
        SignedDuration::from_hours(24 * i64::from(count))
    }
}
