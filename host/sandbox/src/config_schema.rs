//! Checks an entry's `config` against the JSON Schema in its plugin's manifest.

use jsonschema::{ValidationError, Validator};
use reigner_core::Object;
use reigner_core::config::{ConfigError, PluginEntry, PluginRef};
use reigner_core::manifest::Manifest;
use serde_json::Value;

use crate::resolve::resolve;
use crate::{Sandbox, text};

const MAX_PROBLEMS: usize = 10;

/// Fails unless `schema` is a JSON Schema that needs no other file.
pub fn validate(schema: &Object) -> Result<(), String> {
    validator(schema).map(drop)
}

/// Fails if `manifest` has a schema, and `entry`'s config does not fit it.
pub fn check(manifest: Option<&Manifest>, entry: &PluginEntry) -> Result<(), ConfigError> {
    let Some(Manifest { name, config_schema: Some(schema), .. }) = manifest else { return Ok(()) };
    let refused = |cause: String| ConfigError::new(format!("{}: plugin `{name}`{cause}", entry.reference));
    let validator = validator(schema).map_err(|cause| refused(format!(": {cause}")))?;
    let config = Value::from(entry.config.clone());
    let describe = |error: ValidationError<'_>| {
        let path = error.instance_path().as_str().replace('/', ".");
        format!("\n    {}", text::line(&format!("config{path}: {error}")))
    };
    let problems: String = validator.iter_errors(&config).take(MAX_PROBLEMS).map(describe).collect();
    if problems.is_empty() { Ok(()) } else { Err(refused(format!(" does not take this config:{problems}"))) }
}

impl Sandbox {
    /// As [`check`], for a plugin that is about to start. A bundled one checks its own config, and one that cannot be
    /// found is reported when it is asked for.
    pub fn check_config(&self, entry: &PluginEntry) -> Result<(), ConfigError> {
        if matches!(entry.reference, PluginRef::Name(_)) {
            return Ok(());
        }
        let code = resolve(&entry.reference, &self.services, self.runtime.cache(), None);
        code.map_or(Ok(()), |code| check(code.manifest.as_ref(), entry))
    }
}

fn validator(schema: &Object) -> Result<Validator, String> {
    jsonschema::validator_for(&schema.clone().into())
        .map_err(|error| text::line(&format!("its `config_schema` is not a usable JSON Schema: {error}")))
}
