//! One file can be in the library under several names. This finds the names that would get round a rule.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use reigner_core::protected::real_path;
use reigner_library::{Scope, SourceInfo};

use super::{Links, is_from_elsewhere};
use crate::Project;
use crate::ingest::RAW_FOLDER;

pub(super) struct Aliases {
    /// Pairs of names of one file or folder. The first has the rules of the second too.
    pairs: BTreeSet<(String, String)>,
    duplicates: Vec<Duplicates>,
}

/// Documents that were read from the same bytes.
struct Duplicates {
    names: Vec<String>,
    /// Those whose files are gone. Each may have been a link to one of the others, so it has the rules of them all.
    gone: Vec<String>,
}

impl Aliases {
    /// `sources` are those of the whole library.
    pub fn find(project: &Project, sources: &[Arc<SourceInfo>]) -> Self {
        let links = Links::below(&project.path(RAW_FOLDER));
        let mut pairs = BTreeSet::new();
        // Only the library knows the files inside a linked archive.
        for name in links.names.iter().chain(sources.iter().map(|source| &source.name)) {
            pairs.extend(links.other_names(name).map(|other| (name.clone(), other)));
        }
        // `ingest --source` names a file from the folder that it is given, which may overlap the source folder.
        for source in sources.iter().filter(|source| is_from_elsewhere(source)) {
            let others = links.names_of(&real_path(&project.path(&source.file)));
            pairs.extend(others.into_iter().map(|other| (source.name.clone(), other)));
        }
        // Shared storage has its own copies of the files, and takes no link that gets round a rule.
        let duplicates =
            if project.config.storage.is_none() { duplicates(project, sources) } else { Vec::new() };
        Self { pairs, duplicates }
    }

    /// Keeps the links of `earlier`, which may have been deleted since.
    pub fn inherit(&mut self, earlier: Self) {
        self.pairs.extend(earlier.pairs);
    }

    /// The names that are in `scope`, although their files are outside it by other names.
    pub fn getting_round(&self, scope: &Scope) -> BTreeSet<String> {
        let is_hidden = |name: &String| !scope.contains(name);
        let linked: BTreeSet<&String> =
            self.pairs.iter().filter(|(_, other)| is_hidden(other)).map(|(name, _)| name).collect();
        let has_hidden =
            |it: &&Duplicates| it.names.iter().any(|name| is_hidden(name) || linked.contains(name));
        let gone = self.duplicates.iter().filter(has_hidden).flat_map(|it| &it.gone);
        linked.iter().copied().chain(gone).filter(|name| !is_hidden(name)).cloned().collect()
    }
}

/// Only the sets of which some file is gone.
fn duplicates(project: &Project, sources: &[Arc<SourceInfo>]) -> Vec<Duplicates> {
    let mut by_digest: HashMap<&str, Vec<&SourceInfo>> = HashMap::new();
    for source in sources.iter().filter(|source| !source.sha256.is_empty()) {
        by_digest.entry(&source.sha256).or_default().push(source);
    }
    let is_gone =
        |source: &SourceInfo| !project.path(source.container.as_ref().unwrap_or(&source.file)).exists();
    let sets = by_digest.into_values().filter(|alike| alike.len() > 1).map(|alike| Duplicates {
        names: alike.iter().map(|source| source.name.clone()).collect(),
        gone: alike.iter().filter(|source| is_gone(source)).map(|source| source.name.clone()).collect(),
    });
    sets.filter(|set| !set.gone.is_empty()).collect()
}
