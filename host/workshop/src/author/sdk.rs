//! A plugin's copy of the interface and the SDK, which lets it build with no package of ours on a registry.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use reigner::Error;

use super::{Language, is_below};
use crate::template::{self, embedded};

const FOLDER: &str = ".reigner-sdk";
/// The files that the last refresh wrote, one to a line. Only these are ever removed.
const LIST: &str = "files.txt";

/// Makes `dir`'s copy match this binary's. A file that is already right is not touched, since compilers
/// rebuild by modification time.
pub(super) fn refresh(dir: &Path, language: Language) -> Result<(), Error> {
    let root = dir.join(FOLDER);
    let files = files(language);
    let before = fs::read_to_string(root.join(LIST)).unwrap_or_default();
    for gone in before.lines().filter(|path| !files.contains_key(*path) && is_below(Path::new(path))) {
        // It may have been removed already.
        let _ = fs::remove_file(root.join(gone));
    }
    let list: String = files.keys().map(|path| format!("{path}\n")).collect();
    let own = [(".gitignore", "*\n".as_bytes()), (LIST, list.as_bytes())];
    for (below, content) in files.iter().map(|(path, content)| (path.as_str(), *content)).chain(own) {
        let path = root.join(below);
        if !fs::read(&path).is_ok_and(|found| found == content) {
            template::write(&path, content)?;
        }
    }
    Ok(())
}

/// Where the files of `dir`'s copy are.
pub(super) fn paths(dir: &Path, language: Language) -> impl Iterator<Item = PathBuf> {
    files(language).into_keys().map(move |below| dir.join(FOLDER).join(below))
}

fn files(language: Language) -> BTreeMap<String, &'static [u8]> {
    let mut files = BTreeMap::new();
    for folder in ["wit".to_owned(), format!("guest-sdk/{language}")] {
        let kept = embedded(&folder).filter(|(path, _)| !path.starts_with("templates/"));
        files.extend(kept.map(|(path, content)| (format!("{folder}/{path}"), content)));
    }
    files
}
