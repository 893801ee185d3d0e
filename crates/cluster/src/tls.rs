//! TLS 1.3 in which each end proves that it holds the cluster's key.
//!
//! The key seeds one Ed25519 pair. Both ends present its public half as a raw public key
//! (RFC 7250) and accept no other, so there are no names, authorities or dates to get wrong.

use std::io;
use std::net::IpAddr;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{AlwaysResolvesClientRawPublicKeys, Resumption};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, ring, verify_tls13_signature_with_raw_key,
};
use rustls::pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::server::AlwaysResolvesServerRawPublicKeys;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::sign::{CertifiedKey, SigningKey};
use rustls::{
    AlertDescription, CertificateError, ClientConfig, ClientConnection, Connection,
    DigitallySignedStruct, DistinguishedName, Error, PeerIncompatible, ServerConfig,
    ServerConnection, SignatureScheme,
};

use crate::Key;

/// What precedes an Ed25519 seed in PKCS #8 (RFC 8410, section 7).
const PKCS8_PREFIX: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
const OTHER_KEY: Error = Error::InvalidCertificate(CertificateError::UnknownIssuer);

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but is light to build")]
fn provider() -> CryptoProvider {
    ring::default_provider()
}

/// Unpredictable bytes.
pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    provider().secure_random.fill(&mut bytes).expect("the system has randomness");
    bytes
}

/// Whether a handshake failed, at either end, because the keys differ.
pub(crate) fn keys_differ(error: &Error) -> bool {
    [OTHER_KEY, Error::AlertReceived(AlertDescription::UnknownCA)].contains(error)
}

fn private(key: &Key) -> Arc<dyn SigningKey> {
    ring::sign::any_eddsa_type(&[PKCS8_PREFIX, &key.seed].concat().into())
        .expect("any 32 bytes are an Ed25519 seed")
}

fn public(key: &Key) -> SubjectPublicKeyInfoDer<'static> {
    private(key).public_key().expect("ring derives the public half").to_vec().into()
}

/// Starts TLS sessions for one key.
pub(crate) struct Tls {
    client: Arc<ClientConfig>,
    server: Arc<ServerConfig>,
}

impl Tls {
    pub fn new(key: &Key) -> Self {
        Self::configure(CertifiedKey::new(vec![public(key).to_vec().into()], private(key)), key)
    }

    /// A stranger, who shows one key, signs with another and accepts a third.
    #[cfg(test)]
    pub fn posing(shown: &Key, held: &Key, accepted: &Key) -> Self {
        let identity = CertifiedKey::new(vec![public(shown).to_vec().into()], private(held));
        Self::configure(identity, accepted)
    }

    fn configure(identity: CertifiedKey, accepted: &Key) -> Self {
        let (provider, identity) = (Arc::new(provider()), Arc::new(identity));
        let algorithms = provider.signature_verification_algorithms;
        let verifier = Arc::new(SameKey { public: public(accepted), algorithms });

        let mut client = ClientConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .expect("ring has TLS 1.3")
            .dangerous()
            .with_custom_certificate_verifier(verifier.clone())
            .with_client_cert_resolver(Arc::new(AlwaysResolvesClientRawPublicKeys::new(
                identity.clone(),
            )));
        let mut server = ServerConfig::builder_with_provider(provider)
            .with_protocol_versions(&[&rustls::version::TLS13])
            .expect("ring has TLS 1.3")
            .with_client_cert_verifier(verifier)
            .with_cert_resolver(Arc::new(AlwaysResolvesServerRawPublicKeys::new(identity)));
        // Every connection proves the key afresh.
        client.resumption = Resumption::disabled();
        server.send_tls13_tickets = 0;
        Self { client: Arc::new(client), server: Arc::new(server) }
    }

    pub fn client(&self, host: IpAddr) -> io::Result<Connection> {
        let session = ClientConnection::new(self.client.clone(), host.into());
        session.map(Connection::from).map_err(io::Error::other)
    }

    pub fn server(&self) -> io::Result<Connection> {
        ServerConnection::new(self.server.clone()).map(Connection::from).map_err(io::Error::other)
    }
}

/// Accepts a peer that presents our public key and signs the handshake with it.
#[derive(Debug)]
struct SameKey {
    public: SubjectPublicKeyInfoDer<'static>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl SameKey {
    fn recognise(&self, presented: &CertificateDer<'_>) -> Result<(), Error> {
        if presented[..] == self.public[..] { Ok(()) } else { Err(OTHER_KEY) }
    }
}

/// The methods that rustls's two verifier traits have in common.
macro_rules! verify_signatures {
    () => {
        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer<'_>,
            _: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            Err(PeerIncompatible::Tls12NotOffered.into())
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            _: &CertificateDer<'_>,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            verify_tls13_signature_with_raw_key(message, &self.public, signature, &self.algorithms)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            vec![SignatureScheme::ED25519]
        }

        fn requires_raw_public_keys(&self) -> bool {
            true
        }
    };
}

impl ServerCertVerifier for SameKey {
    verify_signatures!();

    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.recognise(presented).map(|()| ServerCertVerified::assertion())
    }
}

impl ClientCertVerifier for SameKey {
    verify_signatures!();

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        presented: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.recognise(presented).map(|()| ClientCertVerified::assertion())
    }
}
