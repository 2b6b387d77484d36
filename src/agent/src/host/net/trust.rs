//! Decides whether a server is the one that we meant to reach.
//!
//! The web's rules come first. Old clusters also hold certificates that their etcd accepts and those
//! rules do not: version 1, signed with SHA-1, named only by a common name, or their own CA.
//! Under [`Rules::Etcd`], such a one passes if it is trusted itself, or was signed directly by a trusted CA.

use std::net::IpAddr;
use std::sync::Arc;

use tokio_rustls::rustls::client::WebPkiServerVerifier;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::crypto::{self, WebPkiSupportedAlgorithms};
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_parser::oid_registry::{OID_PKCS1_MD5WITHRSAENC, OID_PKCS1_SHA1WITHRSA, OID_SHA1_WITH_RSA};
use x509_parser::prelude::X509Certificate;

use super::{Credentials, Rules};
use crate::host::x509::{self, certificate};

#[derive(Debug)]
pub struct Trust {
    web: Option<Arc<WebPkiServerVerifier>>,
    ca_certs: Vec<CertificateDer<'static>>,
    /// The local member's certificate, good under any name, since its key is on this host.
    own: Option<CertificateDer<'static>>,
    ca_source: &'static str,
    rules: Rules,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Trust {
    pub fn new(
        ca_certs: Vec<CertificateDer<'static>>,
        own: Option<CertificateDer<'static>>,
        credentials: &Credentials,
    ) -> Self {
        let provider = x509::provider();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(ca_certs.iter().cloned());
        let web = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone()).build().ok();
        Self {
            web,
            ca_certs,
            own,
            ca_source: credentials.ca_source,
            rules: credentials.rules,
            algorithms: provider.signature_verification_algorithms,
        }
    }

    fn check_by_old_rules(&self, der: &CertificateDer, name: &ServerName) -> Result<(), String> {
        let leaf = certificate::parse(der).ok_or("is malformed")?;
        let validity = leaf.validity();
        if !validity.is_valid() {
            return Err(format!("is valid only from {} to {}", validity.not_before, validity.not_after));
        }
        if self.own.as_ref() == Some(der) {
            return Ok(());
        }
        let mut ca_certs = self.ca_certs.iter().filter_map(|der| certificate::parse(der));
        if !self.ca_certs.contains(der) && !ca_certs.any(|ca| is_valid_issuer(&ca, &leaf)) {
            return Err(format!(
                "comes from `{}`, which is not a valid CA in {}",
                leaf.issuer(),
                self.ca_source
            ));
        }
        if !certificate::may(&leaf, |usage| usage.server_auth) {
            return Err("is not meant for a server".into());
        }
        let (mut names, addresses) = certificate::alternative_names(&leaf);
        if leaf.subject_alternative_name().is_ok_and(|extension| extension.is_none()) {
            names.extend(
                leaf.subject().iter_common_name().filter_map(|name| name.as_str().ok().map(Into::into)),
            );
        }
        names.extend(addresses.iter().map(IpAddr::to_string));
        let wanted = name.to_str();
        if names.iter().any(|pattern| covers(pattern, &wanted)) {
            Ok(())
        } else {
            Err(format!("is for {}, not for {wanted}", names.join(", ")))
        }
    }
}

/// A CA with name constraints is left to the web's rules, which enforce them.
fn is_valid_issuer(ca: &X509Certificate, leaf: &X509Certificate) -> bool {
    (ca.is_ca() || ca.extensions().is_empty())
        && ca.validity().is_valid()
        && ca.name_constraints().is_ok_and(|constraints| constraints.is_none())
        && certificate::signed(leaf, ca)
}

fn weakness(der: &CertificateDer) -> Option<&'static str> {
    const ECDSA_WITH_SHA1: &str = "1.2.840.10045.4.1";
    let leaf = certificate::parse(der)?;
    let algorithm = &leaf.signature_algorithm.algorithm;
    if [OID_PKCS1_SHA1WITHRSA, OID_SHA1_WITH_RSA, OID_PKCS1_MD5WITHRSAENC].contains(algorithm)
        || algorithm.to_id_string() == ECDSA_WITH_SHA1
    {
        return Some("is signed with SHA-1 or MD5, which can be forged");
    }
    let has_names = leaf.subject_alternative_name().is_ok_and(|names| names.is_some());
    (!has_names).then_some("has only a common name, and no subject alternative name")
}

fn covers(pattern: &str, name: &str) -> bool {
    match pattern.strip_prefix("*.").zip(name.split_once('.')) {
        Some((domain, (_, rest))) => name.parse::<IpAddr>().is_err() && domain.eq_ignore_ascii_case(rest),
        None => pattern.eq_ignore_ascii_case(name),
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let by_web =
            self.web.as_ref().map(|web| web.verify_server_cert(leaf, intermediates, name, ocsp, now));
        let web_error = match by_web {
            _ if self.rules == Rules::AcceptAny => return Ok(ServerCertVerified::assertion()),
            Some(Ok(verified)) => return Ok(verified),
            Some(Err(error)) => error,
            None => CertificateError::UnknownIssuer.into(),
        };
        let refusal = |fault: &str| Err(Error::General(format!("its certificate {fault}")));
        match self.check_by_old_rules(leaf, name) {
            // The old rules know no chains, so they would blame the wrong thing.
            Err(_) if !intermediates.is_empty() => Err(web_error),
            Err(fault) => refusal(&fault),
            Ok(()) if self.rules == Rules::Etcd => Ok(ServerCertVerified::assertion()),
            Ok(()) => match weakness(leaf) {
                Some(fault) => refusal(&format!("{fault}; reissue it, or set validate_certs=false")),
                None if self.ca_certs.contains(leaf) => Ok(ServerCertVerified::assertion()),
                None => Err(web_error),
            },
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let leaf = certificate::parse(leaf).ok_or(CertificateError::BadEncoding)?;
        let key = &leaf.public_key().subject_public_key.data;
        let for_scheme = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        for_scheme
            .flat_map(|(_, algorithms)| *algorithms)
            .find(|algorithm| algorithm.verify_signature(key, message, signed.signature()).is_ok())
            .map(|_| HandshakeSignatureValid::assertion())
            .ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let leaf = certificate::parse(leaf).ok_or(CertificateError::BadEncoding)?;
        crypto::verify_tls13_signature_with_raw_key(
            message,
            &leaf.public_key().raw.into(),
            signed,
            &self.algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn a_wildcard_covers_one_label_of_a_name() {
        assert!(covers("*.example.com", "A.Example.com"));
        assert!(!covers("*.example.com", "a.b.example.com"));
        assert!(!covers("*.example.com", "example.com"));
        assert!(!covers("*.0.0.1", "10.0.0.1"));
    }
}
