//! The tools of a component that exports `reigner:plugin/tools`.

use reigner_core::Failure;
use reigner_core::config::ConfigError;
use serde_json::{Value, json};

use super::Listed;
use crate::bindings::tools::{self, Guest};
use crate::call::Call;
use crate::exports::convert;
use crate::plugin::Plugin;

pub(super) async fn list(plugin: &Plugin) -> Result<Vec<Listed>, ConfigError> {
    let listed = |tools::Tool { name, description, input_schema, readonly, options }| Listed {
        name,
        description,
        input_schema,
        readonly,
        options,
    };
    let tools = plugin.describe("list-tools", move |store, instance| {
        Box::pin(async move {
            let tools = Guest::of(store, instance)?.call_list_tools(store).await?;
            Ok(tools.map(|tools| tools.into_iter().map(listed).collect()))
        })
    });
    tools.await
}

pub(super) async fn call(plugin: &Plugin, call: Call, name: &str, args: &Value) -> Result<Value, Failure> {
    let name = name.to_owned();
    let args = args.to_string();
    let context = json!(call.context).to_string();
    let result = plugin.call(call, move |store, instance| {
        Box::pin(async move { Guest::of(store, instance)?.call_call(store, &name, &args, &context).await })
    });
    Ok(convert::object(&result.await?, "result").map_err(|cause| plugin.failed(&cause))?.into())
}
