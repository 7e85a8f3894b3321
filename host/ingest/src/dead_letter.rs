//! Keeps what is known of a failed document, for someone to look at.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use reigner_core::document::{Artifact, Extraction};
use serde_json::{Value, json};

use crate::{DocumentFailure, Planned};

/// Writes `error.json`, a copy of the raw file and any `payload.json`, and returns their folder.
pub(crate) fn write(
    root: &Path,
    file: &Planned,
    failure: &DocumentFailure,
    extraction: Option<&Extraction>,
) -> io::Result<PathBuf> {
    // Two files may share a stem, but never an entity.
    let folder = root.join(file.entity.strip_suffix("/v1").unwrap_or(&file.entity));
    fs::create_dir_all(&folder)?;
    let error = json!({
        "source": failure.source, "error_type": failure.error_type, "message": failure.message, "traceback": [],
    });
    fs::write(folder.join("error.json"), format!("{error:#}\n"))?;
    if failure.error_type != "read" {
        let extension = file.path.extension().unwrap_or("bin".as_ref());
        fs::write(folder.join("raw").with_extension(extension), fs::read(&file.path)?)?;
    }
    if let Some(Extraction { sections, json_artifacts, .. }) = extraction {
        let text = |artifact: &Artifact| (artifact.name.clone(), json!(artifact.content));
        let parsed = |artifact: &Artifact| match serde_json::from_str(&artifact.content) {
            Ok(value) => (artifact.name.clone(), value),
            Err(_) => text(artifact),
        };
        let payload = json!({
            "sections": sections.iter().map(text).collect::<Value>(),
            "json_artifacts": json_artifacts.iter().map(parsed).collect::<Value>(),
        });
        fs::write(folder.join("payload.json"), format!("{payload:#}\n"))?;
    }
    Ok(folder)
}
