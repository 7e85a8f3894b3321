//! Gets a stored document's raw file again, and pictures of its pages.

use std::path::Path;
use std::sync::Arc;

use reigner_core::document::Source;
use reigner_core::picture::{Picture, RenderOptions};
use reigner_library::SourceInfo;

use crate::cache::Cache;
use crate::fetch::{self, describe};
use crate::pipeline::Pipeline;
use crate::unpack::{Container, Contents, Cursor, Place, Slot};

impl Pipeline {
    /// The bytes of the file on disk as they are now, or those of a child if its container still has them unchanged.
    /// Files are recorded relative to `root`. The error is a message for the user.
    pub async fn original(&self, root: &Path, source: &SourceInfo) -> Result<Vec<u8>, String> {
        let path = root.join(source.container.as_ref().unwrap_or(&source.file));
        let read = async || fetch::read(&path).await.map_err(|error| error.to_string());
        let Some(on_disk) = &source.container else { return read().await };
        let inner = source.file.strip_prefix(on_disk).unwrap_or_default();
        let name = source.name.strip_suffix(inner).unwrap_or(on_disk);
        let loader =
            self.loader_for(name).filter(|it| it.holds_files()).ok_or("no loader opens its container")?;
        let size = path.metadata().map_or(0, |file| file.len());
        let source_on_disk = Source { name: name.to_owned(), meta: describe(name, size) };
        let container =
            Arc::new(Container { source: source_on_disk, loader, place: Place::Disk(path.clone()) });

        // The last ingest's list saves unpacking the containers that are not on the way.
        let listed = Cache::load(&self.library).containers.remove(on_disk).unwrap_or_default();
        if let Some(slot) = self.find(&container, &listed.contents, &source.sha256)
            && let Ok(bytes) = Cursor::default().read(self, &slot).await
        {
            return Ok(bytes);
        }
        let contents = self.contents(&*container.loader, name, read().await?).await;
        let slot =
            self.find(&container, &contents, &source.sha256).ok_or("its container no longer has it")?;
        Cursor::default().read(self, &slot).await.map_err(|error| error.to_string())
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
