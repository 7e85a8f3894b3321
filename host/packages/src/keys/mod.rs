//! Key pairs in cosign's files: ECDSA on P-256, with the private half sealed by a password.

mod sealed;

use std::fmt;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use p256::ecdsa::signature::{Signer as _, Verifier};
use p256::ecdsa::{Signature, VerifyingKey};
use p256::elliptic_curve::Generate;
use p256::pkcs8::der::pem::{self, LineEnding};
use p256::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey};
use reigner_core::config::ConfigError;
use reigner_core::files::{read_text, sha256};
use serde::{Deserialize, Serialize};

use self::sealed::Sealed;

const PUBLIC: &str = "PUBLIC KEY";
const PRIVATE: &str = "ENCRYPTED SIGSTORE PRIVATE KEY";
/// What cosign 1 called the same format.
const PRIVATE_OLD: &str = "ENCRYPTED COSIGN PRIVATE KEY";
const NOT_P256: &str = "the key is damaged, or is not ECDSA on P-256, the only kind that reigner uses. \
                        `reigner plugin keygen` makes one";

/// Who signed: `sha256:` and the digest of the public key's DER form.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(transparent)]
pub struct Signer(String);

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Debug)]
pub struct SigningKey(p256::ecdsa::SigningKey);

impl SigningKey {
    /// Makes a key pair and writes its two files. Neither may exist.
    pub fn create(private: &Path, public: &Path, password: &str) -> io::Result<Self> {
        let key = Self(p256::ecdsa::SigningKey::try_generate().map_err(io::Error::other)?);
        let der = key.0.to_pkcs8_der().map_err(io::Error::other)?;
        let sealed = serde_json::to_vec(&Sealed::new(der.as_bytes(), password)?)?;
        write_new(private, PRIVATE, &sealed, 0o600)?;
        write_new(public, PUBLIC, &key.public().der(), 0o666).inspect_err(|_| {
            // Half a pair is no use, and would be in the way of the next attempt.
            let _ = std::fs::remove_file(private);
        })?;
        Ok(key)
    }

    /// Reads a private key. `password` is called only once the file is known to hold one.
    pub fn load(path: &Path, password: impl FnOnce() -> io::Result<String>) -> Result<Self, ConfigError> {
        let refuse = |cause: &str| ConfigError::in_file(path, cause);
        let blocks = read_blocks(path)?;
        let Some(block) = blocks.iter().find(|block| [PRIVATE, PRIVATE_OLD].contains(&&*block.label)) else {
            return Err(refuse(if blocks.iter().any(Block::is_private) {
                "this private key is not in cosign's format. Convert it with `cosign import-key-pair`"
            } else {
                "this is not a private key. Signing takes the .key file of the pair, not the .pub"
            }));
        };
        let sealed: Sealed = serde_json::from_slice(&block.bytes)
            .map_err(|error| refuse(&format!("the key is damaged ({error}). Copy it again")))?;
        let password = password().map_err(|error| refuse(&format!("cannot read its password: {error}")))?;
        let der = sealed.open(&password).map_err(refuse)?;
        p256::ecdsa::SigningKey::from_pkcs8_der(&der).map(Self).map_err(|_| refuse(NOT_P256))
    }

    pub fn signer(&self) -> Signer {
        self.public().signer()
    }

    pub(crate) fn public(&self) -> PublicKey {
        PublicKey(*self.0.verifying_key())
    }

    /// The signature in DER. It is the same for the same message (RFC 6979).
    pub(crate) fn sign(&self, message: &[u8]) -> Vec<u8> {
        let signature: Signature = self.0.sign(message);
        signature.to_der().as_bytes().to_vec()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct PublicKey(VerifyingKey);

impl PublicKey {
    /// Every key in a file. There is at least one.
    pub(crate) fn load(path: &Path) -> Result<Vec<Self>, ConfigError> {
        let parse = |block: &Block| match &*block.label {
            PUBLIC => VerifyingKey::from_public_key_der(&block.bytes).map(Self).map_err(|_| NOT_P256),
            _ if block.is_private() => {
                Err("this is a private key. Keep it out of the project, and trust the .pub file of the pair")
            }
            _ => Err("this is not a public key. Trust the .pub file of the publisher's pair"),
        };
        let keys: Result<_, _> = read_blocks(path)?.iter().map(parse).collect();
        keys.map_err(|cause| ConfigError::in_file(path, cause))
    }

    pub(crate) fn signer(&self) -> Signer {
        Signer(format!("sha256:{}", sha256(&self.der())))
    }

    pub(crate) fn signed(&self, message: &[u8], signature: &[u8]) -> bool {
        Signature::from_der(signature).is_ok_and(|signature| self.0.verify(message, &signature).is_ok())
    }

    fn der(&self) -> Vec<u8> {
        self.0.to_public_key_der().expect("a point on the curve always encodes").into_vec()
    }
}

/// One `-----BEGIN …-----` section of a PEM file.
struct Block {
    label: String,
    bytes: Vec<u8>,
}

impl Block {
    fn is_private(&self) -> bool {
        self.label.ends_with("PRIVATE KEY")
    }
}

/// At least one block. White space is ignored, because keys get pasted through chat, YAML and CI settings.
fn read_blocks(path: &Path) -> Result<Vec<Block>, ConfigError> {
    let text = read_text(path)
        .map_err(|error| ConfigError::in_file(path, format!("cannot read the key: {error}")))?
        .replace('\u{a0}', " ");
    let block = |section: &str| {
        let (label, rest) = section.split_once("-----")?;
        let body: String = rest.split_once("-----END ")?.0.split_whitespace().collect();
        Some(Block { label: label.to_owned(), bytes: BASE64_STANDARD.decode(body).ok()? })
    };
    match text.split("-----BEGIN ").skip(1).map(block).collect::<Option<Vec<_>>>() {
        Some(blocks) if !blocks.is_empty() => Ok(blocks),
        Some(_) => Err(ConfigError::in_file(
            path,
            "this is not a key in PEM form. `reigner plugin keygen` makes a pair",
        )),
        None => Err(ConfigError::in_file(path, "the key is damaged or cut short. Copy it again")),
    }
}

/// Writes a whole PEM file or none, and never over another.
#[cfg_attr(
    not(unix),
    allow(unused_variables, unused_mut, reason = "a file takes its folder's permissions there")
)]
fn write_new(path: &Path, label: &str, bytes: &[u8], mode: u32) -> io::Result<()> {
    let write = || {
        let text = pem::encode_string(label, LineEnding::LF, bytes).map_err(io::Error::other)?;
        let path = std::path::absolute(path)?;
        let folder = path.parent().ok_or(ErrorKind::InvalidFilename)?;
        std::fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
        let mut file = builder.tempfile_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist_noclobber(path)?;
        io::Result::Ok(())
    };
    write().map_err(|error| io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display())))
}
