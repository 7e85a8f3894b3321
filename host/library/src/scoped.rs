//! A library that seems to hold only the documents of a [`Scope`].
//!
//! There are two ways to a document, and the scope is applied in both: the [`Reader`](crate::store::Reader) has no
//! file of an entity outside it, and the index has no chunk of one. The tools know nothing of it.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;

use reigner_core::suggest::nearest;

use crate::index::{self, Filter, Snapshot, Summary};
use crate::indexing::Indexer;
use crate::scope::and_folders;
use crate::{Error, Library, Scope};

/// The indexer, which keeps the whole index up to date, with reads that see only a scope.
#[derive(Clone)]
pub(crate) struct ScopedIndexer {
    indexer: Arc<Indexer>,
    scope: Scope,
}

impl ScopedIndexer {
    pub fn new(indexer: Indexer) -> Self {
        Self { indexer: Arc::new(indexer), scope: Scope::default() }
    }

    /// As [`Indexer::read`].
    pub fn read<T>(&self, query: impl Fn(&dyn Snapshot) -> index::Result<T>) -> Result<T, Error> {
        if self.scope.is_everything() {
            return self.indexer.read(query);
        }
        self.indexer.read(|whole| query(&*whole.within(&self.scope)?))
    }

    fn entities(&self) -> Result<Vec<Summary>, Error> {
        self.read(|snapshot| snapshot.entities(&Filter::default()))
    }
}

impl Deref for ScopedIndexer {
    type Target = Indexer;

    fn deref(&self) -> &Indexer {
        &self.indexer
    }
}

impl Library {
    /// This library without the documents that are outside `scope`. Making it reads nothing.
    #[must_use]
    pub fn within(&self, scope: &Scope) -> Self {
        if scope.is_everything() {
            return self.clone();
        }
        let scope = self.indexer.scope.and(scope);
        let indexer = ScopedIndexer { scope: scope.clone(), ..self.indexer.clone() };
        let lister = indexer.clone();
        let ids = move || Ok(lister.entities()?.into_iter().map(|entity| entity.id).collect());
        Self { reader: self.reader.within(scope, ids), indexer, ..self.clone() }
    }

    /// As [`Self::within`], for `globs` that somebody has just typed. It fails if they leave no document, and warns of
    /// any one of them that matches none.
    pub fn matching(&self, globs: &[String]) -> Result<Self, Error> {
        let library = self.within(&Scope::new(globs)?);
        if globs.is_empty() {
            return Ok(library);
        }
        let found = library.documents()?;
        if found.is_empty() {
            let reason = match library.unread()?.first() {
                Some(unread) => format!("`{}` matches, but was not read: {}", unread.name, unread.reason),
                None => self.advice(&globs[0])?,
            };
            let globs: Vec<String> = globs.iter().map(|glob| format!("`{glob}`")).collect();
            return Err(Error::Input(format!("no document matches {}. {reason}", globs.join(", "))));
        }
        for glob in globs.iter().filter(|glob| globs.len() > 1 && !glob.starts_with('!')) {
            if !matches_any(glob, &found) {
                tracing::warn!("no document in the scope matches `{glob}`");
            }
        }
        Ok(library)
    }

    pub fn is_scoped(&self) -> bool {
        !self.indexer.scope.is_everything()
    }

    /// Every document, in order of name. They come from the index, so this is quick at any size.
    pub fn documents(&self) -> Result<Vec<Summary>, Error> {
        let mut documents = self.indexer.entities()?;
        documents.sort_by(|a, b| (&a.name, &a.id).cmp(&(&b.name, &b.id)));
        Ok(documents)
    }

    /// What may have been meant by a `glob` that matches nothing.
    fn advice(&self, glob: &str) -> Result<String, Error> {
        let documents = self.documents()?;
        let Some(first) = documents.first() else {
            return Ok("The library is empty. Run `reigner ingest` to fill it".to_owned());
        };
        // It may start above the source folder, or too far below it.
        let shorter = glob.match_indices('/').map(|(at, _)| glob[at + 1..].to_owned());
        let mut others =
            shorter.filter(|rest| rest.starts_with(char::is_alphanumeric)).chain([format!("**/{glob}")]);
        let paths: BTreeSet<&str> =
            documents.iter().flat_map(|document| and_folders(&document.name)).collect();
        let meant = others.find(|other| matches_any(other, &documents));
        let meant = meant.as_deref().or_else(|| nearest(glob, paths));
        let guess = meant.map(|meant| format!("Did you mean `{meant}`? ")).unwrap_or_default();
        Ok(format!("{guess}Paths start below the source folder, as in `{}`", first.name))
    }
}

fn matches_any(glob: &str, documents: &[Summary]) -> bool {
    let scope = Scope::new(&[glob.to_owned()]);
    scope.is_ok_and(|scope| documents.iter().any(|document| scope.contains(&document.name)))
}
