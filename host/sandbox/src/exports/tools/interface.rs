//! The tools of a component that exports `reigner:plugin/tools`.

use reigner_core::Failure;
use reigner_core::config::ConfigError;
use serde_json::{Value, json};
use wasmtime::Store;
use wasmtime::component::Instance;

use super::Listed;
use crate::bindings::tools::{self, Guest, GuestIndices};
use crate::call::Call;
use crate::exports::convert;
use crate::imports::Host;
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
            let tools = guest(store, instance)?.call_list_tools(store).await?;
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
        Box::pin(async move { guest(store, instance)?.call_call(store, &name, &args, &context).await })
    });
    Ok(convert::object(&result.await?, "result").map_err(|cause| plugin.failed(&cause))?.into())
}

fn guest(store: &mut Store<Host>, instance: Instance) -> wasmtime::Result<Guest> {
    GuestIndices::new(&instance.instance_pre(&*store))?.load(store, &instance)
}
