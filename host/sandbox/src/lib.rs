//! Runs WebAssembly components as core's traits. Internal.
//!
//! `exports` has a file for each thing that a plugin can be, and `imports` one for each thing that it can ask of
//! the host. Between them, `plugin` runs every call in a fresh instance, under `limits` and a `deadline`.
//!
//! This crate knows nothing of the library, the agent or the terminal.

mod bindings;
mod bundled;
mod cache;
mod deadline;
mod exports;
mod fault;
mod imports;
mod limits;
mod outline;
mod plugin;
mod resolve;
mod runtime;
mod text;

use std::path::PathBuf;
use std::sync::Arc;

use reigner_core::config::{ConfigError, PluginEntry, PluginRef};
use reigner_core::document::{Extractor, Loader};

use crate::exports::{Export, WasmExtractor, WasmLoader};
use crate::plugin::Plugin;
use crate::runtime::Runtime;

/// Turns a project's plugin entries into things to call. Clones share their compiled code.
///
/// Calls need a tokio runtime with timers, and run in parallel if it has several threads.
#[derive(Clone)]
pub struct Sandbox {
    runtime: Arc<Runtime>,
    project_root: PathBuf,
}

impl Sandbox {
    /// Touches no file and starts no engine. Native code is kept below `cache_dir`, so that must be the user's
    /// own folder and never a project's.
    pub fn new(cache_dir: PathBuf, project_root: PathBuf) -> Self {
        Self { runtime: Arc::new(Runtime::new(cache_dir)), project_root }
    }

    /// Every bundled loader, with no config. Each is compiled when it is first given a file.
    pub fn bundled_loaders(&self) -> Vec<Arc<dyn Loader>> {
        let loaders = bundled::ALL.iter().filter(|bundled| !bundled.extensions.is_empty()).map(|bundled| {
            let entry = PluginRef::Name(bundled.name.to_owned()).into();
            let plugin = Plugin::new(&self.runtime, bundled.into(), &entry, Export::Loader);
            Arc::new(WasmLoader::bundled(plugin, bundled)) as Arc<dyn Loader>
        });
        loaders.collect()
    }

    /// The loader that `entry` names. A file that has not been seen before is compiled and asked what it reads.
    pub async fn loader(&self, entry: &PluginEntry) -> Result<Arc<dyn Loader>, ConfigError> {
        let plugin = self.plugin(entry, Export::Loader)?;
        Ok(Arc::new(WasmLoader::new(plugin).await?))
    }

    /// The extractor that `entry` names. A bundled one is compiled when it is first called.
    pub async fn extractor(&self, entry: &PluginEntry) -> Result<Arc<dyn Extractor>, ConfigError> {
        let plugin = self.plugin(entry, Export::Extractor)?;
        Ok(Arc::new(WasmExtractor::new(plugin).await?))
    }

    fn plugin(&self, entry: &PluginEntry, export: Export) -> Result<Plugin, ConfigError> {
        let code = resolve::resolve(&entry.reference, export, &self.project_root, self.runtime.cache())?;
        Ok(Plugin::new(&self.runtime, code, entry, export))
    }
}
