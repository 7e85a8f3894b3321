//! `reigner plugin inspect`.

use std::path::Path;

use reigner::packages as adoption;
use reigner_core::config::CONFIG_FILE;

use crate::flags::Common;
use crate::output::{self, Exit};
use crate::plugin_view;

#[derive(clap::Args)]
pub struct Flags {
    /// A .wasm file, a plugin's folder, a bundled plugin's name, or oci://registry/name:tag
    #[arg(value_name = "FILE|REF")]
    plugin: String,
}

pub async fn run(flags: &Flags, common: &Common) -> anyhow::Result<Exit> {
    let project = || {
        let here = std::env::current_dir().unwrap_or_default();
        let is_inside = here.ancestors().any(|folder: &Path| folder.join(CONFIG_FILE).is_file());
        (is_inside || common.config.is_some()).then(|| common.project()).transpose()
    };
    let (plugin, pin) = adoption::inspect(&flags.plugin, project).await?;
    if common.json {
        let mut report = serde_json::to_value(&plugin)?;
        if let Some(pin) = pin {
            report["pin"] = serde_json::to_value(pin)?;
        }
        output::json(&report)?;
    } else {
        output::line(plugin_view::component(&plugin, pin.as_ref()))?;
    }
    Ok(Exit::Done)
}
