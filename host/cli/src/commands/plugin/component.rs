//! `reigner plugin build` and `pack`, each of which writes one component.

use std::path::Path;

use reigner_workshop::author;

use crate::flags::Common;
use crate::output::{self, Exit};
use crate::plugin_view;

pub async fn build(dir: &Path, force: bool, common: &Common) -> anyhow::Result<Exit> {
    let reuse = if force { author::Reuse::Never } else { author::Reuse::IfUnchanged };
    let plugin = author::build(dir, reuse).await?;
    common.report(&plugin, plugin_view::written("Built", &plugin))
}

pub async fn pack(file: &Path, manifest: &Path, out: &Path, common: &Common) -> anyhow::Result<Exit> {
    let plugin = author::pack(file, manifest, out).await?;
    if plugin.exports.is_empty() {
        output::warning(
            "the component exports no tool, skill, hook, loader or extractor, so no project can use it",
        );
    }
    common.report(&plugin, plugin_view::written("Packed", &plugin))
}
