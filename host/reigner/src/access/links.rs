//! The symbolic links in the source folder. Ingest follows them, so they give a file other names than its own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

/// For a path below the source folder that is or lies behind a link, the other paths of the same file or folder.
#[derive(Default)]
pub(super) struct Links(HashMap<String, Vec<String>>);

impl Links {
    /// A link has the name of its target too, and a target does not have that of its link. Two links that lead to one
    /// place outside the folder each have the other's name.
    pub fn below(source: &Path) -> Self {
        let mut links = Self::default();
        let Ok(source) = dunce::canonicalize(source) else { return links };
        let mut found = Vec::new();
        find(&source, "", &mut vec![source.clone()], &mut found);
        let mut outside: HashMap<&Path, Vec<&String>> = HashMap::new();
        for (name, target) in &found {
            match target.strip_prefix(&source) {
                Ok(own) => links.add(name, &below("", own)),
                Err(_) => outside.entry(target).or_default().push(name),
            }
        }
        for (name, target) in found.iter().filter(|(_, target)| !target.starts_with(&source)) {
            for (folder, others) in target.ancestors().filter_map(|folder| outside.get_key_value(folder)) {
                for other in others.iter().filter(|other| **other != name) {
                    let other = below(other, target.strip_prefix(folder).unwrap_or(target));
                    links.add(name, &other);
                    links.add(&other, name);
                }
            }
        }
        links
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub fn other_names(&self, name: &str) -> impl Iterator<Item = String> {
        let ends = name.match_indices('/').map(|(at, _)| at).chain([name.len()]);
        ends.flat_map(move |end| {
            let others = self.0.get(&name[..end]).into_iter().flatten();
            others.map(move |other| format!("{other}{}", &name[end..]))
        })
    }

    fn add(&mut self, name: &str, other: &str) {
        self.0.entry(name.to_owned()).or_default().push(other.to_owned());
    }
}

/// Adds the name and the target of each link below `folder`, whose own name is `name`. `open` has the folders that lead
/// to it. As in an ingest, hidden files and links back to those folders are passed over.
fn find(folder: &Path, name: &str, open: &mut Vec<PathBuf>, found: &mut Vec<(String, PathBuf)>) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let Ok(kind) = entry.file_type() else { continue };
        if kind.is_file() || entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        let Some(real) = dunce::canonicalize(entry.path()).ok().filter(|real| !open.contains(real)) else {
            continue;
        };
        let name = below(name, entry.file_name().as_ref());
        if kind.is_symlink() {
            found.push((name.clone(), real.clone()));
        }
        open.push(real.clone());
        find(&real, &name, open, found);
        open.pop();
    }
}

/// The name of `path` in the folder `name`, as the library spells it.
fn below(name: &str, path: &Path) -> String {
    let parts = [name.into()].into_iter().chain(path.iter().map(|part| part.to_string_lossy()));
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/").nfc().collect()
}
