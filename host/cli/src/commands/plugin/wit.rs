//! `reigner plugin wit`.

use std::path::Path;

use reigner_workshop::author;
use serde_json::json;

use crate::flags::Common;
use crate::output::{Exit, one_line, ticked};

pub fn run(dir: &Path, common: &Common) -> anyhow::Result<Exit> {
    let files = author::write_interface(dir)?;
    let path = dir.display().to_string();
    let mut lines = vec![ticked(format_args!("Wrote the plugin interface to {}\n", one_line(&path)))];
    lines.extend(files.iter().map(|file| format!("  {}", file.display())));
    lines.push(
        "\nIts worlds are tool-plugin, skill-plugin, hook-plugin, loader-plugin and extractor-plugin.".into(),
    );
    common.report(&json!({ "path": path, "files": files }), lines.join("\n"))
}
