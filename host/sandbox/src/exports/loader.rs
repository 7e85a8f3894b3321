//! A component that turns a file's bytes into located text.

use std::sync::Arc;

use async_trait::async_trait;
use reigner_bundled::Bundled;
use reigner_core::Failure;
use reigner_core::config::ConfigError;
use reigner_core::document::{ChildSink, Document, Loader, PluginId, Source};
use reigner_core::manifest::Manifest;
use reigner_core::picture::{Picture, RenderOptions};
use wasmtime::Store;
use wasmtime::component::Instance;

use super::{container, convert, renderer};
use crate::bindings::loader::Guest;
use crate::call::Call;
use crate::export_kind::Export;
use crate::imports::Host;
use crate::limits::Budget;
use crate::plugin::{Plugin, Work};
use crate::text;

pub struct WasmLoader {
    plugin: Plugin,
    extensions: Vec<String>,
}

impl WasmLoader {
    pub async fn new(plugin: Plugin) -> Result<Self, ConfigError> {
        if let Some(bundled) = plugin.code().bundled {
            return Ok(Self::bundled(plugin, bundled));
        }
        let listed = plugin.describe("extensions", extensions).await?;
        let extensions =
            listed.iter().map(|one| text::line(one).trim_start_matches('.').to_lowercase()).collect();
        Ok(Self { plugin, extensions })
    }

    pub fn bundled(plugin: Plugin, bundled: &Bundled) -> Self {
        Self { plugin, extensions: bundled.extensions.iter().copied().map(str::to_owned).collect() }
    }

    fn has_renderer(&self) -> bool {
        self.plugin.code().exports.contains(&Export::Renderer)
    }
}

#[async_trait]
impl Loader for WasmLoader {
    fn id(&self) -> &PluginId {
        self.plugin.id()
    }

    fn manifest(&self) -> Option<&Manifest> {
        self.plugin.manifest()
    }

    fn extensions(&self) -> &[String] {
        &self.extensions
    }

    async fn load(&self, source: &Source, bytes: &[u8]) -> Result<Document, Failure> {
        let call = Call::new("load", Budget::for_document(bytes.len()));
        let source = source.into();
        let bytes = bytes.to_vec();
        let loaded = self.plugin.call(call, move |store, instance| {
            Box::pin(async move { Guest::of(store, instance)?.call_load(store, &source, &bytes).await })
        });
        convert::document(loaded.await?).map_err(|cause| self.plugin.failed(&cause))
    }

    fn holds_files(&self) -> bool {
        self.plugin.code().exports.contains(&Export::Container)
    }

    async fn unpack(&self, source: &Source, bytes: Vec<u8>, sink: ChildSink) -> Result<(), Failure> {
        container::unpack(&self.plugin, source, bytes, sink).await
    }

    /// With its own renderer, or else the bundled one for the file's extension.
    fn draws(&self, name: &str) -> bool {
        self.has_renderer() || bundled_renderer(name).is_some()
    }

    async fn render(
        &self,
        source: &Source,
        bytes: Arc<Vec<u8>>,
        page: u32,
        options: RenderOptions,
    ) -> Result<Picture, Failure> {
        if self.has_renderer() {
            return renderer::render(&self.plugin, source, bytes, page, options).await;
        }
        let bundled = bundled_renderer(&source.name)
            .ok_or_else(|| self.plugin.failed("has no `renderer` export to draw the page"))?;
        renderer::render(&self.plugin.delegate(bundled)?, source, bytes, page, options).await
    }
}

/// The name of the bundled component that draws files such as `name`.
fn bundled_renderer(name: &str) -> Option<&'static str> {
    let extension = name.rsplit('.').next().unwrap_or_default().to_lowercase();
    let bundled = reigner_bundled::ALL.iter().find(|bundled| bundled.renders.contains(&&*extension));
    bundled.map(|bundled| bundled.name)
}

fn extensions(store: &mut Store<Host>, instance: Instance) -> Work<'_, Vec<String>> {
    Box::pin(async move { Guest::of(store, instance)?.call_extensions(store).await.map(Ok) })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use reigner_core::config::PluginRef;

    use crate::Sandbox;
    use crate::export_kind::Export;

    #[tokio::test]
    async fn each_extensions_txt_agrees_with_its_component() {
        let cache = tempfile::tempdir().unwrap();
        let sandbox = Sandbox::new(cache.path().into(), crate::Services::default());
        let loaders = sandbox.bundled_loaders().unwrap();
        assert!(!loaders.is_empty());
        assert_eq!(cache.path().read_dir().unwrap().count(), 0, "listing the loaders compiled one");
        for loader in loaders {
            let name = &loader.id().name;
            let plugin = sandbox.plugin(&PluginRef::Name(name.clone()).into(), Export::Loader).unwrap();
            let exported = plugin.describe("extensions", super::extensions).await.unwrap();
            assert_eq!(BTreeSet::from_iter(&exported), BTreeSet::from_iter(loader.extensions()), "{name}");
        }
    }
}
