//! What the model made of each window, kept so that it is paid for once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use reigner_core::Object;
use reigner_core::env::resolve_path;
use reigner_core::files::{sha256, write_atomically};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const FORMAT: u32 = 1;
/// In the plugin's config.
pub const FOLDER_KEY: &str = "map_cache_dir";
const DEFAULT_FOLDER: &str = ".reigner/ingest-cache";

/// Section name to text.
pub type Fragments = BTreeMap<String, String>;

/// The file for one window's result.
pub struct CacheFile(PathBuf);

#[derive(Deserialize, Serialize)]
struct Stored {
    format: u32,
    fragments: Fragments,
}

impl CacheFile {
    /// `key` is everything that the result depends on.
    pub fn new(folder: &Path, key: &Value) -> Self {
        Self(folder.join(format!("{}.json", sha256(key.to_string().as_bytes()))))
    }

    /// An entry that is damaged, or of another format, is a miss.
    pub fn get(&self) -> Option<Fragments> {
        let stored: Stored = serde_json::from_slice(&fs::read(&self.0).ok()?).ok()?;
        (stored.format == FORMAT).then_some(stored.fragments)
    }

    /// A cache that cannot be written must not cost the result that was just paid for.
    pub fn put(&self, fragments: &Fragments) {
        let write = || -> io::Result<()> {
            self.0.parent().map_or(Ok(()), fs::create_dir_all)?;
            write_atomically(
                &self.0,
                &serde_json::to_vec(&Stored { format: FORMAT, fragments: fragments.clone() })?,
            )
        };
        if let Err(error) = write() {
            tracing::warn!(
                "{}: the map cache cannot be written: {error}. Check `map_cache_dir`.",
                self.0.display()
            );
        }
    }
}

/// Where the project at `root` keeps the results for a plugin with this `config`.
pub fn folder(root: &Path, config: &Object) -> Result<PathBuf, String> {
    match config.get(FOLDER_KEY) {
        Some(Value::String(folder)) => Ok(resolve_path(root, Path::new(folder))),
        None | Some(Value::Null) => Ok(root.join(DEFAULT_FOLDER)),
        Some(_) => Err(format!("`{FOLDER_KEY}` in its config is not a path")),
    }
}

/// Deletes every result, since none says which document it is of, and counts them. Other files stay.
pub fn clear_map_cache(root: &Path, config: &Object) -> io::Result<usize> {
    let is_result = |path: &PathBuf| {
        let digest = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".json"));
        digest.is_some_and(|digest| digest.len() == 64 && digest.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    let mut deleted = 0;
    for folder in folder(root, config).into_iter().chain([root.join(DEFAULT_FOLDER)]) {
        for path in
            fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).filter(is_result)
        {
            fs::remove_file(path)?;
            deleted += 1;
        }
    }
    Ok(deleted)
}
