//! Keeps what is known of a failed document, for someone to look at.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use reigner_core::document::{Artifact, Extraction};
use serde_json::{Value, json};

use crate::fetch::Raw;
use crate::{DocumentFailure, Planned};

/// Two files may share a stem, but never an entity.
fn folder(root: &Path, file: &Planned) -> PathBuf {
    root.join(file.entity.strip_suffix("/v1").unwrap_or(&file.entity))
}

/// Deletes a file's dead letter, and nothing else that is in its folder. One that resists is only stale.
pub(crate) fn clear(root: &Path, file: &Planned) {
    let folder = folder(root, file);
    if !folder.join("error.json").is_file() {
        return;
    }
    for path in fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let is_raw = path.file_stem().is_some_and(|stem| stem == "raw");
        if is_raw || path.ends_with("error.json") || path.ends_with("payload.json") {
            let _ = fs::remove_file(path);
        }
    }
    for emptied in folder.ancestors().take_while(|folder| *folder != root) {
        let _ = fs::remove_dir(emptied);
    }
}

/// Writes `error.json`, a copy of the raw file and any `payload.json`, and returns their folder.
pub(crate) fn write(
    root: &Path,
    file: &Planned,
    failure: &DocumentFailure,
    raw: Option<&Raw>,
    extraction: Option<&Extraction>,
) -> io::Result<PathBuf> {
    clear(root, file);
    let folder = folder(root, file);
    fs::create_dir_all(&folder)?;
    let error = json!({
        "source": failure.source, "error_type": failure.error_type, "message": failure.message, "traceback": [],
    });
    fs::write(folder.join("error.json"), format!("{error:#}\n"))?;
    if let Some(raw) = raw {
        let extension = Path::new(&raw.source.name).extension().unwrap_or("bin".as_ref());
        fs::write(folder.join("raw").with_extension(extension), &raw.bytes)?;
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
