use jiff::Timestamp;
use sha2::Digest;
use x509_parser::prelude::X509Certificate;

use super::{Args, Certificate, Found, served};
use crate::host::files::{checksum, paths};
use crate::host::x509::{self, Claims, Key, KeyKind, Terms, certificate};
use crate::host::{Context, Done, Result, Run};
use crate::sha256::Sha256;

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Found>> {
        let chain = match (&self.path, self.port) {
            (Some(path), _) if paths::inspect_file(paths::require("path", path)?)?.is_none() => {
                let (key_matches, issued_by) =
                    (self.key.map(|_| false), self.authorities.map(|_| Vec::new()));
                return Ok(Done::unchanged(Found { key_matches, issued_by, ..Found::default() }));
            }
            (Some(path), _) => certificate::load(path)?,
            (_, Some(port)) => served::chain(context, &self.host, port, self.timeout.0)?,
            _ => certificate::from_pem(self.content.as_deref().unwrap_or_default(), "`content`")?,
        };
        let chain: Option<Vec<_>> = chain.iter().map(|der| certificate::parse(der)).collect();
        let Some(chain @ [first, ..]) = chain.as_deref() else {
            return Err("a certificate is malformed".into());
        };

        let key_matches = self.key.as_deref().map(|path| {
            let text = paths::inspect_file(path)?.map(|_| x509::read_text(path)).transpose()?;
            Result::<_>::Ok(
                text.and_then(|text| Key::from_pem(&text))
                    .is_some_and(|key| key.public == first.public_key().raw),
            )
        });
        let authorities =
            self.authorities.map(|text| certificate::from_pem(&text, "`authorities`")).transpose()?;
        let issued_by = authorities.map(|authorities| {
            let parsed = authorities.iter().filter_map(|der| certificate::parse(der));
            parsed.filter(|ca| certificate::signed(first, ca)).map(|ca| fingerprint(&ca)).collect()
        });
        let own = describe(first);
        Ok(Done::unchanged(Found {
            exists: true,
            subject: own.subject,
            issuer: own.issuer,
            names: own.names,
            usages: own.usages,
            is_ca: own.is_ca,
            serial: own.serial,
            not_before: own.not_before,
            not_after: own.not_after,
            expired: own.expired,
            days_left: own.days_left,
            key_type: own.key_type,
            key_size: own.key_size,
            fingerprint: own.fingerprint,
            pem: own.pem,
            key_matches: key_matches.transpose()?,
            issued_by,
            certificates: chain.iter().map(describe).collect(),
        }))
    }
}

fn fingerprint(certificate: &X509Certificate) -> String {
    checksum::hex(&Sha256::digest(certificate.as_raw()))
}

fn describe(held: &X509Certificate) -> Certificate {
    let (terms, kind) = (Terms::of(held), KeyKind::of(held.public_key().raw));
    let left = terms.not_after.duration_since(Timestamp::now());
    let (mut names, addresses) = certificate::alternative_names(held);
    names.extend(addresses.iter().map(ToString::to_string));
    Certificate {
        subject: x509::describe_subject(held.subject().as_raw()),
        issuer: x509::describe_subject(held.issuer().as_raw()),
        names,
        usages: Claims::of(held).usages(),
        is_ca: certificate::is_ca(held),
        serial: held.serial.to_str_radix(16),
        not_before: terms.not_before.to_string(),
        not_after: terms.not_after.to_string(),
        expired: left.is_negative(),
        days_left: left.as_secs().div_euclid(24 * 60 * 60),
        key_type: kind.map(|kind| kind.r#type),
        key_size: kind.map(|kind| kind.bits),
        fingerprint: fingerprint(held),
        pem: x509::armour("CERTIFICATE", held.as_raw()),
    }
}
