//! What is particular to a library that the Python original wrote.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use crate::SourceInfo;

/// The original's `documents.json`. Its manifests do not name their raw files, and this does.
///
/// It is read only when such a manifest is met, and never written.
pub struct PythonIndex {
    pub path: PathBuf,
    /// Raw files by hit id, and the time of the file when they were read from it.
    files: Mutex<(Option<SystemTime>, HashMap<String, String>)>,
}

impl PythonIndex {
    /// `index_path` is that file, or its folder.
    pub fn new(index_path: &Path) -> Self {
        let names_file =
            index_path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        let path = if names_file { index_path.to_owned() } else { index_path.join("documents.json") };
        Self { path, files: Mutex::default() }
    }

    pub fn source(&self, hit_id: &str) -> Option<SourceInfo> {
        #[derive(Deserialize)]
        struct Document {
            id: Option<String>,
            source: Option<String>,
        }
        let modified = Some(self.path.metadata().ok()?.modified().ok()?);
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        if files.0 != modified {
            let documents: Vec<Document> =
                serde_json::from_slice(&fs::read(&self.path).ok()?).unwrap_or_default();
            *files = (modified, documents.into_iter().filter_map(|it| it.id.zip(it.source)).collect());
        }
        let file = files.1.get(hit_id)?.replace('\\', "/");
        // Scopes and access rules go by the folders below the source folder. Only the usual one can be told here.
        let below = file.split_once("library/raw/").map(|(_, below)| below);
        let name = below.or(file.rsplit('/').next())?.nfc().collect();
        Some(SourceInfo { name, file, ..SourceInfo::default() })
    }
}

/// The same JSON, with every character beyond ASCII written as itself.
///
/// Python writes `£` as `\u00a3`, which a person would not search for and a model would quote.
pub fn spell_out(json: &str) -> String {
    let mut plain = String::new();
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        plain.push_str(&rest[..at]);
        rest = &rest[at..];
        // One escape, or the two of a surrogate pair.
        let decoded = [6, 12].into_iter().filter(|_| rest.starts_with("\\u")).find_map(|length| {
            Some((serde_json::from_str::<char>(&format!("\"{}\"", rest.get(..length)?)).ok()?, length))
        });
        let (character, length) = decoded.filter(|(found, _)| *found >= '\u{a0}').unwrap_or(('\\', 1));
        plain.push(character);
        rest = &rest[length..];
        if length == 1 && rest.starts_with('\\') {
            plain.push('\\');
            rest = &rest[1..];
        }
    }
    plain + rest
}

#[test]
fn only_escapes_beyond_ascii_are_replaced() {
    let escaped = r#""\u00a34 \ud83d\ude00 \\u00a3 \u001b \u0022 \n \ud83d \u00"#;
    assert_eq!(spell_out(escaped), r#""£4 😀 \\u00a3 \u001b \u0022 \n \ud83d \u00"#);
}
