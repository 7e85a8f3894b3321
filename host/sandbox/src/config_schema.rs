//! Checks an entry's `config` against the JSON Schema in its plugin's manifest.

use jsonschema::Validator;
use reigner_core::Object;
use serde_json::Value;

use crate::text;

const MAX_PROBLEMS: usize = 10;

/// Fails unless `schema` is a JSON Schema that needs no other file.
pub fn validate(schema: &Object) -> Result<(), String> {
    validator(schema).map(drop)
}

/// What is wrong with `config`, a line for each mistake.
pub fn problems(schema: &Object, config: &Object) -> Vec<String> {
    let validator = match validator(schema) {
        Ok(validator) => validator,
        Err(cause) => return vec![cause],
    };
    let config = Value::from(config.clone());
    let describe = |error: jsonschema::ValidationError<'_>| {
        let path = error.instance_path().to_string().replace('/', ".");
        text::line(&format!("config{path}: {error}"))
    };
    validator.iter_errors(&config).take(MAX_PROBLEMS).map(describe).collect()
}

fn validator(schema: &Object) -> Result<Validator, String> {
    jsonschema::validator_for(&schema.clone().into())
        .map_err(|error| text::line(&format!("its `config_schema` is not a usable JSON Schema: {error}")))
}
