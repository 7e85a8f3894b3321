//! A component in a registry, in the CNCF's Wasm OCI layout: a manifest, a config and one layer.

use std::collections::BTreeMap;

use oci_client::annotations::{
    ORG_OPENCONTAINERS_IMAGE_AUTHORS, ORG_OPENCONTAINERS_IMAGE_DESCRIPTION,
    ORG_OPENCONTAINERS_IMAGE_LICENSES, ORG_OPENCONTAINERS_IMAGE_SOURCE, ORG_OPENCONTAINERS_IMAGE_TITLE,
    ORG_OPENCONTAINERS_IMAGE_VERSION,
};
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciDescriptor, OciImageManifest, OciManifest};
use reigner_core::manifest::Manifest;
use serde::Serialize;
use wasmparser::{BinaryReaderError, Parser, Payload};

use crate::Digest;

pub const MAX_COMPONENT_BYTES: u64 = 256 << 20;

const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";
/// What tools wrote before the layout was agreed.
const OLDER_LAYER_TYPES: [&str; 2] =
    ["application/vnd.wasm.content.layer.v1+wasm", "application/vnd.module.wasm.content.layer.v1+wasm"];

/// One version of a plugin, as its OCI manifest describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Package {
    /// Of `manifest`. This is what a lock pins and a key signs.
    pub digest: Digest,
    /// The OCI manifest, byte for byte.
    pub manifest: Vec<u8>,
    /// Of the `.wasm` file.
    pub component: Digest,
    /// Of the `.wasm` file, in bytes.
    pub size: u64,
}

/// What an OCI manifest's annotations say of a package. Nothing checks them against its component.
#[derive(Debug, Serialize)]
pub struct About {
    pub version: Option<String>,
    pub description: Option<String>,
    pub license: Option<String>,
    pub repository: Option<String>,
}

/// All that is uploaded to publish a component.
pub struct Artifact {
    pub(crate) package: Package,
    pub(crate) config: Vec<u8>,
    pub(crate) component: Vec<u8>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Config {
    created: &'static str,
    architecture: &'static str,
    os: &'static str,
    layer_digests: [Digest; 1],
    component: Interfaces,
}

#[derive(Default, Serialize)]
struct Interfaces {
    exports: Vec<String>,
    imports: Vec<String>,
}

impl Package {
    /// The error is the cause alone. The caller names the reference.
    pub fn parse(manifest: Vec<u8>) -> Result<Self, String> {
        let layers = match serde_json::from_slice(&manifest) {
            Ok(OciManifest::Image(image)) => image.layers,
            Ok(OciManifest::ImageIndex(_)) => return Err("it is an index of images, not a component".into()),
            Err(_) => return Err("its OCI manifest cannot be read".into()),
        };
        let is_wasm = |kind: &str| kind == LAYER_TYPE || OLDER_LAYER_TYPES.contains(&kind);
        let layers: Vec<_> = layers.iter().filter(|layer| is_wasm(&layer.media_type)).collect();
        let [layer] = layers[..] else {
            return Err(format!("it has {} layers of type {LAYER_TYPE}, and a plugin has one", layers.len()));
        };
        let size = u64::try_from(layer.size).map_err(|_| "its size is negative")?;
        check_size(size)?;
        Ok(Self { digest: Digest::of(&manifest), component: layer.digest.parse()?, size, manifest })
    }

    pub fn about(&self) -> About {
        let image = serde_json::from_slice::<OciImageManifest>(&self.manifest).ok();
        let mut annotations = image.and_then(|image| image.annotations).unwrap_or_default();
        About {
            version: annotations.remove(ORG_OPENCONTAINERS_IMAGE_VERSION),
            description: annotations.remove(ORG_OPENCONTAINERS_IMAGE_DESCRIPTION),
            license: annotations.remove(ORG_OPENCONTAINERS_IMAGE_LICENSES),
            repository: annotations.remove(ORG_OPENCONTAINERS_IMAGE_SOURCE),
        }
    }
}

impl Artifact {
    /// `manifest` is the one in `component`. The same bytes give the same digest, on any machine and day.
    ///
    /// The error is the cause alone. The caller names the file.
    pub fn new(component: Vec<u8>, manifest: &Manifest) -> Result<Self, String> {
        Self::with(component, Some(manifest))
    }

    /// The digest that publishing `component` gives it.
    pub fn digest_of(component: Vec<u8>, manifest: Option<&Manifest>) -> Result<Digest, String> {
        Ok(Self::with(component, manifest)?.package.digest)
    }

    fn with(component: Vec<u8>, manifest: Option<&Manifest>) -> Result<Self, String> {
        check_size(component.len() as u64)?;
        let config = Config {
            // Readers require a date, and a real one would change the digest.
            created: "1970-01-01T00:00:00Z",
            architecture: "wasm",
            os: "wasip2",
            layer_digests: [Digest::of(&component)],
            component: Interfaces::of(&component)
                .map_err(|error| format!("the component is damaged ({})", error.message()))?,
        };
        let config = serde_json::to_vec(&config).map_err(|error| error.to_string())?;
        // `oras pull` writes a layer to the file that its title names.
        let title =
            manifest.map(|it| annotations([(ORG_OPENCONTAINERS_IMAGE_TITLE, &format!("{}.wasm", it.name))]));
        let image = OciImageManifest {
            media_type: Some(OCI_IMAGE_MEDIA_TYPE.to_owned()),
            config: descriptor(CONFIG_TYPE, &config),
            layers: vec![OciDescriptor { annotations: title, ..descriptor(LAYER_TYPE, &component) }],
            annotations: manifest.map(|manifest| {
                annotations([
                    (ORG_OPENCONTAINERS_IMAGE_TITLE, &manifest.name),
                    (ORG_OPENCONTAINERS_IMAGE_VERSION, &manifest.version),
                    (ORG_OPENCONTAINERS_IMAGE_DESCRIPTION, &manifest.description),
                    (ORG_OPENCONTAINERS_IMAGE_LICENSES, &manifest.license.clone().unwrap_or_default()),
                    (ORG_OPENCONTAINERS_IMAGE_SOURCE, &manifest.repository.clone().unwrap_or_default()),
                    (ORG_OPENCONTAINERS_IMAGE_AUTHORS, &manifest.authors.join(", ")),
                ])
            }),
            ..OciImageManifest::default()
        };
        let package = Package::parse(serde_json::to_vec(&image).map_err(|error| error.to_string())?)?;
        Ok(Self { package, config, component })
    }
}

impl Interfaces {
    fn of(component: &[u8]) -> Result<Self, BinaryReaderError> {
        let mut found = Self::default();
        let mut depth = 0_usize;
        for payload in Parser::new(0).parse_all(component) {
            match payload? {
                Payload::Version { .. } => depth += 1,
                Payload::End(_) => depth = depth.saturating_sub(1),
                Payload::ComponentImportSection(imports) if depth == 1 => {
                    for import in imports {
                        found.imports.push(import?.name.name.to_owned());
                    }
                }
                Payload::ComponentExportSection(exports) if depth == 1 => {
                    for export in exports {
                        found.exports.push(export?.name.name.to_owned());
                    }
                }
                _ => {}
            }
        }
        Ok(found)
    }
}

pub(crate) fn descriptor(media_type: &str, content: &[u8]) -> OciDescriptor {
    OciDescriptor {
        media_type: media_type.to_owned(),
        digest: Digest::of(content).to_string(),
        size: content.len() as i64,
        ..OciDescriptor::default()
    }
}

fn annotations<const N: usize>(pairs: [(&str, &String); N]) -> BTreeMap<String, String> {
    let given = pairs.into_iter().filter(|(_, value)| !value.is_empty());
    given.map(|(key, value)| (key.to_owned(), value.clone())).collect()
}

fn check_size(bytes: u64) -> Result<(), String> {
    if bytes > MAX_COMPONENT_BYTES {
        return Err(format!("it is larger than {} MB, the limit for a plugin", MAX_COMPONENT_BYTES >> 20));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn layer(kind: &str, size: i64) -> Value {
        json!({ "mediaType": kind, "digest": Digest::of(kind.as_bytes()), "size": size })
    }

    #[track_caller]
    fn check(layers: &[Value], expected: Result<&str, &str>) {
        let config = layer("application/vnd.oci.empty.v1+json", 2);
        let manifest = json!({ "schemaVersion": 2, "config": config, "layers": layers });
        match (Package::parse(manifest.to_string().into_bytes()), expected) {
            (Ok(package), Ok(kind)) => assert_eq!(package.component, Digest::of(kind.as_bytes())),
            (Err(error), Err(expected)) => assert!(error.contains(expected), "{error}"),
            (got, _) => panic!("{got:?}"),
        }
    }

    #[test]
    fn a_package_has_one_component_whoever_pushed_it() {
        check(&[layer("text/markdown", 1), layer(LAYER_TYPE, 1)], Ok(LAYER_TYPE));
        check(&[layer(OLDER_LAYER_TYPES[0], 1)], Ok(OLDER_LAYER_TYPES[0]));
        check(
            &[layer("application/vnd.oci.image.layer.v1.tar", 1)],
            Err("0 layers of type application/wasm"),
        );
        check(&[layer(LAYER_TYPE, 1), layer(LAYER_TYPE, 2)], Err("2 layers"));
        check(&[layer(LAYER_TYPE, 1 << 40)], Err("larger than 256 MB"));
        check(&[layer(LAYER_TYPE, -1)], Err("negative"));
        check(&[json!({ "mediaType": LAYER_TYPE, "digest": "sha256:../x", "size": 1 })], Err("a digest is"));
    }
}
