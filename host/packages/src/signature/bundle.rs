//! A Sigstore bundle, as cosign 3 keeps one: in a manifest that refers to the package.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use oci_client::manifest::{ImageIndexEntry, OCI_IMAGE_MEDIA_TYPE, OciImageManifest};
use serde::Deserialize;
use serde_json::json;

use super::{Format, STATEMENT_TYPE, Signature, claim, envelope};
use crate::artifact::descriptor;
use crate::{Package, Reference, Registry, Result, SigningKey, base64_bytes};

/// A version follows.
pub const ANY_TYPE: &str = "application/vnd.dev.sigstore.bundle";
const TYPE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";
const CONTENT_ANNOTATION: &str = "dev.sigstore.bundle.content";
const PREDICATE_ANNOTATION: &str = "dev.sigstore.bundle.predicateType";
/// The type of a bundle's config. cosign also lists a bundle as this in a registry that has no referrers API.
const EMPTY_TYPE: &str = "application/vnd.oci.empty.v1+json";
const EMPTY: &[u8] = b"{}";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Bundle {
    dsse_envelope: Envelope,
}

#[derive(Deserialize)]
struct Envelope {
    #[serde(with = "base64_bytes")]
    payload: Vec<u8>,
    signatures: [EnvelopeSignature; 1],
}

#[derive(Deserialize)]
struct EnvelopeSignature {
    #[serde(with = "base64_bytes")]
    sig: Vec<u8>,
}

/// Whether a referrer may hold a signature, and not only an attestation or another kind of artifact.
pub fn may_sign(entry: &ImageIndexEntry) -> bool {
    let predicate = entry.annotations.as_ref().and_then(|all| all.get(PREDICATE_ANNOTATION));
    entry.artifact_type.as_deref().is_none_or(|kind| kind.starts_with(ANY_TYPE) || kind == EMPTY_TYPE)
        && predicate.is_none_or(|predicate| predicate == claim::SIGN_PREDICATE)
}

pub(super) fn read(bytes: &[u8]) -> Option<Signature> {
    let Bundle { dsse_envelope } = serde_json::from_slice(bytes).ok()?;
    let Envelope { payload, signatures: [EnvelopeSignature { sig }] } = dsse_envelope;
    Some(Signature { format: Format::InToto, payload, signature: sig })
}

/// Signs `package` as `reference`. The same key always gives the same bundle, which is stored once.
pub async fn put(
    registry: &Registry,
    reference: &Reference,
    package: &Package,
    key: &SigningKey,
) -> Result<()> {
    let statement = claim::statement(reference, package);
    let bundle = json!({
        "mediaType": TYPE,
        "verificationMaterial": { "publicKey": { "hint": key.signer() } },
        "dsseEnvelope": {
            "payload": BASE64_STANDARD.encode(&statement),
            "payloadType": STATEMENT_TYPE,
            "signatures": [{ "sig": BASE64_STANDARD.encode(key.sign(&envelope(&statement))) }],
        },
    });
    let bundle = bundle.to_string().into_bytes();
    let annotations = [(CONTENT_ANNOTATION, "dsse-envelope"), (PREDICATE_ANNOTATION, claim::SIGN_PREDICATE)];
    let manifest = OciImageManifest {
        media_type: Some(OCI_IMAGE_MEDIA_TYPE.to_owned()),
        artifact_type: Some(TYPE.to_owned()),
        config: descriptor(EMPTY_TYPE, EMPTY),
        layers: vec![descriptor(TYPE, &bundle)],
        subject: Some(descriptor(OCI_IMAGE_MEDIA_TYPE, &package.manifest)),
        annotations: Some(annotations.map(|(key, value)| (key.to_owned(), value.to_owned())).into()),
        ..OciImageManifest::default()
    };
    registry.put_blob(reference, EMPTY).await?;
    registry.put_blob(reference, &bundle).await?;
    registry.put_referrer(reference, &package.digest, &manifest).await
}
