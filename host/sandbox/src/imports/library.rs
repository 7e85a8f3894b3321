//! The compiled documents, through the artifact and search tools. A query passes no hook and takes no lock.

use reigner_core::tool::ToolSpec;
use reigner_core::{Object, suggest};
use serde_json::Value;

use super::Host;
use crate::bindings::common::Failure;
use crate::bindings::library;
use crate::call::Access;
use crate::need::Need;
use crate::text;

const MAX_ARGUMENT_BYTES: usize = 64 << 10;

impl library::Host for Host {
    async fn query(&mut self, name: String, args: String) -> Result<String, Failure> {
        let ingesting = self.entry.export.is_for_ingest();
        let allowed = self.entry.grant.library && !ingesting && self.call.access != Access::Describe;
        let Some(tools) = self.entry.services.library.as_ref().filter(|_| allowed) else {
            return Err(self.record.denied(Need::Library));
        };
        self.record.used(Need::Library);
        let name = text::line(&name);
        let Some(tool) = tools.iter().find(|tool| tool.spec().name == name) else {
            let names: Vec<_> = tools.iter().map(|tool| tool.spec().name.as_str()).collect();
            let advice = suggest::advice(&name, &names);
            return Err(Failure::InvalidInput(format!("the library has no tool named `{name}`. {advice}")));
        };
        let args = arguments(tool.spec(), &args).map_err(|cause| {
            Failure::InvalidInput(format!("invalid arguments for `{name}`: {}", text::line(&cause)))
        })?;
        let context = self.call.context.clone().unwrap_or_default();
        match tool.call(args, &context).await {
            Ok(result) => Ok(result.to_string()),
            Err(reigner_core::Failure::InvalidInput(message) | reigner_core::Failure::Wrong(_, message)) => {
                Err(Failure::InvalidInput(message))
            }
            Err(reigner_core::Failure::Denied(message)) => Err(Failure::Denied(message)),
            Err(reigner_core::Failure::Transient(message)) => Err(Failure::Transient(message)),
            Err(failure) => Err(Failure::Failed(failure.to_string())),
        }
    }
}

/// Validates a guest's arguments. Tools leave that to their caller, and their schemas hold the limits on results.
fn arguments(spec: &ToolSpec, text: &str) -> Result<Value, String> {
    if text.len() > MAX_ARGUMENT_BYTES {
        return Err(format!("they are longer than {MAX_ARGUMENT_BYTES} bytes"));
    }
    let mut args: Object =
        serde_json::from_str(text).map_err(|error| format!("they must be one JSON object: {error}"))?;
    // An SDK writes `null` for an optional argument that was left out.
    args.retain(|_, value| !value.is_null());
    let args = Value::Object(args);
    let validator = jsonschema::validator_for(&spec.input_schema).map_err(|error| error.to_string())?;
    validator.validate(&args).map_err(|error| match error.instance_path().as_str().strip_prefix('/') {
        Some(path) => format!("`{path}`: {error}"),
        None => error.to_string(),
    })?;
    Ok(args)
}
