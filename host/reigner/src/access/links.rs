//! The symbolic links in the source folder. Ingest follows them, so they give a file other names than its own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

#[derive(Default)]
pub(super) struct Links {
    /// Where the source folder really is. `None` if there is none.
    source: Option<PathBuf>,
    /// For a path that has a link on its way, the other paths of the same file or folder. What is below it follows.
    others: HashMap<String, Vec<String>>,
    /// The name and the target of each link. Once all are found, only those that lead out of the folder are kept.
    targets: Vec<(String, PathBuf)>,
    /// Every link, and every file and folder behind one.
    pub names: Vec<String>,
}

impl Links {
    /// A link has the name of its target too, and a target does not have that of its link. Two links that lead to one
    /// place outside the folder each have the other's name.
    pub fn below(source: &Path) -> Self {
        let mut links = Self::default();
        let Ok(source) = dunce::canonicalize(source) else { return links };
        links.find("", false, &mut vec![source.clone()]);
        let found = std::mem::take(&mut links.targets);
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
        links.targets = found.iter().filter(|(_, target)| !target.starts_with(&source)).cloned().collect();
        links.source = Some(source);
        links
    }

    /// The files and folders outside the source folder that its links lead to.
    pub fn places_outside(&self) -> impl Iterator<Item = &PathBuf> {
        self.targets.iter().map(|(_, target)| target)
    }

    /// The names below the source folder of `real`, which is a path with no link on its way.
    pub fn names_of(&self, real: &Path) -> Vec<String> {
        let own = self.source.iter().map(|source| ("", source));
        let places = own.chain(self.targets.iter().map(|(name, target)| (name.as_str(), target)));
        places.filter_map(|(name, place)| Some(below(name, real.strip_prefix(place).ok()?))).collect()
    }

    pub fn other_names(&self, name: &str) -> impl Iterator<Item = String> {
        let ends = name.match_indices('/').map(|(at, _)| at).chain([name.len()]);
        ends.flat_map(move |end| {
            let others = self.others.get(&name[..end]).into_iter().flatten();
            others.map(move |other| format!("{other}{}", &name[end..]))
        })
    }

    fn add(&mut self, name: &str, other: &str) {
        self.others.entry(name.to_owned()).or_default().push(other.to_owned());
    }

    /// Looks through the last of the `open` folders, whose name is `folder`. As in an ingest, hidden files and links back
    /// to the open folders are passed over.
    fn find(&mut self, folder: &str, is_behind_link: bool, open: &mut Vec<PathBuf>) {
        for entry in open.last().and_then(|last| last.read_dir().ok()).into_iter().flatten().flatten() {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            let Some(kind) = entry.file_type().ok().filter(|_| !is_hidden) else { continue };
            let name = below(folder, entry.file_name().as_ref());
            let is_linked = is_behind_link || kind.is_symlink();
            self.names.extend(is_linked.then(|| name.clone()));
            let real = (!kind.is_file()).then(|| dunce::canonicalize(entry.path()).ok()).flatten();
            let Some(real) = real.filter(|real| !open.contains(real)) else { continue };
            self.targets.extend(kind.is_symlink().then(|| (name.clone(), real.clone())));
            open.push(real);
            self.find(&name, is_linked, open);
            open.pop();
        }
    }
}

/// The name of `path` in the folder `name`, as the library spells it.
fn below(name: &str, path: &Path) -> String {
    let parts = [name.into()].into_iter().chain(path.iter().map(|part| part.to_string_lossy()));
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/").nfc().collect()
}
