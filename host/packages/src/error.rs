//! What can go wrong between a registry and a project.

use std::path::{Path, PathBuf};

use crate::Digest;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A `reference` is the text of a [`crate::Reference`].
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A mistake in what the user typed or configured. The text is the whole message.
    #[error("{0}")]
    Invalid(String),
    /// A signature is missing or wrong. The text is the whole message.
    #[error("{0}")]
    Untrusted(String),
    #[error(
        "{reference} was not found: the registry has no such package or version\n  Check the name and the tag, \
         or publish it with `reigner plugin publish`."
    )]
    Missing { reference: String },
    #[error("the registry refused access to {reference}: {cause}\n  {fix}")]
    Refused { reference: String, cause: String, fix: String },
    #[error("cannot reach the registry for {reference}: {cause}\n  {}", connection_advice(cause))]
    Unreachable { reference: String, cause: String },
    #[error("the download of {reference} was interrupted: {cause}\n  Nothing was kept. Try again.")]
    Interrupted { reference: String, cause: String },
    #[error(
        "the registry sent bytes for {reference} that do not match their digest\n  They were damaged or \
         altered, and were not kept. Try again; if it persists, tell whoever runs the registry."
    )]
    Altered { reference: String },
    /// The registry answered, with a failure of its own or with something that is not OCI.
    #[error(
        "the registry failed on {reference}: {cause}\n  Check that the address is an OCI registry's, or try \
         again later."
    )]
    Registry { reference: String, cause: String },
    #[error("the registry failed on {reference}: {cause}\n  It is busy or down. Try again later.")]
    Unavailable { reference: String, cause: String },
    #[error(
        "the registry took the upload, but refused to replace {reference}\n  Its tags may be immutable. Publish \
         under a new version."
    )]
    Immutable { reference: String },
    #[error(
        "{registry} does not list its repositories: {cause}\n  Many hosted registries have no such listing. Give \
         a plugin's whole name, or look on the registry's website."
    )]
    NoCatalog { registry: String, cause: String },
    #[error(
        "the tags of {name} cannot be listed: {cause}\n  Look for its versions on the registry's website."
    )]
    NoTags { name: String, cause: String },
    #[error("{reference} is not a usable plugin: {cause}\n  Check the reference, or ask its publisher.")]
    Unusable { reference: String, cause: String },
    #[error(
        "{reference} already exists with other content ({existing})\n  Publish under a new version, or replace \
         it with --force. Projects that pinned it keep what they pinned."
    )]
    Exists { reference: String, existing: Digest },
    /// A file in a [`crate::Store`].
    #[error(
        "{} is damaged: it does not match its digest\n  Fetch it again with `reigner plugin sync`.",
        path.display()
    )]
    Damaged { path: PathBuf },
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: std::io::Error },
}

impl Error {
    /// For a failure to replace a tag. Registries whose tags are immutable refuse with 400, 403, 405, 409 or 412.
    pub(crate) fn may_be_immutable_tag(&self) -> bool {
        matches!(self, Self::Refused { .. } | Self::Registry { .. })
    }

    pub(crate) fn io(path: &Path, cause: std::io::Error) -> Self {
        Self::Io { path: path.to_owned(), cause }
    }
}

fn connection_advice(cause: &str) -> &'static str {
    if cause.contains("certificate") {
        "Check the address. If a private authority issued its certificate, add that to this machine's trusted ones."
    } else {
        "Check the address and the network, and try again."
    }
}

/// A registry's words, made short enough to quote on one line.
pub(crate) fn excerpt(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1).take(200).collect()
}
