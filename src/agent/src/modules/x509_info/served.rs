//! Takes a server's certificates out of a TLS handshake, which then ends.

use std::io::ErrorKind;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::{ClientConnection, DigitallySignedStruct, Error, SignatureScheme};

use crate::host::net::names;
use crate::host::{Context, OrFail, Result, x509};
use crate::shared::tcp;

pub fn chain(
    context: &Context,
    host: &str,
    port: u16,
    limit: Duration,
) -> Result<Vec<CertificateDer<'static>>> {
    let started = Instant::now();
    let place = format!("port {port} of {host}");
    let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned()).or_fail("bad `host`")?;
    let addresses = names::resolve_within(context, host, limit)?;
    let mut stream = tcp::connect(context, &addresses, port, limit).or_fail(&place)?;
    stream.set_read_timeout(Some(Duration::from_millis(100))).or_fail(&place)?;

    let recorder = Arc::new(ChainRecorder::default());
    let config = x509::client_with(recorder.clone())?.with_no_client_auth();
    let mut connection = ClientConnection::new(Arc::new(config), name).or_fail("cannot set up TLS")?;
    while started.elapsed() < limit {
        context.check()?;
        let outcome = connection.complete_io(&mut stream);
        if let Some(chain) = recorder.0.get() {
            return Ok(chain.clone());
        }
        if outcome.as_ref().is_err_and(|error| error.kind() != ErrorKind::WouldBlock) {
            outcome.or_fail(format_args!("{place} showed no certificate over TLS 1.2 or 1.3"))?;
        }
    }
    Err(format!("{place} showed no certificate within {limit:?}").into())
}

/// Notes the chain and trusts nothing.
#[derive(Debug, Default)]
struct ChainRecorder(OnceLock<Vec<CertificateDer<'static>>>);

impl ServerCertVerifier for ChainRecorder {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        intermediates: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.0.get_or_init(|| {
            [leaf].into_iter().chain(intermediates).map(|der| der.clone().into_owned()).collect()
        });
        Err(Error::HandshakeNotComplete)
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Err(Error::HandshakeNotComplete)
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Err(Error::HandshakeNotComplete)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        x509::provider().signature_verification_algorithms.supported_schemes()
    }
}
