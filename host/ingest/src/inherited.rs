//! Pairs files with the entities that the Python original made of them, under names that it chose.

use std::collections::{HashMap, HashSet};

use reigner_core::files::sha256;
use serde_json::json;

use crate::fingerprint::Fingerprint;
use crate::plan::Origin;
use crate::{Pipeline, Planned, fetch};

/// In the `extractor` block: the Python original made this extraction.
pub(crate) const ADOPTED: &str = "adopted";
/// In the `extractor` block: the entity keeps the name that the Python original gave it.
pub(crate) const KEPT_NAME: &str = "kept_name";

impl Pipeline {
    /// Points each file at its old entity, which is known by the file's path or else by its bytes.
    pub(crate) async fn keep_original_names(&self, documents: &mut [Planned]) {
        let mut taken: HashSet<String> = documents.iter().map(|file| file.entity.clone()).collect();
        let (mut by_hash, mut by_file, mut files) =
            (HashMap::new(), HashMap::new(), self.library.inherited_files());
        for (entity, manifest) in self.manifests().filter(|(entity, _)| !taken.contains(entity)) {
            let block = manifest.extractor.unwrap_or_default();
            if self.schema.entity_path.folder(&manifest.identifiers).ok().as_ref() != Some(&entity) {
                continue;
            }
            let name = (entity, manifest.identifiers);
            let file = match manifest.source {
                Some(source) => block.contains_key(KEPT_NAME).then_some(source.file),
                None => {
                    by_hash.insert(Fingerprint::recorded(&block).source_hash, name.clone());
                    files.remove(&name.0)
                }
            };
            by_file.extend(file.map(|file| (file, name)));
        }
        for file in documents {
            let mut name = by_file.remove(&file.file);
            if name.is_none()
                && !by_hash.is_empty()
                && matches!(self.library.manifest(&file.entity), Ok(None))
                && let Origin::File { path, .. } = &file.origin
                && let Ok(bytes) = fetch::read(path).await
            {
                name = by_hash.remove(&sha256(&bytes));
            }
            if let Some((entity, identifiers)) = name.filter(|(entity, _)| taken.insert(entity.clone())) {
                file.source.meta.insert("identifiers".to_owned(), json!(identifiers));
                (file.entity, file.identifiers, file.keeps_name) = (entity, identifiers, true);
            }
        }
    }
}
