//! What a URL's `sslmode`, `sslrootcert`, `sslcert` and `sslkey` mean, which is what they mean to libpq.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

/// As `sslrootcert`, it stands for the authorities that the system trusts.
const SYSTEM: &str = "system";

#[derive(Default)]
pub(super) struct TlsOptions {
    pub mode: Option<String>,
    pub root_cert: Option<String>,
    pub cert: Option<String>,
    pub key: Option<String>,
}

impl TlsOptions {
    pub fn resolve(&self) -> Result<(SslMode, MakeRustlsConnect), String> {
        let root_cert = self.root_cert.as_deref();
        let default = if root_cert == Some(SYSTEM) { "verify-full" } else { "prefer" };
        let name = self.mode.as_deref().unwrap_or(default);
        let mode = match name {
            "disable" => SslMode::Disable,
            "allow" | "prefer" => SslMode::Prefer,
            "require" | "verify-ca" | "verify-full" => SslMode::Require,
            _ => {
                let known = "disable, allow, prefer, require, verify-ca or verify-full";
                return Err(format!("its `sslmode` must be {known}"));
            }
        };

        let provider = Arc::new(aws_lc_rs::default_provider());
        let algorithms = provider.signature_verification_algorithms;
        let verifier: Arc<dyn ServerCertVerifier> = match root_cert {
            None if !name.starts_with("verify") => Arc::new(Verifier { trust: None, algorithms }),
            // Anyone can get a certificate from a public authority, so with those the host's name is always checked.
            None | Some(SYSTEM) => {
                Arc::new(rustls_platform_verifier::Verifier::new(provider.clone()).map_err(describe)?)
            }
            Some(path) => {
                let trust = Trust::read(path, name == "verify-full")?;
                Arc::new(Verifier { trust: Some(trust), algorithms })
            }
        };
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder.map_err(describe)?.dangerous().with_custom_certificate_verifier(verifier);
        let mut config = match (&self.cert, &self.key) {
            (None, None) => builder.with_no_client_auth(),
            (Some(cert), Some(key)) => {
                // The parser's own error may quote the file.
                let key = PrivateKeyDer::from_pem_file(key)
                    .map_err(|_| format!("its `sslkey`, {key}, cannot be read as an unencrypted PEM key"))?;
                builder.with_client_auth_cert(certificates("sslcert", cert)?, key).map_err(describe)?
            }
            _ => return Err("it needs both `sslcert` and `sslkey`, or neither".to_owned()),
        };
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok((mode, MakeRustlsConnect::new(config)))
    }
}

fn describe(error: Error) -> String {
    format!("TLS cannot be set up: {error}")
}

fn certificates(option: &str, path: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let pem =
        std::fs::read(path).map_err(|cause| format!("its `{option}`, {path}, cannot be read: {cause}"))?;
    let found = CertificateDer::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>().ok();
    found
        .filter(|found| !found.is_empty())
        .ok_or_else(|| format!("its `{option}`, {path}, holds no PEM certificate"))
}

/// The contents of `sslrootcert`.
#[derive(Debug)]
struct Trust {
    certificates: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    checks_name: bool,
}

impl Trust {
    fn read(path: &str, checks_name: bool) -> Result<Self, String> {
        let certificates = certificates("sslrootcert", path)?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        Ok(Self { certificates, roots, checks_name })
    }
}

#[derive(Debug)]
struct Verifier {
    /// `None` encrypts without asking who the server is.
    trust: Option<Trust>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(Trust { certificates, roots, checks_name }) = &self.trust {
            let parsed = ParsedCertificate::try_from(certificate)?;
            // A self-signed certificate is often given as its own root, which makes no valid chain.
            if !certificates.iter().any(|root| root.as_ref() == certificate.as_ref()) {
                let algorithms = self.algorithms.all;
                verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, algorithms)?;
            }
            if *checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
