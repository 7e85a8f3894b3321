//! Runs WebAssembly components as core's traits. Internal.
//!
//! `exports` has a file for each thing that a plugin can be, and `imports` one for each thing that it can ask of
//! the host. Between them, `plugin` runs every call in a fresh instance, under `limits` and a `deadline`.
//! `plain` reads components that have none of reigner's interfaces.
//! `grant` decides what an entry may do, and `need` words each denial. `record` counts what one call used and was
//! denied, which `audit` then appends to the project's file.
//!
//! This crate knows nothing of the library, the agent or the terminal.

pub mod audit;
mod authoring;
pub mod binary;
mod bindings;
mod cache;
mod call;
pub mod config_schema;
mod deadline;
mod entry;
mod export_kind;
mod exports;
mod fault;
mod grant;
mod grant_yaml;
mod imports;
mod inspection;
mod limits;
mod need;
mod outline;
mod parts;
mod plain;
mod plugin;
mod pool;
mod record;
pub mod requests;
mod resolve;
mod review;
mod runtime;
mod services;
mod stamp;
mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use reigner_core::config::{ConfigError, PluginEntry, PluginRef};
use reigner_core::document::{Extractor, Loader};
use reigner_core::hook::Hook;
use reigner_core::picture::OcrEngine;
use reigner_core::skill::Skill;
use reigner_core::tool::Tool;

pub use crate::authoring::{SNAPSHOT_EXPORT, StartError};
pub use crate::export_kind::Export;
pub use crate::imports::http::HttpStub;
pub use crate::imports::model::cache::clear_map_cache;
pub use crate::inspection::Inspection;
pub use crate::outline::Outline;
pub use crate::services::{Pinned, Services};

use crate::entry::Entry;
use crate::exports::{Servers, WasmExtractor, WasmHook, WasmLoader, WasmOcr, WasmSkill, WasmTool};
use crate::plugin::Plugin;
use crate::runtime::Runtime;

/// Turns a project's plugin entries into things to call. Clones share their compiled code, and their
/// sessions with MCP servers.
///
/// A component that has not been seen before is compiled and asked what it offers; after that, nothing runs
/// until it is called. Calls need a tokio runtime with timers, and run in parallel if it has several threads.
#[derive(Clone)]
pub struct Sandbox {
    runtime: Arc<Runtime>,
    services: Arc<Services>,
    servers: Arc<Servers>,
}

impl Sandbox {
    /// Touches no file and starts no engine. Native code is kept below `cache_dir`, so that must be the user's
    /// own folder and never a project's.
    pub fn new(cache_dir: PathBuf, services: Services) -> Self {
        Self {
            runtime: Arc::new(Runtime::new(cache_dir)),
            services: Arc::new(services),
            servers: Arc::default(),
        }
    }

    /// A sandbox that shares this one's compiled code, and has its services as `change` leaves them.
    #[must_use]
    pub fn with_services(&self, change: impl FnOnce(&mut Services)) -> Self {
        let mut sandbox = self.clone();
        change(Arc::make_mut(&mut sandbox.services));
        sandbox
    }

    /// Whether `entry` names an MCP server, whose tools may change from one call of [`Self::tools`] to the next.
    pub fn is_server(entry: &PluginEntry) -> bool {
        matches!(&entry.reference, PluginRef::Name(name) if name == resolve::MCP_PLUGIN)
    }

    /// The `url` of the MCP server that `entry` names, if it names one.
    pub fn server_url(entry: &PluginEntry) -> Option<&str> {
        entry.config.get("url").filter(|_| Self::is_server(entry))?.as_str()
    }

    /// The tools that `entry` enables.
    pub async fn tools(&self, entry: &PluginEntry) -> Result<Vec<Arc<dyn Tool>>, ConfigError> {
        let tools = WasmTool::all(self.plugin(entry, Export::Tools)?, entry, &self.servers).await?;
        let tools: Vec<Arc<dyn Tool>> = tools.into_iter().map(|tool| Arc::new(tool) as _).collect();
        self.check_pinned(entry, &tools)?;
        Ok(tools)
    }

    pub async fn skills(&self, entry: &PluginEntry) -> Result<Vec<Arc<dyn Skill>>, ConfigError> {
        let skills = WasmSkill::all(self.plugin(entry, Export::Skills)?).await?;
        Ok(skills.into_iter().map(|skill| Arc::new(skill) as _).collect())
    }

    pub async fn hook(&self, entry: &PluginEntry) -> Result<Arc<dyn Hook>, ConfigError> {
        Ok(Arc::new(WasmHook::new(self.plugin(entry, Export::Hooks)?).await?))
    }

    /// Every bundled loader, with no config. Each is compiled when it is first given a file.
    pub fn bundled_loaders(&self) -> Result<Vec<Arc<dyn Loader>>, ConfigError> {
        let loaders =
            reigner_bundled::ALL.iter().filter(|bundled| !bundled.extensions.is_empty()).map(|bundled| {
                let plugin = self.plugin(&PluginRef::Name(bundled.name.to_owned()).into(), Export::Loader)?;
                Ok(Arc::new(WasmLoader::bundled(plugin, bundled)) as _)
            });
        loaders.collect()
    }

    pub async fn loader(&self, entry: &PluginEntry) -> Result<Arc<dyn Loader>, ConfigError> {
        Ok(Arc::new(WasmLoader::new(self.plugin(entry, Export::Loader)?).await?))
    }

    /// A bundled extractor is compiled when it is first called.
    pub async fn extractor(&self, entry: &PluginEntry) -> Result<Arc<dyn Extractor>, ConfigError> {
        Ok(Arc::new(WasmExtractor::new(self.plugin(entry, Export::Extractor)?).await?))
    }

    /// It is compiled when it is first given a page.
    pub fn ocr(
        &self,
        entry: &PluginEntry,
        languages: Vec<String>,
    ) -> Result<Arc<dyn OcrEngine>, ConfigError> {
        Ok(Arc::new(WasmOcr { plugin: self.plugin(entry, Export::Ocr)?, languages }))
    }

    /// What `entry` is and could do, if listed as `export`. It compiles and runs nothing.
    pub fn inspect(&self, entry: &PluginEntry, export: Option<Export>) -> Result<Inspection, ConfigError> {
        let code = resolve::resolve(&entry.reference, &self.services, self.runtime.cache(), export)?;
        Inspection::new(code, entry, export, &self.services)
    }

    /// The component's bytes.
    pub fn read(&self, reference: &PluginRef) -> Result<Vec<u8>, ConfigError> {
        let code = resolve::resolve(reference, &self.services, self.runtime.cache(), None)?;
        code.bytes().map(Into::into).map_err(|cause| ConfigError::new(format!("{reference}: {cause}")))
    }

    /// Leaves the component's native code in the cache, and checks that it links. None of it is run.
    pub async fn compile(&self, reference: &PluginRef) -> Result<(), ConfigError> {
        let code = Arc::new(resolve::resolve(reference, &self.services, self.runtime.cache(), None)?);
        self.runtime.prepare(&code).await.map(drop).map_err(|cause| {
            ConfigError::new(format!("{reference}: plugin `{}` {}", code.name, text::paragraph(&cause)))
        })
    }

    /// Whether `file` is a component with this digest. It is read only if it has changed since it was last read.
    pub fn holds(&self, file: &Path, digest: &str) -> bool {
        resolve::from_file(file, self.runtime.cache()).is_ok_and(|code| code.digest == digest)
    }

    fn plugin(&self, written: &PluginEntry, export: Export) -> Result<Plugin, ConfigError> {
        let code = resolve::resolve(&written.reference, &self.services, self.runtime.cache(), Some(export))?;
        let entry = Entry::resolve(&code, written, export, &self.services)?;
        Ok(Plugin::new(&self.runtime, code, entry))
    }
}
