//! Where cosign keeps signatures in a registry: under the tag `sha256-….sig`, or in bundles that refer to the package.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use oci_client::manifest::{IMAGE_CONFIG_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE, OciDescriptor, OciImageManifest};
use serde_json::json;

use super::{Format, Signature, Signatures, bundle, claim};
use crate::artifact::descriptor;
use crate::{Error, Package, Reference, Registry, Result, SigningKey};

const PAYLOAD_TYPE: &str = "application/vnd.dev.cosign.simplesigning.v1+json";
const SIGNATURE_ANNOTATION: &str = "dev.cosignproject.cosign/signature";
/// Of each format. It is cosign's own limit.
const MAX_SIGNATURES: usize = 100;
const MAX_PAYLOAD_BYTES: u64 = 256 << 10;

/// The signatures that could be fetched.
pub struct Found {
    pub signatures: Signatures,
    /// Why there may be more. Without a trusted signature among these, this is the failure to report.
    pub failure: Option<Error>,
}

/// Adds `key`'s signature to those that the package has. Signing twice changes nothing.
///
/// It goes under the signatures' tag, which every cosign reads. If the registry will not change that tag, it goes in a
/// bundle.
pub async fn sign(
    registry: &Registry,
    reference: &Reference,
    package: &Package,
    key: &SigningKey,
) -> Result<()> {
    let payload = claim::payload(reference, package);
    let annotations = [(SIGNATURE_ANNOTATION.to_owned(), BASE64_STANDARD.encode(key.sign(&payload)))];
    let ours = OciDescriptor { annotations: Some(annotations.into()), ..descriptor(PAYLOAD_TYPE, &payload) };

    let tag = signature_tag(reference, package)?;
    let mut layers = image(registry, &tag).await?.map(|image| image.layers).unwrap_or_default();
    if layers.iter().any(|layer| layer.digest == ours.digest && layer.annotations == ours.annotations) {
        return Ok(());
    }
    let replaces_tag = !layers.is_empty();
    layers.push(ours);
    check_count(reference, layers.len())?;

    let digests: Vec<_> = layers.iter().map(|layer| &layer.digest).collect();
    let config = json!({ "architecture": "", "os": "", "config": {}, "rootfs": { "type": "layers", "diff_ids": digests } });
    let config = config.to_string().into_bytes();
    let manifest = json!(OciImageManifest {
        media_type: Some(OCI_IMAGE_MEDIA_TYPE.to_owned()),
        config: descriptor(IMAGE_CONFIG_MEDIA_TYPE, &config),
        layers,
        ..OciImageManifest::default()
    });
    registry.put_blob(reference, &payload).await?;
    registry.put_blob(reference, &config).await?;
    match registry.put_manifest(&tag, OCI_IMAGE_MEDIA_TYPE, manifest.to_string().as_bytes()).await {
        Err(error) if replaces_tag && error.may_be_immutable_tag() => {
            bundle::put(registry, reference, package, key).await
        }
        outcome => outcome,
    }
}

/// Every signature beside the package, whoever made it. One that cannot be read is left out, so that a
/// stranger's cannot hide the publisher's.
pub async fn fetch(registry: &Registry, reference: &Reference, package: &Package) -> Found {
    let mut found = Found { signatures: Signatures::default(), failure: None };
    let tagged = tagged(registry, reference, package).await;
    for outcome in [tagged, bundled(registry, reference, package).await] {
        match outcome {
            Ok(signatures) => found.signatures = found.signatures.with(&Signatures(signatures)),
            Err(error) => found.failure = found.failure.or(Some(error)),
        }
    }
    found
}

async fn tagged(registry: &Registry, reference: &Reference, package: &Package) -> Result<Vec<Signature>> {
    let image = image(registry, &signature_tag(reference, package)?).await?;
    let layers = image.map(|image| image.layers).unwrap_or_default();
    check_count(reference, layers.len())?;
    let mut found = Vec::new();
    for layer in &layers {
        if let Some(text) = layer.annotations.as_ref().and_then(|all| all.get(SIGNATURE_ANNOTATION))
            && let Ok(signature) = BASE64_STANDARD.decode(text)
            && let Some(payload) = content(registry, reference, layer).await?
        {
            found.push(Signature { format: Format::SimpleSigning, payload, signature });
        }
    }
    Ok(found)
}

async fn bundled(registry: &Registry, reference: &Reference, package: &Package) -> Result<Vec<Signature>> {
    let mut referrers = registry.referrers(reference, &package.digest).await?;
    referrers.retain(bundle::may_sign);
    check_count(reference, referrers.len())?;
    let mut found = Vec::new();
    for entry in referrers {
        if let Ok(digest) = entry.digest.parse()
            && let Some(image) = image(registry, &reference.with_digest(&digest)).await?
            && let Some(layer) =
                image.layers.iter().find(|layer| layer.media_type.starts_with(bundle::ANY_TYPE))
            && let Some(bytes) = content(registry, reference, layer).await?
        {
            found.extend(bundle::read(&bytes));
        }
    }
    Ok(found)
}

fn signature_tag(reference: &Reference, package: &Package) -> Result<Reference> {
    reference.with_tag(&format!("sha256-{}.sig", package.digest.hex()))
}

async fn image(registry: &Registry, at: &Reference) -> Result<Option<OciImageManifest>> {
    Ok(registry.manifest(at).await?.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
}

async fn content(
    registry: &Registry,
    reference: &Reference,
    layer: &OciDescriptor,
) -> Result<Option<Vec<u8>>> {
    let (Ok(digest), Ok(size @ ..=MAX_PAYLOAD_BYTES)) = (layer.digest.parse(), u64::try_from(layer.size))
    else {
        return Ok(None);
    };
    match registry.blob(reference, &digest, size).await {
        Err(Error::Missing { .. }) => Ok(None),
        other => other.map(Some),
    }
}

fn check_count(reference: &Reference, count: usize) -> Result<()> {
    if count > MAX_SIGNATURES {
        let cause = format!("a package may have at most {MAX_SIGNATURES} signatures");
        return Err(Error::Unusable { reference: reference.to_string(), cause });
    }
    Ok(())
}
