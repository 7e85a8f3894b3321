//! A component's functions that the agent may call.

use std::num::NonZeroUsize;
use std::sync::Arc;

use async_trait::async_trait;
use reigner_core::Failure;
use reigner_core::config::ConfigError;
use reigner_core::tool::{CallContext, Tool, ToolSpec};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wasmtime::Store;
use wasmtime::component::Instance;

use super::convert;
use crate::bindings::tools::{self, Guest, GuestIndices};
use crate::call::{Access, Call};
use crate::imports::Host;
use crate::limits::Budget;
use crate::plugin::{Plugin, Work};
use crate::text;

/// Everything that a plugin's tools add to each prompt.
const MAX_LISTING_BYTES: usize = 256 << 10;

pub struct WasmTool {
    plugin: Arc<Plugin>,
    spec: ToolSpec,
}

/// A tool as its plugin lists it, unchecked.
#[derive(Deserialize, Serialize)]
struct Listed {
    name: String,
    description: String,
    input_schema: String,
    readonly: bool,
    options: String,
}

#[derive(Deserialize)]
struct Options {
    cache: Option<bool>,
    truncate_chars: Option<NonZeroUsize>,
}

impl WasmTool {
    pub async fn all(plugin: Plugin) -> Result<Vec<Self>, ConfigError> {
        let plugin = Arc::new(plugin);
        let listed = plugin.describe("list-tools", list).await?;
        let size: usize = listed.iter().map(|tool| tool.description.len() + tool.input_schema.len()).sum();
        if size > MAX_LISTING_BYTES {
            return Err(
                plugin.misdescribed(&format!("describes its tools in more than {MAX_LISTING_BYTES} bytes"))
            );
        }
        let tools = listed.into_iter().map(|tool| {
            let spec = spec(tool, &plugin.id().reference).map_err(|cause| plugin.misdescribed(&cause))?;
            Ok(Self { plugin: Arc::clone(&plugin), spec })
        });
        tools.collect()
    }
}

#[async_trait]
impl Tool for WasmTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, args: Value, context: &CallContext) -> Result<Value, Failure> {
        let access = if self.spec.readonly { Access::ReadOnly } else { Access::Full };
        let call = Call { access, ..Call::new(&self.spec.name, Budget::QUESTION).within(context) };
        let name = self.spec.name.clone();
        let args = args.to_string();
        let context = json!(context).to_string();
        let result = self.plugin.call(call, move |store, instance| {
            Box::pin(async move { guest(store, instance)?.call_call(store, &name, &args, &context).await })
        });
        let result = convert::object(&result.await?, "result").map_err(|cause| self.plugin.failed(&cause))?;
        Ok(result.into())
    }
}

/// The error continues "plugin `name` …".
fn spec(tool: Listed, reference: &str) -> Result<ToolSpec, String> {
    let Listed { name, description, input_schema, readonly, options } = tool;
    // The names that every provider accepts.
    let portable = name.len() <= 64
        && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if !portable {
        return Err(format!(
            "has a tool named `{}`. A name is at most 64 letters, digits, `_` and `-`, and starts with a letter or `_`.",
            text::line(&name)
        ));
    }
    let mut schema = convert::object(&input_schema, &format!("the schema of {name}"))?;
    if schema.entry("type").or_insert(json!("object")) != "object" {
        return Err(format!("gives `{name}` a schema whose type is not `object`"));
    }
    let options = if options.trim().is_empty() { "{}" } else { &options };
    let options: Options = serde_json::from_str(options).map_err(|error| {
        format!("gives `{name}` options that cannot be read: {}", text::line(&error.to_string()))
    })?;
    Ok(ToolSpec {
        name,
        description,
        input_schema: schema.into(),
        readonly,
        cache: readonly && options.cache.unwrap_or(false),
        truncate_chars: options.truncate_chars.map(NonZeroUsize::get),
        citable: true,
        source: reference.to_owned(),
        file_access: None,
    })
}

fn list(store: &mut Store<Host>, instance: Instance) -> Work<'_, Vec<Listed>> {
    let listed = |tools::Tool { name, description, input_schema, readonly, options }| Listed {
        name,
        description,
        input_schema,
        readonly,
        options,
    };
    Box::pin(async move {
        let tools = guest(store, instance)?.call_list_tools(store).await?;
        Ok(tools.map(|tools| tools.into_iter().map(listed).collect()))
    })
}

fn guest(store: &mut Store<Host>, instance: Instance) -> wasmtime::Result<Guest> {
    GuestIndices::new(&instance.instance_pre(&*store))?.load(store, &instance)
}
