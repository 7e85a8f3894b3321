//! Every raw file that the library knows of, read or not, for people to look through.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use reigner_core::event::DrewOn;
use serde::Serialize;

use crate::store::{EntityState, Reader, Stamp, UnreadStatus};
use crate::{Error, Library, SourceInfo};

/// What the library has of a raw file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DocumentStatus {
    /// It can be searched and cited.
    Ready,
    /// It could not be read.
    Failed,
    /// No loader takes it.
    Unsupported,
    /// Its file is gone, so nothing finds or cites it.
    Withdrawn,
}

/// A raw file that the library knows of, read or not.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ListedDocument {
    /// The raw file, as a search hit names it.
    pub source: String,
    /// Its path below the source folder, which is what a scope matches.
    pub name: String,
    /// If it is inside another file, the `name` of the one that is on disk.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// Whether it was read.
    pub status: DocumentStatus,
    /// How many pages it has, if its format has any.
    pub pages: Option<u32>,
    /// What was not read of it, or why none of it was.
    pub warnings: Vec<String>,
}

/// What earlier listings read, so that the next reads only the manifests that have changed.
#[derive(Default)]
pub struct ListingCache(Mutex<Cached>);

#[derive(Default)]
struct Cached {
    /// The library's revision when `entities` were listed. `None` if it was being written.
    revision: Option<String>,
    entities: HashMap<String, Entity>,
    /// Made when it is first needed.
    current: OnceCell<Current>,
}

/// The documents that are not withdrawn.
#[derive(Default)]
struct Current {
    names: HashSet<String>,
    /// By the SHA-256 of their raw files.
    names_by_digest: HashMap<String, Vec<String>>,
}

struct Entity {
    stamp: Stamp,
    is_withdrawn: bool,
    source: Arc<SourceInfo>,
}

impl Library {
    /// The documents in its scope, in order of their raw files.
    pub fn listing(&self, cache: &ListingCache) -> Result<Vec<ListedDocument>, Error> {
        let cached = self.refreshed(cache)?;
        let entities = cached.entities.values().filter(|it| self.reader.admits(&it.source.name));
        let (withdrawn, ready): (Vec<_>, Vec<_>) = entities.partition(|it| it.is_withdrawn);
        let ready_files: HashSet<&str> = ready.iter().map(|it| &*it.source.file).collect();
        let unread = self.unread()?.into_iter().filter_map(|file| {
            let status = match file.status {
                UnreadStatus::Failed => DocumentStatus::Failed,
                UnreadStatus::Unsupported => DocumentStatus::Unsupported,
                UnreadStatus::Partial => return None,
            };
            let listed = ListedDocument {
                source: file.file,
                name: file.name,
                container: None,
                status,
                pages: None,
                warnings: vec![file.reason],
            };
            (!ready_files.contains(&*listed.source)).then_some(listed)
        });
        // A file that changed and then failed has a withdrawn entity too. The later entry replaces the earlier.
        let all =
            withdrawn.into_iter().map(Entity::listed).chain(unread).chain(ready.iter().map(|it| it.listed()));
        let by_file: BTreeMap<_, _> = all.map(|listed| (listed.source.clone(), listed)).collect();
        Ok(by_file.into_values().collect())
    }

    /// The raw file of every entity, withdrawn or not, and every file that was not read, whatever its scope. Unlike a
    /// listing, it has each name under which a file was ingested.
    pub fn all_sources(&self, cache: &ListingCache) -> Result<Vec<Arc<SourceInfo>>, Error> {
        let cached = self.refreshed(cache)?;
        let unread = self.reader.unrestricted().unread()?.into_iter();
        let unread =
            unread.map(|it| Arc::new(SourceInfo { file: it.file, name: it.name, ..SourceInfo::default() }));
        Ok(cached.entities.values().map(|entity| entity.source.clone()).chain(unread).collect())
    }

    /// The place of the first of `drawn` that has a document which is outside its scope today.
    ///
    /// A document that was shown is followed by its bytes, since it may have been moved. One that is gone counts as
    /// outside, since it may have been moved and then changed.
    pub fn first_outside<'a>(
        &self,
        cache: &ListingCache,
        mut drawn: impl Iterator<Item = &'a DrewOn>,
    ) -> Result<Option<usize>, Error> {
        let cached = self.refreshed(cache)?;
        let current = cached.current.get_or_init(|| Current::of(cached.entities.values()));
        let admits = |name: &String| self.reader.admits(name);
        let is_still_here = |(name, digest): (&String, &String)| match current.names_by_digest.get(digest) {
            Some(holders) => holders.iter().any(admits),
            None => current.names.contains(name),
        };
        Ok(drawn.position(|it| {
            !(it.named.iter().chain(it.shown.keys()).all(admits) && it.shown.iter().all(is_still_here))
        }))
    }

    /// Whether the file `name` holds another that is outside its scope.
    pub fn hides_part_of(&self, cache: &ListingCache, name: &str) -> Result<bool, Error> {
        let cached = self.refreshed(cache)?;
        let unread = self.reader.unrestricted().unread()?;
        let stored = cached.entities.values().map(|entity| &entity.source.name);
        let mut names = stored.chain(unread.iter().map(|file| &file.name));
        let inside = format!("{name}/");
        Ok(names.any(|name| name.starts_with(&inside) && !self.reader.admits(name)))
    }

    /// The cache is of the whole library, so that every scope can share it.
    fn refreshed<'c>(&self, cache: &'c ListingCache) -> Result<MutexGuard<'c, Cached>, Error> {
        let mut cached = cache.0.lock().unwrap_or_else(PoisonError::into_inner);
        let revision = self.revision()?;
        if revision.is_some() && revision == cached.revision {
            return Ok(cached);
        }
        let reader = self.reader.unrestricted();
        let states = reader.store.states()?;
        let known = |id: &String| cached.entities.get(id).filter(|known| known.stamp == states[id].stamp);
        let (unchanged, changed): (Vec<_>, Vec<_>) =
            states.keys().cloned().partition(|id| known(id).is_some());
        let read = |reader: &Reader, id: &String| {
            let unnamed = || SourceInfo { file: id.clone(), ..SourceInfo::default() };
            Ok((id.clone(), Arc::new(reader.source(id)?.unwrap_or_else(unnamed))))
        };
        let batches = changed.par_chunks(256).map(|batch| reader.map_manifests(batch, read));
        let read = batches.collect::<Result<Vec<_>, _>>()?.into_iter().flatten();
        let kept = unchanged.iter().filter_map(|id| Some((id.clone(), known(id)?.source.clone())));
        let entities = kept.chain(read).map(|(id, source)| {
            let EntityState { stamp, is_withdrawn, .. } = states[&id];
            (id, Entity { stamp, is_withdrawn, source })
        });
        *cached = Cached { revision, entities: entities.collect(), current: OnceCell::new() };
        Ok(cached)
    }
}

impl Current {
    fn of<'a>(entities: impl Iterator<Item = &'a Entity>) -> Self {
        let mut current = Self::default();
        for Entity { source, .. } in entities.filter(|entity| !entity.is_withdrawn) {
            current.names.insert(source.name.clone());
            // A manifest need not have a digest, and two that lack one are not of the same file.
            if !source.sha256.is_empty() {
                current.names_by_digest.entry(source.sha256.clone()).or_default().push(source.name.clone());
            }
        }
        current
    }
}

impl Entity {
    fn listed(&self) -> ListedDocument {
        let SourceInfo { file, name, container, pages, warnings, .. } = SourceInfo::clone(&self.source);
        let status = if self.is_withdrawn { DocumentStatus::Withdrawn } else { DocumentStatus::Ready };
        let container =
            container.and_then(|outer| Some(name.strip_suffix(file.strip_prefix(&outer)?)?.to_owned()));
        ListedDocument { source: file, name, container, status, pages, warnings }
    }
}
