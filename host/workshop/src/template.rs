//! The files that travel inside the binary, and the copying of those that are templates.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use reigner::Error;
use reigner_core::files::write_atomically;

/// Each file's path in the repository, with `/` separators, and its content. `build.rs` writes the table.
static EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// The embedded files in `folder`, by their paths below it.
pub(crate) fn embedded(folder: &str) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    EMBEDDED
        .iter()
        .filter_map(move |(path, content)| Some((path.strip_prefix(folder)?.strip_prefix('/')?, *content)))
}

/// Files to write into a new folder.
pub(crate) struct Template {
    files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Template {
    /// The embedded folders `layers`, each laid over those before it.
    pub fn layered(layers: &[String]) -> Self {
        let files = layers.iter().flat_map(|layer| embedded(layer));
        Self { files: files.map(|(path, content)| (real_name(path), content.to_vec())).collect() }
    }

    /// Passes each text file through `fill`, which replaces its placeholders.
    pub fn fill(mut self, fill: impl Fn(&Path, &str) -> String) -> Self {
        for (path, content) in &mut self.files {
            if let Ok(text) = str::from_utf8(content) {
                *content = fill(path, text).into_bytes();
            }
        }
        self
    }

    /// The text of the file at `path`.
    pub fn text(&self, path: &str) -> String {
        self.files
            .get(Path::new(path))
            .map(|content| String::from_utf8_lossy(content).into())
            .unwrap_or_default()
    }

    /// The files in `folder` whose content a write would change.
    pub fn would_replace(&self, folder: &Path) -> Vec<PathBuf> {
        let differs = |(below, content): &(&PathBuf, &Vec<u8>)| {
            fs::read(folder.join(below)).is_ok_and(|old| old != **content)
        };
        self.files.iter().filter(differs).map(|(below, _)| below.clone()).collect()
    }

    /// Replaces files of the same names, leaves all others, and returns the paths below `folder`.
    pub fn write(self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        self.files.iter().try_for_each(|(below, content)| write(&folder.join(below), content))?;
        Ok(self.files.into_keys().collect())
    }
}

/// Whether `folder` is anything but absent or empty.
pub(crate) fn is_taken(folder: &Path) -> bool {
    folder.is_file() || fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some())
}

/// Writes a file in one step, making its folders.
pub(crate) fn write(path: &Path, content: &[u8]) -> Result<(), Error> {
    let folder = path.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(folder).map_err(|error| Error::io(folder, error))?;
    write_atomically(path, content).map_err(|error| Error::io(path, error))
}

/// A template spells a leading dot as `dot.` and may end in `.in`, so that its `.gitignore` and `Cargo.toml` do
/// not govern this repository.
fn real_name(path: &str) -> PathBuf {
    let parts = path.strip_suffix(".in").unwrap_or(path).split('/');
    parts
        .map(|part| part.strip_prefix("dot.").map_or_else(|| part.to_owned(), |rest| format!(".{rest}")))
        .collect()
}
