//! The files that an entity is stored as, and the names that they may have.

use std::collections::BTreeSet;

use reigner_core::document::Artifact;
use reigner_core::schema::{MAP_FILE, SOURCE_FILE};
use reigner_core::source_map::SourceMap;

use super::NewEntity;
use crate::manifest::FORMAT;
use crate::store::Store;
use crate::{Error, Manifest, SourceInfo};

/// Every file of the entity's folder.
pub fn lay_out(store: &Store, entity: NewEntity) -> Result<Vec<Artifact>, Error> {
    let NewEntity { identifiers, file, name, sha256, document, extraction, mut extractor, traces } = entity;
    let mut files = extraction.sections;
    files.extend(extraction.json_artifacts);
    check_names(store, &files).map_err(Error::Name)?;

    let (text, map) = SourceMap::compose(&document.blocks);
    files.push(Artifact { name: SOURCE_FILE.to_owned(), content: text });
    files.push(Artifact { name: MAP_FILE.to_owned(), content: format!("{}\n", serde_json::json!(map)) });
    files.sort_by(|a, b| a.name.cmp(&b.name));

    for (key, value) in extraction.meta {
        extractor.entry(key).or_insert(value);
    }
    // Blank pages at the end have no blocks, so the loader's own count comes first.
    let counted =
        ["pages", "page_count"].iter().find_map(|key| document.meta.get(*key)?.as_u64()?.try_into().ok());
    let pages = counted.max(document.blocks.iter().filter_map(|block| block.page).max());
    let manifest = Manifest {
        format: FORMAT,
        schema_version: store.schema.version.clone(),
        identifiers,
        written_at: chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Micros, false),
        files: files.iter().map(|file| file.name.clone()).collect(),
        sizes: files.iter().map(|file| (file.name.clone(), file.content.len() as u64)).collect(),
        extractor: Some(extractor),
        traces,
        source: Some(SourceInfo {
            file,
            name,
            sha256,
            title: document.title,
            pages,
            warnings: document.warnings,
        }),
    };
    files.push(Artifact { name: store.schema.extraction_meta.clone(), content: manifest.render() });
    Ok(files)
}

/// Whether Windows takes `part` for a device, or for another name. Elsewhere it is an ordinary name.
pub fn is_special_on_windows(part: &str) -> bool {
    let stem = part.split('.').next().unwrap_or(part).trim_end().to_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    part.ends_with(['.', ' '])
        || ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&stem.as_str())
        || port.is_some_and(|port| port.chars().count() == 1 && port.chars().all(char::is_numeric))
}

/// Letter case is ignored, as it is by the file systems of macOS and Windows.
fn check_names(store: &Store, files: &[Artifact]) -> Result<(), String> {
    let mut names = BTreeSet::new();
    for file in files {
        store.schema.check_artifact_name(&file.name)?;
        if !names.insert(file.name.to_lowercase()) {
            return Err(format!(
                "the extractor wrote `{}` twice; give each artifact a name of its own",
                file.name
            ));
        }
    }
    let mut folders = names.iter().flat_map(|name| name.match_indices('/').map(|(at, _)| &name[..at]));
    match folders.find(|folder| names.contains(*folder)) {
        Some(both) => {
            Err(format!("the extractor used `{both}` as both a file and a folder; rename one of them"))
        }
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn windows_device_names_are_known() {
        let names = ["CON", "nul.txt", "Com1", "lpt².md", "aux .md", "x.", "x ", "console", "com10", "a.con"];
        let ordinary: Vec<_> = names.into_iter().filter(|name| !super::is_special_on_windows(name)).collect();
        assert_eq!(ordinary, ["console", "com10", "a.con"]);
    }
}
