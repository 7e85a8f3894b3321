//! Gets a stored document's raw file again, and pictures of its pages.

use std::path::Path;
use std::sync::Arc;

use reigner_core::document::Source;
use reigner_core::picture::{Picture, RenderOptions};
use reigner_library::{Error, SourceInfo};

use crate::cache::Cache;
use crate::pipeline::Pipeline;
use crate::raw::{FetchError, Location, describe};
use crate::unpack::{Container, Contents, Cursor, Place, Slot};

/// Why a raw file cannot be had.
#[derive(Debug)]
pub enum NoOriginal {
    Gone,
    /// Its container is there, but no longer has it.
    Changed,
    Failed(Error),
}

impl NoOriginal {
    fn or_failure(self, error: FetchError) -> Self {
        match error {
            FetchError::Store(error) => Self::Failed(error),
            _ => self,
        }
    }
}

impl Pipeline {
    /// The bytes of the raw file as they are now, or those of a child if its container still has them unchanged.
    /// Files are recorded relative to `root`.
    pub async fn original(&self, root: &Path, source: &SourceInfo) -> Result<Vec<u8>, NoOriginal> {
        let outermost = source.container.as_ref().unwrap_or(&source.file);
        let (location, size) =
            self.locate(root, outermost).map_err(NoOriginal::Failed)?.ok_or(NoOriginal::Gone)?;
        if source.container.is_none() {
            return location.read().await.map_err(|error| NoOriginal::Gone.or_failure(error));
        }
        let changed = |error| NoOriginal::Changed.or_failure(error);
        let inner = source.file.strip_prefix(outermost).unwrap_or_default();
        let name = source.name.strip_suffix(inner).unwrap_or(outermost);
        let loader = self.loader_for(name).filter(|it| it.holds_files()).ok_or(NoOriginal::Changed)?;
        let container = Arc::new(Container {
            source: Source { name: name.to_owned(), meta: describe(name, size) },
            loader,
            place: Place::Outermost(location.clone()),
        });

        // The last ingest's list saves unpacking the containers that are not on the way.
        let listed = Cache::listed(&self.library, outermost).map_err(NoOriginal::Failed)?.unwrap_or_default();
        if let Some(slot) = self.find(&container, &listed.contents, &source.sha256)
            && let Ok(bytes) = Cursor::default().read(self, &slot).await
        {
            return Ok(bytes);
        }
        let contents = self.contents(&*container.loader, name, location.read().await.map_err(changed)?).await;
        let slot = self.find(&container, &contents, &source.sha256).ok_or(NoOriginal::Changed)?;
        Cursor::default().read(self, &slot).await.map_err(changed)
    }

    /// Where `file` is, and its size. With a shared store, what this machine's disk has does not count.
    fn locate(&self, root: &Path, file: &str) -> Result<Option<(Location, u64)>, Error> {
        let Some(store) = self.library.shared() else {
            let path = root.join(file);
            let found = path.metadata().ok().filter(|found| found.is_file());
            return Ok(found.map(|found| (Location::Disk(path), found.len())));
        };
        let info = store.raw_file(file)?.filter(|info| !info.is_removed());
        Ok(info.map(|info| (Location::Shared(Arc::new(self.library.clone()), info.file), info.size)))
    }

    /// Whether [`Self::render`] can draw the pages of a file with this name.
    pub fn can_render(&self, name: &str) -> bool {
        self.loader_for(name).is_some_and(|loader| loader.draws(name))
    }

    /// Draws a page, from 1, of the file `name`. The error is a message for the user.
    pub async fn render(
        &self,
        name: &str,
        bytes: Vec<u8>,
        page: u32,
        options: RenderOptions,
    ) -> Result<Picture, String> {
        let loader = self.loader_for(name).ok_or("no loader takes it")?;
        let source = Source { name: name.to_owned(), meta: describe(name, bytes.len() as u64) };
        loader.render(&source, bytes.into(), page, options).await.map_err(|failure| failure.to_string())
    }

    /// The first child with this hash, at any depth.
    fn find(&self, container: &Arc<Container>, contents: &Contents, sha256: &str) -> Option<Slot> {
        contents.members.iter().find_map(|member| {
            let file = member.file.as_ref().ok()?;
            let slot = Slot { container: container.clone(), index: file.index, sha256: file.sha256.clone() };
            if file.sha256 == sha256 {
                return Some(slot);
            }
            let name = format!("{}/{}", container.source.name, member.name);
            let loader = self.loader_for(&name).filter(|_| !file.contents.is_empty())?;
            let source = Source { meta: describe(&name, file.size), name };
            self.find(
                &Arc::new(Container { source, loader, place: Place::Inside(slot) }),
                &file.contents,
                sha256,
            )
        })
    }
}
