//! What an entity's text and its extraction were each made from.

use reigner_core::document::Extractor;
use reigner_core::files::sha256;
use reigner_core::manifest::ExtractorTraits;
use reigner_core::schema::Schema;
use reigner_core::source_map::MAP_VERSION;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::pipeline::Pipeline;
use crate::raw::{Raw, RawHashes};

impl Pipeline {
    /// The fingerprint of a text. If the file's loader handed it to another, `read_as` is that one's extension.
    pub(crate) fn text_fingerprint(&self, raw: &Raw, read_as: Option<&str>) -> String {
        let other = read_as.and_then(|extension| self.loader_for(&format!(".{extension}")));
        let mut parts = vec![json!(raw.hashes.exact)];
        for loader in std::iter::once(&raw.loader).chain(&other) {
            parts.extend([json!(loader.id().digest), json!(loader.id().config)]);
        }
        parts.push(json!(MAP_VERSION));
        digest(parts.into())
    }
}

/// The fingerprint of an extraction, which is the host's part of the `extractor` block in an entity's manifest.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Fingerprint {
    source_hash: String,
    /// Of the raw file with LF line endings.
    source_lf_hash: Option<String>,
    schema_version: String,
    schema_hash: String,
    /// Of the extractor's config, which holds its prompts.
    prompt_hash: String,
    /// A manifest that lacks this lacks `schema_hash` too.
    plugin: Option<Code>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Code {
    name: String,
    digest: String,
    config_hash: String,
    #[serde(default)]
    revision: Option<u32>,
    /// Manifests of format 1 have this in place of `revision`. It stands for revision 1.
    #[serde(default, rename = "bundled", skip_serializing)]
    is_first_revision: bool,
}

impl Fingerprint {
    pub fn new(
        raw: &RawHashes,
        schema: &Schema,
        extractor: &dyn Extractor,
        traits: &ExtractorTraits,
    ) -> Self {
        let mut config = extractor.id().config.clone();
        config.retain(|key, _| !traits.tuning_keys.contains(key));
        let config_hash = digest(json!(config));
        Self {
            source_hash: raw.exact.clone(),
            source_lf_hash: Some(raw.lf.clone()),
            schema_version: schema.version.clone(),
            schema_hash: digest(json!(schema)),
            prompt_hash: config_hash.clone(),
            plugin: Some(Code {
                name: extractor.id().name.clone(),
                digest: extractor.code_digest().to_owned(),
                config_hash,
                revision: traits.revision,
                is_first_revision: false,
            }),
        }
    }

    /// The hashes by which its raw file is known.
    pub fn hashes(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.source_hash.as_str()).chain(self.source_lf_hash.as_deref())
    }

    pub fn is_of(&self, raw: &RawHashes) -> bool {
        self.hashes().any(|hash| raw.all().contains(&hash))
    }

    /// Whether it says which extractor made it. If not, only its bytes and its schema's version can be compared.
    pub fn names_extractor(&self) -> bool {
        self.plugin.is_some()
    }

    /// Whether `now` has the same schema, extractor and config.
    pub fn has_recipe_of(&self, now: &Self) -> bool {
        let same_plugin = |(then, now): (&Code, &Code)| {
            let revision = then.revision.or(then.is_first_revision.then_some(1));
            let same_code = then.digest == now.digest || (now.revision.is_some() && now.revision == revision);
            same_code && then.name == now.name && then.config_hash == now.config_hash
        };
        self.schema_version == now.schema_version
            && (self.plugin.as_ref().zip(now.plugin.as_ref()))
                .is_none_or(|plugins| same_plugin(plugins) && self.schema_hash == now.schema_hash)
    }
}

/// The order in which keys were written does not change the digest.
fn digest(mut value: Value) -> String {
    value.sort_all_objects();
    sha256(value.to_string().as_bytes())
}
