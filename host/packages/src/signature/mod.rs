//! A package's signatures, in a form that can be kept and checked with no network.

mod bundle;
mod claim;
mod remote;

use serde::{Deserialize, Serialize};

pub(crate) use self::claim::Claim;
pub use self::remote::{Found, fetch, sign};
use crate::keys::PublicKey;
use crate::{Package, Reference, SigningKey, base64_bytes};

const VERSION: u32 = 1;
const STATEMENT_TYPE: &str = "application/vnd.in-toto+json";

/// What was found beside a package. None of it is believed until [`crate::Trust::check`] has passed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signatures(Vec<Signature>);

#[derive(Deserialize, Serialize)]
struct Stored {
    version: u32,
    signatures: Vec<Signature>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
struct Signature {
    format: Format,
    #[serde(with = "base64_bytes")]
    payload: Vec<u8>,
    #[serde(with = "base64_bytes")]
    signature: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Format {
    /// What reigner and cosign 2 write, and every cosign reads.
    SimpleSigning,
    /// A statement in a DSSE envelope, which cosign 3 writes, and reigner where a tag cannot be changed.
    InToto,
}

impl Signatures {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `key` has signed `package` under this name.
    pub fn has_one_by(&self, key: &SigningKey, reference: &Reference, package: &Package) -> bool {
        self.claims_by(&key.public()).any(|claim| claim.covers(reference, package).is_ok())
    }

    pub(crate) fn with(mut self, others: &Self) -> Self {
        self.0.extend_from_slice(&others.0);
        self.0.sort();
        self.0.dedup();
        self
    }

    /// For the cache or a vendor folder. The same signatures give the same bytes.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let stored = Stored { version: VERSION, signatures: self.0.clone() };
        serde_json::to_vec_pretty(&stored).expect("strings and numbers always serialise")
    }

    /// `None` if the bytes are damaged or from a later version. Fetch the signatures again then.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let stored: Stored = serde_json::from_slice(bytes).ok()?;
        (stored.version == VERSION).then_some(Self(stored.signatures))
    }

    /// The claims whose signatures verify under `key`.
    pub(crate) fn claims_by(&self, key: &PublicKey) -> impl Iterator<Item = Claim> {
        self.0.iter().flat_map(|signature| signature.claims_by(key))
    }
}

impl Signature {
    fn claims_by(&self, key: &PublicKey) -> Vec<Claim> {
        match self.format {
            Format::SimpleSigning if key.signed(&self.payload, &self.signature) => {
                Claim::from_simple_signing(&self.payload).into_iter().collect()
            }
            Format::InToto if key.signed(&envelope(&self.payload), &self.signature) => {
                Claim::from_statement(&self.payload)
            }
            _ => Vec::new(),
        }
    }
}

/// The bytes that a DSSE signature covers.
fn envelope(statement: &[u8]) -> Vec<u8> {
    let header = format!("DSSEv1 {} {STATEMENT_TYPE} {} ", STATEMENT_TYPE.len(), statement.len());
    [header.as_bytes(), statement].concat()
}
