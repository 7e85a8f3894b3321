//! A component's functions that the agent may call.
//!
//! They have three sources, each with a module: reigner's `tools` interface, the functions of a plain component, and
//! an MCP server. Each gives a list, from which `select` makes the specs of the tools that the project's entry enables.

mod functions;
mod interface;
mod select;
mod server;

use std::sync::Arc;

use async_trait::async_trait;
use reigner_core::Failure;
use reigner_core::config::{ConfigError, PluginEntry};
use reigner_core::tool::{CallContext, Tool, ToolSpec};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::server::Server;
pub use self::server::Servers;
use crate::call::{Access, Call};
use crate::limits::Budget;
use crate::plugin::Plugin;

pub struct WasmTool {
    source: ToolSource,
    /// What its source calls it.
    name: String,
    spec: ToolSpec,
}

#[derive(Clone)]
enum ToolSource {
    Interface(Arc<Plugin>),
    Functions(Arc<Plugin>),
    Server(Arc<Server>),
}

/// A tool as its source lists it, unchecked.
#[derive(Clone, Default, Deserialize, Serialize)]
struct Listed {
    name: String,
    description: String,
    input_schema: String,
    readonly: bool,
    options: String,
}

impl WasmTool {
    /// The tools that `entry` enables.
    pub async fn all(
        plugin: Plugin,
        entry: &PluginEntry,
        servers: &Servers,
    ) -> Result<Vec<Self>, ConfigError> {
        let source = if plugin.code().is_mcp() {
            ToolSource::Server(servers.get(entry, plugin))
        } else if plugin.code().is_plain() {
            ToolSource::Functions(Arc::new(plugin))
        } else {
            ToolSource::Interface(Arc::new(plugin))
        };
        let listed = match &source {
            ToolSource::Interface(plugin) => interface::list(plugin).await?,
            ToolSource::Functions(plugin) => functions::list(plugin),
            ToolSource::Server(server) => server.list().await?,
        };
        select::enabled(&source, listed, entry)
    }
}

impl ToolSource {
    fn plugin(&self) -> &Plugin {
        match self {
            Self::Interface(plugin) | Self::Functions(plugin) => plugin,
            Self::Server(server) => &server.plugin,
        }
    }
}

#[async_trait]
impl Tool for WasmTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, args: Value, context: &CallContext) -> Result<Value, Failure> {
        let access = if self.spec.readonly { Access::ReadOnly } else { Access::Full };
        let call = || Call { access, ..Call::new(&self.spec.name, Budget::DEFAULT).within(context) };
        match &self.source {
            ToolSource::Interface(plugin) => interface::call(plugin, call(), &self.name, &args).await,
            ToolSource::Functions(plugin) => functions::call(plugin, call(), &self.name, &args).await,
            ToolSource::Server(server) => server.call(&self.name, &args, context).await,
        }
    }
}
