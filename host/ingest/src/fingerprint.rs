//! What an entity was made from, and whether it must be made again.

use reigner_core::Object;
use reigner_core::document::PluginId;
use reigner_core::files::sha256;
use reigner_core::schema::Schema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::meter::Bill;

/// Keys of the bundled extractors that change how the work is done, and never its result.
const MANNER_KEYS: [&str; 5] =
    ["map_concurrency", "map_cache", "map_cache_dir", "max_retries", "base_backoff_seconds"];

/// The host's part of the `extractor` block in an entity's manifest.
#[derive(Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Fingerprint {
    pub source_hash: String,
    pub schema_version: String,
    schema_hash: String,
    /// Of the extractor's config, which holds its prompts.
    prompt_hash: String,
    loader: Code,
    plugin: Code,
}

#[derive(Debug, Default, PartialEq, Deserialize, Serialize)]
struct Code {
    name: String,
    digest: String,
    config_hash: String,
    #[serde(default)]
    bundled: bool,
}

impl Fingerprint {
    pub fn new(raw: &[u8], schema: &Schema, loader: &PluginId, extractor: &PluginId) -> Self {
        let plugin = Code::of(extractor);
        Self {
            source_hash: sha256(raw),
            schema_version: schema.version.clone(),
            schema_hash: digest(json!(schema)),
            prompt_hash: plugin.config_hash.clone(),
            loader: Code::of(loader),
            plugin,
        }
    }

    /// What an existing entity's `extractor` block says, as far as it can be read.
    pub fn recorded(block: &Object) -> Self {
        serde_json::from_value(Value::Object(block.clone())).unwrap_or_default()
    }

    /// Whether nothing differs from `then` but the release of a bundled plugin.
    pub fn is_same_but_for_release(&self, mut then: Self) -> bool {
        for (now, then) in [(&self.loader, &mut then.loader), (&self.plugin, &mut then.plugin)] {
            if now.bundled {
                then.digest.clone_from(&now.digest);
            }
        }
        *self == then
    }

    /// The `extractor` block: what the extractor reported, under the host's own keys.
    pub fn block(&self, mut reported: Object, bill: &Bill) -> Object {
        for part in [json!(self), json!(bill)] {
            if let Value::Object(fields) = part {
                reported.extend(fields);
            }
        }
        reported
    }
}

impl Bill {
    /// What an existing entity cost.
    pub fn recorded(block: &Object) -> Self {
        serde_json::from_value(Value::Object(block.clone())).unwrap_or_default()
    }
}

/// The model that wrote an existing entity, if one did.
pub(crate) fn paid_model(block: &Object) -> Option<&str> {
    block.get("model")?.as_str()
}

impl Code {
    fn of(plugin: &PluginId) -> Self {
        let mut config = plugin.config.clone();
        config.retain(|key, _| !(plugin.bundled && MANNER_KEYS.contains(&key.as_str())));
        Self {
            name: plugin.name.clone(),
            digest: plugin.digest.clone(),
            config_hash: digest(json!(config)),
            bundled: plugin.bundled,
        }
    }
}

/// The order in which keys were written does not change the digest.
fn digest(mut value: Value) -> String {
    value.sort_all_objects();
    sha256(value.to_string().as_bytes())
}
