//! The record of what a build read, which tells whether its component is still the build of those sources.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ignore::WalkBuilder;
use reigner::Error;
use reigner_core::files::sha256;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{COMPONENT_FILE, MANIFEST_FILE, TEST_FILE, sdk};
use crate::template;

const RECORD_FILE: &str = "build.json";
const FORMAT: u32 = 1;
/// The files of a plugin's folder that are for reigner, and not for a compiler.
const OWN_FILES: [&str; 4] = [COMPONENT_FILE, MANIFEST_FILE, TEST_FILE, "README.md"];

/// Written after each build. One that is missing, damaged or in another format only costs a build.
#[derive(Deserialize, Serialize)]
pub(super) struct BuildRecord {
    format: u32,
    /// The digest of the `plugin.wasm` that was written.
    pub component: String,
    /// The digest of `[build]`.
    #[serde(rename = "recipe")]
    pub table: String,
    /// What the toolchain said that it read, and what `[build]` names.
    pub inputs: Digests,
    /// One digest of the SDK and the rest of the folder, where a new file may change what the toolchain reads.
    pub surroundings: String,
}

/// Digests of files by their paths from a plugin's folder, so that a copy of the folder checks its own files.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Digests(BTreeMap<String, String>);

impl BuildRecord {
    pub fn new(component: &[u8], table: String, inputs: Digests, surroundings: String) -> Self {
        Self { format: FORMAT, component: sha256(component), table, inputs, surroundings }
    }

    pub fn read(dir: &Path) -> Option<Self> {
        let bytes = fs::read(dir.join(sdk::FOLDER).join(RECORD_FILE)).ok()?;
        serde_json::from_slice::<Self>(&bytes).ok().filter(|record| record.format == FORMAT)
    }

    /// Gives today's time to each input that has changed but looks older than this record, as a restored backup does.
    /// Cargo and make go by times alone, and would hand back their last result as the build of the new content.
    pub fn touch_backdated(&self, dir: &Path) -> Result<(), Error> {
        let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let built = modified(&dir.join(sdk::FOLDER).join(RECORD_FILE));
        for (path, then) in &self.inputs.0 {
            let path = dir.join(path);
            if path.is_file() && modified(&path) <= built && digest(&path).as_ref() != Some(then) {
                let file = fs::File::options().write(true).open(&path).or_else(|_| fs::File::open(&path));
                file.and_then(|file| file.set_modified(SystemTime::now()))
                    .map_err(|error| Error::io(&path, error))?;
            }
        }
        Ok(())
    }

    pub fn write(&self, dir: &Path) -> Result<(), Error> {
        template::write(&dir.join(sdk::FOLDER).join(RECORD_FILE), json!(self).to_string().as_bytes())
    }
}

impl Digests {
    /// A folder stands for the names in it, and a path that cannot be read has an empty digest.
    pub fn of(dir: &Path, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let real_dir = dir.canonicalize().unwrap_or_else(|_| dir.to_owned());
        let entry = |path: PathBuf| (relative(dir, &real_dir, &path), digest(&path).unwrap_or_default());
        Self(paths.into_iter().map(entry).collect())
    }

    pub fn paths(&self, dir: &Path) -> impl Iterator<Item = PathBuf> {
        self.0.keys().map(move |path| dir.join(path))
    }

    /// The first path that `earlier` lacks, or has with other content.
    pub fn first_difference(&self, earlier: &Self) -> Option<&str> {
        let differing = self.0.iter().find(|(path, digest)| earlier.0.get(*path) != Some(digest));
        differing.map(|(path, _)| path.as_str())
    }

    /// The first path that `earlier` has with other content.
    pub fn first_edit(&self, earlier: &Self) -> Option<&str> {
        let edited = self.0.iter().find(|(path, now)| earlier.0.get(*path).is_some_and(|then| then != *now));
        edited.map(|(path, _)| path.as_str())
    }

    /// One digest of all the paths and contents.
    pub fn combined(&self) -> String {
        sha256(json!(self).to_string().as_bytes())
    }
}

/// `root` if it is a file, or else the files below it that could be sources.
pub(super) fn walk(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walker(root).build().flatten();
    entries
        .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
        .map(|entry| entry.into_path())
}

fn walker(root: &Path) -> WalkBuilder {
    let mut walker = WalkBuilder::new(root);
    walker.standard_filters(false).hidden(true).follow_links(true).sort_by_file_name(Ord::cmp);
    walker.filter_entry(|entry| may_be_source(entry.path()));
    walker
}

fn may_be_source(path: &Path) -> bool {
    match path.file_name().and_then(|name| name.to_str()).unwrap_or_default() {
        "node_modules" | "__pycache__" => false,
        "target" => !(path.join("CACHEDIR.TAG").exists() || path.with_file_name("Cargo.toml").exists()),
        name => !(OWN_FILES.contains(&name) && path.with_file_name(MANIFEST_FILE).exists()),
    }
}

fn digest(path: &Path) -> Option<String> {
    if !path.is_dir() {
        return fs::read(path).ok().map(|content| sha256(&content));
    }
    let entries = walker(path).max_depth(Some(1)).build().skip(1).flatten();
    let names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    Some(sha256(names.join("/").as_bytes()))
}

/// `path` from `dir`, with `/` separators. It stays absolute if the two have no folder in common.
fn relative(dir: &Path, real_dir: &Path, path: &Path) -> String {
    let from_ancestor = || {
        let mut ancestors = real_dir.ancestors().enumerate();
        let real = path.canonicalize().ok()?;
        let (up, below) =
            ancestors.find_map(|(up, ancestor)| Some((up, real.strip_prefix(ancestor).ok()?)))?;
        Some(Path::new(&"../".repeat(up)).join(below))
    };
    let below = path.strip_prefix(dir).ok().map(|below| below.components().collect());
    let path = below.or_else(from_ancestor).unwrap_or_else(|| path.to_owned());
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
