//! What a citation may name in the roots: any file that `fs_read` serves, as it is now.

use std::sync::Arc;

use encoding_rs::UTF_8;
use reigner_core::Failure;
use reigner_core::evidence::{Content, Evidence, Exhibit, Original};
use reigner_core::files::sha256;
use reigner_core::source_map::{SourceMap, Span};

use crate::Repos;
use crate::text::Text;

/// Each citation reads and hashes the whole file, since nothing else says whether it has changed.
const MAX_MEGABYTES: u64 = 16;

impl Evidence for Repos {
    fn exhibit(&self, source: &str) -> Result<Option<Exhibit>, Failure> {
        let place = match self.place(source) {
            // It names no root, so it may be another store's.
            Err(Failure::InvalidInput(_) | Failure::Wrong(..)) => return Ok(None),
            other => other?,
        };
        let Some(metadata) = place.metadata().ok().filter(|metadata| !metadata.is_dir()) else {
            return Ok(None);
        };
        let path = self.proper_name(&place);
        let refuse = |cause: &str| Err(Failure::InvalidInput(format!("`{path}` {cause}")));
        if place.full().starts_with(&self.artifacts) {
            return refuse("is in the library; cite it by the `path` that the library's tools give");
        }
        Text::open(&place)?;
        if metadata.len() > MAX_MEGABYTES << 20 {
            return refuse(&format!("is over {MAX_MEGABYTES} MB, which is too large to cite"));
        }
        // One read gives both the text and the digest, so that they agree.
        let bytes = place.root.dir.read(&place.below).map_err(|error| place.failure(&error))?;
        let text = UTF_8.decode(&bytes).0.replace("\r\n", "\n");
        let locator = [("line".to_owned(), 1.into())].into_iter().collect();
        let whole = Span { end: text.len(), locator, ..Span::default() };
        let map = SourceMap::new(&text, vec![whole]);
        let original = Original { file: path.clone(), sha256: sha256(&bytes), text, map };
        Ok(Some(Exhibit {
            document_path: path.clone(),
            path,
            content: Content::Original(Arc::new(original)),
        }))
    }

    /// The usual slip is to leave out the root's name.
    fn suggest(&self, source: &str) -> Option<String> {
        let mut paths = self.root_names().into_iter().map(|name| format!("{name}/{source}"));
        paths.find(|path| self.place(path).is_ok_and(|place| Text::open(&place).is_ok()))
    }
}
