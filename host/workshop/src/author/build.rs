//! From a plugin's sources to its `plugin.wasm`.

use std::path::Path;
use std::time::SystemTime;

use ignore::WalkBuilder;
use reigner::Error;
use reigner_core::config::{ConfigError, PluginEntry};
use reigner_sandbox::{Export, Inspection, Sandbox};

use super::testing::{self, TEST_FILE};
use super::{COMPONENT_FILE, Language, MANIFEST_FILE, Scratch, pack, sdk, toolchain};
use crate::template;

/// A change to one of these, or to a hidden file, needs no new build.
const NOT_SOURCES: [&str; 6] =
    [COMPONENT_FILE, TEST_FILE, "README.md", "target", "node_modules", "__pycache__"];

/// Builds the plugin in `dir`. Its `plugin.wasm` is replaced only by a component that starts in the sandbox.
pub async fn build(dir: &Path) -> Result<Inspection, Error> {
    let full = super::folder(dir)?;
    let language = Language::of(dir).ok_or_else(|| {
        Error::Usage(format!(
            "{} is not a plugin's folder: it has none of {}.\n  Make one with `reigner plugin new`. For a \
             component built another way, use `reigner plugin pack`.",
            dir.display(),
            Language::MARKERS.map(|(file, _)| file).join(", ")
        ))
    })?;
    let manifest = pack::read_manifest(&dir.join(MANIFEST_FILE))?;
    sdk::refresh(dir, language)?;
    let component = toolchain::build(language, &full)?;

    let out = dir.join(COMPONENT_FILE);
    let component = pack::with_manifest(&component, &manifest)
        .map_err(|cause| Error::Failed(format!("{}: {cause}", out.display())))?;
    let scratch = Scratch::holding(&component)?;
    let inspection = scratch.inspect(&out)?;
    let entry = PluginEntry { config: testing::shared_config(dir), ..scratch.entry() };
    check_start(&super::sandbox_at(scratch.root())?, &entry, &inspection).await?;
    template::write(&out, &component)?;
    Ok(inspection)
}

/// Builds the plugin in `dir` unless its component is newer than all of its sources, or it has no sources.
pub(super) async fn build_if_stale(dir: &Path) -> Result<(), Error> {
    let fresh = match (modified(&dir.join(COMPONENT_FILE)), Language::of(dir)) {
        (None, _) => false,
        (Some(_), None) => true,
        (Some(built), Some(language)) => {
            sdk::refresh(dir, language)?;
            let mut walk = WalkBuilder::new(dir);
            walk.standard_filters(false).hidden(true).follow_links(true);
            walk.filter_entry(|entry| !NOT_SOURCES.iter().any(|name| entry.file_name() == *name));
            // Inner folders count, so that a removed file is noticed. `dir` itself changes with each build.
            let sources = walk.build().skip(1).flatten().map(ignore::DirEntry::into_path);
            sources.chain(sdk::paths(dir, language)).all(|path| modified(&path) <= Some(built))
        }
    };
    if fresh { Ok(()) } else { build(dir).await.map(drop) }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

/// Starts each export as a project would, which also leaves the compiled code in the cache.
async fn check_start(sandbox: &Sandbox, entry: &PluginEntry, plugin: &Inspection) -> Result<(), Error> {
    if plugin.exports.is_empty() {
        return Err(Error::Failed(format!(
            "plugin `{}` exports no tool, skill, hook, loader or extractor. Export one through the SDK.",
            plugin.name
        )));
    }
    for export in &plugin.exports {
        let Err(error) = start(sandbox, entry, *export).await else { continue };
        let message = error.to_string();
        let cause = message.strip_prefix(&format!("{}: ", entry.reference)).unwrap_or(&message);
        // Only the sandbox's own errors start this way. Any other is the plugin's, which may just need a config.
        if cause.starts_with(&format!("plugin `{}` ", plugin.name)) {
            return Err(Error::Failed(format!("{} was not written: {cause}", plugin.reference)));
        }
        tracing::warn!(
            "plugin `{}` runs, but refuses to list its {export}: {cause}\n  If it needs settings, put them under \
             `config:` at the top of {TEST_FILE}.",
            plugin.name
        );
    }
    Ok(())
}

async fn start(sandbox: &Sandbox, entry: &PluginEntry, export: Export) -> Result<(), ConfigError> {
    match export {
        Export::Tools => sandbox.tools(entry).await.map(drop),
        Export::Skills => sandbox.skills(entry).await.map(drop),
        Export::Hooks => sandbox.hook(entry).await.map(drop),
        Export::Loader | Export::Container | Export::Renderer => sandbox.loader(entry).await.map(drop),
        Export::Ocr => {
            sandbox.ocr(entry, Vec::new())?;
            sandbox.compile(&entry.reference).await
        }
        Export::Extractor => sandbox.extractor(entry).await.map(drop),
    }
}
