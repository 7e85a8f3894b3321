//! A plugin's copy of the interface and the SDK, which lets it build with no package of ours on a registry.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use reigner::Error;
use reigner_core::files::sha256;

use super::{Language, is_below};
use crate::template::{self, Template, embedded};

pub(super) const FOLDER: &str = ".reigner-sdk";
const INTERFACE: &str = "wit";
/// The files that the last refresh wrote, one to a line. Only these are ever removed.
const LIST: &str = "files.txt";

/// Makes `dir`'s copy match this binary's. A file that is already right is not touched, since compilers
/// rebuild by modification time. With no language, only the interface is copied.
pub(super) fn refresh(dir: &Path, language: Option<Language>) -> Result<(), Error> {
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

/// Changes whenever any file of the SDK does.
pub(super) fn digest(language: Language) -> String {
    let files =
        files(Some(language)).into_iter().map(|(path, content)| format!("{path} {}\n", sha256(content)));
    sha256(files.collect::<String>().as_bytes())
}

/// The plugin interface's WIT files.
pub(super) fn interface() -> Template {
    Template::layered(&[INTERFACE.to_owned()])
}

/// Writes the plugin interface into `dir`, and returns its files' names. No file of the user's is replaced.
pub fn write_interface(dir: &Path) -> Result<Vec<PathBuf>, Error> {
    let interface = interface();
    let taken = interface.would_replace(dir).first().map(|file| dir.join(file));
    if let Some(path) = taken.or_else(|| dir.is_file().then(|| dir.to_owned())) {
        return Err(Error::Usage(format!(
            "{} exists and would be replaced. Move it, or name another folder.",
            path.display()
        )));
    }
    interface.write(dir)
}

fn files(language: Option<Language>) -> BTreeMap<String, &'static [u8]> {
    let mut files = BTreeMap::new();
    for folder in
        [INTERFACE.to_owned()].into_iter().chain(language.map(|language| format!("guest-sdk/{language}")))
    {
        let kept = embedded(&folder).filter(|(path, _)| !path.starts_with("templates/"));
        files.extend(kept.map(|(path, content)| (format!("{folder}/{path}"), content)));
    }
    files
}
