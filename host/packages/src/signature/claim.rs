//! What a signature says, and whether that covers the package in hand.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Package, Reference};

const SIMPLE_SIGNING: &str = "cosign container image signature";
/// Any other predicate is an attestation, such as a scan's result, and approves nothing.
pub(super) const SIGN_PREDICATE: &str = "https://sigstore.dev/cosign/sign/v1";
/// A statement has no field for the package's name.
const NAME_ANNOTATION: &str = "reigner.package";

/// "This digest is that package, at that tag." Cosign 3 states only the digest.
#[derive(Debug)]
pub(crate) struct Claim {
    digest: String,
    name: Option<String>,
    tag: Option<String>,
}

#[derive(Deserialize, Serialize)]
struct SimpleSigning {
    critical: Critical,
    #[serde(default)]
    optional: Value,
}

/// The format tells a reader to refuse what it does not understand here.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Critical {
    identity: Identity,
    image: Image,
    r#type: String,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
struct Identity {
    docker_reference: String,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
struct Image {
    docker_manifest_digest: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Statement {
    subject: Vec<Subject>,
    predicate_type: String,
}

#[derive(Deserialize)]
struct Subject {
    digest: BTreeMap<String, String>,
    #[serde(default)]
    annotations: Value,
}

/// The payload that signs `package` as `reference`. The tag goes where `cosign sign -a tag=…` puts it.
pub(super) fn payload(reference: &Reference, package: &Package) -> Vec<u8> {
    let payload = SimpleSigning {
        critical: Critical {
            identity: Identity { docker_reference: reference.name() },
            image: Image { docker_manifest_digest: package.digest.to_string() },
            r#type: SIMPLE_SIGNING.to_owned(),
        },
        optional: reference.tag().map_or(Value::Null, |tag| json!({ "tag": tag })),
    };
    serde_json::to_vec(&payload).expect("strings always serialise")
}

/// As [`payload`], for a bundle.
pub(super) fn statement(reference: &Reference, package: &Package) -> Vec<u8> {
    let subject = json!({
        "digest": { "sha256": package.digest.hex() },
        "annotations": { NAME_ANNOTATION: reference.name(), "tag": reference.tag() },
    });
    let statement = json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [subject],
        "predicateType": SIGN_PREDICATE,
        "predicate": {},
    });
    statement.to_string().into_bytes()
}

impl Claim {
    pub(super) fn from_simple_signing(payload: &[u8]) -> Option<Self> {
        let SimpleSigning { critical, optional } = serde_json::from_slice(payload).ok()?;
        (critical.r#type == SIMPLE_SIGNING).then(|| Self {
            digest: critical.image.docker_manifest_digest,
            name: Some(critical.identity.docker_reference),
            tag: tag_in(&optional),
        })
    }

    pub(super) fn from_statement(payload: &[u8]) -> Vec<Self> {
        let statement = serde_json::from_slice::<Statement>(payload).ok();
        let approvals = statement.filter(|statement| statement.predicate_type == SIGN_PREDICATE);
        let claim = |subject: Subject| {
            let digest = format!("sha256:{}", subject.digest.get("sha256")?);
            let name = subject.annotations[NAME_ANNOTATION].as_str().map(str::to_owned);
            Some(Self { digest, name, tag: tag_in(&subject.annotations) })
        };
        approvals.into_iter().flat_map(|statement| statement.subject).filter_map(claim).collect()
    }

    /// Fails with what was signed instead.
    ///
    /// A registry must not be able to pass off one of a publisher's plugins as another, or an old release as a
    /// new one. A mirror must work, so the host may differ and the path may have gained folders at its start.
    pub(crate) fn covers(&self, reference: &Reference, package: &Package) -> Result<(), String> {
        if self.digest != package.digest.as_str() {
            return Err(format!("other bytes ({})", self.digest));
        }
        if let Some(name) = &self.name {
            let ours = format!("/{}", reference.repository());
            let signed = name.parse::<Reference>();
            if !signed.is_ok_and(|signed| ours.ends_with(&format!("/{}", signed.repository()))) {
                return Err(format!("another package ({name})"));
            }
        }
        match (&self.tag, reference.tag()) {
            (Some(signed), Some(ours)) if is_release(ours) && signed != ours => {
                Err(format!("another version ({signed})"))
            }
            _ => Ok(()),
        }
    }
}

fn tag_in(annotations: &Value) -> Option<String> {
    annotations["tag"].as_str().map(str::to_owned)
}

/// `1.2.0` and `v1.2.0-rc1` name one release. Tags such as `latest` and `1.2` are meant to move.
fn is_release(tag: &str) -> bool {
    let numbers = tag.trim_start_matches('v').split(['-', '_']).next().unwrap_or(tag);
    numbers.split('.').take_while(|part| part.parse::<u64>().is_ok()).count() >= 3
}
