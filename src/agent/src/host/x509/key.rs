//! Private keys: making them, loading them and signing with them.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use ring::rand::SystemRandom;
use ring::signature::{self, EcdsaKeyPair};
use rsa::RsaPrivateKey;
use rsa::pkcs8::{EncodePrivateKey, PrivateKeyInfo};
use rsa::rand_core::OsRng;
use sha2::Digest;
use tokio_rustls::rustls::SignatureScheme;
use tokio_rustls::rustls::crypto::ring::sign::any_supported_type;
use tokio_rustls::rustls::pki_types::{PrivateKeyDer, pem::PemObject};
use tokio_rustls::rustls::sign::{Signer, SigningKey};
use x509_cert::der::asn1::{BitString, OctetString};
use x509_cert::der::oid::ObjectIdentifier;
use x509_cert::der::oid::db::{rfc5912, rfc8410};
use x509_cert::der::{Any, Encode};
use x509_cert::spki::{AlgorithmIdentifier, AlgorithmIdentifierOwned};
use x509_parser::oid_registry::OID_SIG_ED25519;
use x509_parser::prelude::{FromDer, SubjectPublicKeyInfo};
use x509_parser::public_key::PublicKey;

use super::{armour, read_text};
use crate::host::files::checksum;
use crate::host::{Context, OrFail, Result};
use crate::sha256::Sha256;
use crate::shared::KeyType;

const SCHEMES: [(SignatureScheme, ObjectIdentifier); 4] = [
    (SignatureScheme::RSA_PKCS1_SHA256, rfc5912::SHA_256_WITH_RSA_ENCRYPTION),
    (SignatureScheme::ECDSA_NISTP256_SHA256, rfc5912::ECDSA_WITH_SHA_256),
    (SignatureScheme::ECDSA_NISTP384_SHA384, rfc5912::ECDSA_WITH_SHA_384),
    (SignatureScheme::ED25519, rfc8410::ID_ED_25519),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KeyKind {
    pub r#type: KeyType,
    pub bits: usize,
}

impl KeyKind {
    pub fn new(r#type: KeyType, bits: Option<usize>) -> Result<Self> {
        let sizes: &[usize] = match r#type {
            KeyType::Rsa => &[2048, 3072, 4096],
            KeyType::Ec => &[256, 384],
            KeyType::Ed25519 => &[256],
        };
        let bits = bits.unwrap_or(sizes[0]);
        if !sizes.contains(&bits) {
            return Err(format!("the `size` of an {type} key is one of {sizes:?}, not {bits}").into());
        }
        Ok(Self { r#type, bits })
    }

    pub fn of(public_key: &[u8]) -> Option<Self> {
        let (_, info) = SubjectPublicKeyInfo::from_der(public_key).ok()?;
        let (r#type, bits) = match info.parsed().ok()? {
            PublicKey::RSA(key) => (KeyType::Rsa, key.key_size()),
            PublicKey::EC(point) => (KeyType::Ec, point.key_size()),
            _ if info.algorithm.algorithm == OID_SIG_ED25519 => (KeyType::Ed25519, 256),
            _ => return None,
        };
        Some(Self { r#type, bits })
    }

    /// A line for a diff, with enough of a hash to tell two keys apart.
    pub fn describe(public_key: &[u8]) -> String {
        let kind = Self::of(public_key).map_or_else(|| "unknown".into(), |kind| kind.to_string());
        format!("key: {kind} ({})\n", checksum::hex(&Sha256::digest(public_key)[..8]))
    }

    /// A new key, as PKCS#8 in PEM.
    pub fn generate(self, context: &Context) -> Result<String> {
        const FAULT: &str = "cannot make a key";
        let random = SystemRandom::new();
        let made = match (self.r#type, self.bits) {
            // ring can use RSA keys, but not make them.
            (KeyType::Rsa, bits) => {
                let key = RsaPrivateKey::new(&mut OsRng, bits).or_fail(FAULT)?;
                context.check()?;
                return Ok(armour("PRIVATE KEY", key.to_pkcs8_der().or_fail(FAULT)?.as_bytes()));
            }
            (KeyType::Ec, 256) => {
                EcdsaKeyPair::generate_pkcs8(&signature::ECDSA_P256_SHA256_ASN1_SIGNING, &random)
            }
            (KeyType::Ec, _) => {
                EcdsaKeyPair::generate_pkcs8(&signature::ECDSA_P384_SHA384_ASN1_SIGNING, &random)
            }
            // ring writes version 2 of PKCS#8, which OpenSSL 3.0 cannot read. Version 1 is just the seed.
            (KeyType::Ed25519, _) => {
                let seed: [u8; 32] = ring::rand::generate(&random).or_fail(FAULT)?.expose();
                let algorithm = AlgorithmIdentifier { oid: rfc8410::ID_ED_25519, parameters: None };
                let seed = OctetString::new(seed)?.to_der()?;
                return Ok(armour("PRIVATE KEY", &PrivateKeyInfo::new(algorithm, &seed).to_der()?));
            }
        };
        Ok(armour("PRIVATE KEY", made.or_fail(FAULT)?.as_ref()))
    }
}

impl fmt::Display for KeyKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.r#type, self.bits)
    }
}

pub struct Key {
    pub signer: Arc<dyn SigningKey>,
    /// As a `SubjectPublicKeyInfo`.
    pub public: Vec<u8>,
}

impl Key {
    /// Reads PKCS#1, SEC1 or PKCS#8.
    pub fn load(path: &Path) -> Result<Self> {
        let usable = || {
            let kinds = "unencrypted PEM: RSA of 2048 to 4096 bits, ECDSA on P-256 or P-384, or Ed25519";
            format!("{} holds no usable key ({kinds})", path.display()).into()
        };
        Self::from_pem(&read_text(path)?).ok_or_else(usable)
    }

    pub fn from_pem(text: &str) -> Option<Self> {
        let signer = any_supported_type(&PrivateKeyDer::from_pem_slice(text.as_bytes()).ok()?).ok()?;
        let public = signer.public_key()?.to_vec();
        Some(Self { signer, public })
    }

    pub(super) fn signature_algorithm(&self) -> Result<AlgorithmIdentifierOwned> {
        let (signer, oid) = self.scheme()?;
        let parameters = (signer.scheme() == SignatureScheme::RSA_PKCS1_SHA256).then(Any::null);
        Ok(AlgorithmIdentifier { oid, parameters })
    }

    pub(super) fn sign(&self, body: &impl Encode) -> Result<BitString> {
        let signature = self.scheme()?.0.sign(&body.to_der()?).or_fail("cannot sign")?;
        Ok(BitString::from_bytes(&signature)?)
    }

    fn scheme(&self) -> Result<(Box<dyn Signer>, ObjectIdentifier)> {
        let usable =
            SCHEMES.iter().find_map(|&(scheme, oid)| Some((self.signer.choose_scheme(&[scheme])?, oid)));
        Ok(usable.ok_or("this kind of key cannot sign")?)
    }
}
