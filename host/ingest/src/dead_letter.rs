//! Keeps what is known of a failed document, for someone to look at.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use reigner_core::document::{Artifact, Extraction};
use serde_json::{Value, json};

use crate::fetch::Planned;
use crate::raw::Raw;
use crate::report::DocumentFailure;

const ERROR: &str = "error.json";
const PAYLOAD: &str = "payload.json";

/// Two files may share a stem, but never an entity.
fn folder(root: &Path, file: &Planned) -> PathBuf {
    root.join(file.entity.strip_suffix("/v1").unwrap_or(&file.entity))
}

/// Deletes a file's dead letter. A failure is ignored, since a stale letter does no harm.
pub(crate) fn clear(root: &Path, file: &Planned) {
    let folder = folder(root, file);
    if folder.join(ERROR).is_file() {
        let _ = delete(root, &folder);
    }
}

/// Deletes the dead letter of each file that `is_named`, and returns those files.
pub(crate) fn delete_where(root: &Path, is_named: impl Fn(&str) -> bool) -> io::Result<Vec<String>> {
    let entries = ignore::WalkBuilder::new(root).standard_filters(false).build().flatten();
    let errors: Vec<_> = entries.filter(|entry| entry.file_name() == ERROR).collect();
    let mut files = Vec::new();
    for path in errors.iter().map(ignore::DirEntry::path) {
        let error: Value = serde_json::from_slice(&fs::read(path)?).unwrap_or_default();
        if let Some((file, folder)) =
            error["source"].as_str().filter(|file| is_named(file)).zip(path.parent())
        {
            delete(root, folder)?;
            files.push(file.to_owned());
        }
    }
    Ok(files)
}

/// Leaves whatever else is in the folder.
fn delete(root: &Path, folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_file() && (path.file_stem().is_some_and(|stem| stem == "raw") || path.ends_with(PAYLOAD)) {
            fs::remove_file(path)?;
        }
    }
    // Last, because it is what marks the folder as a dead letter.
    fs::remove_file(folder.join(ERROR))?;
    for emptied in folder.ancestors().take_while(|folder| *folder != root) {
        let _ = fs::remove_dir(emptied);
    }
    Ok(())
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
    fs::write(folder.join(ERROR), format!("{error:#}\n"))?;
    if let Some(raw) = raw {
        let extension = Path::new(&raw.source.name).extension().unwrap_or("bin".as_ref());
        fs::write(folder.join("raw").with_extension(extension), &*raw.bytes)?;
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
        fs::write(folder.join(PAYLOAD), format!("{payload:#}\n"))?;
    }
    Ok(folder)
}
