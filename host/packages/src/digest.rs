//! A SHA-256 content digest, as OCI writes it.

use std::fmt;
use std::str::FromStr;

use reigner_core::files::sha256;
use serde::{Deserialize, Serialize};

const PREFIX: &str = "sha256:";

/// `sha256:` and 64 lower-case hex digits, and so safe in a path or a URL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct Digest(String);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(format!("{PREFIX}{}", sha256(bytes)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Without `sha256:`.
    pub(crate) fn hex(&self) -> &str {
        &self.0[PREFIX.len()..]
    }
}

impl FromStr for Digest {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.to_ascii_lowercase();
        match lower.strip_prefix(PREFIX) {
            Some(hex) if hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                Ok(Self(lower))
            }
            _ => Err(format!("a digest is `{PREFIX}` and 64 hex digits")),
        }
    }
}

impl TryFrom<String> for Digest {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
