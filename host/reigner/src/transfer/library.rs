//! Entities. The index is built again from them, and given the vectors that were made for them.

use reigner_core::files::sha256;
use reigner_ingest::stored_documents;
use reigner_library::Library;
use reigner_library::store::{StoredEntity, UnreadFile};
use reigner_library::writer::Writer;

use super::{Direction, Item, Kind, Note, Tally, Transfer, Version};
use crate::{Error, Project};

/// How many entities share a commit.
const BATCH: usize = 64;

const NO_SOURCE: &str = "it does not name its raw file, so other machines cannot tell which that is. Run `reigner \
    ingest` here, which adds the name and calls no model";

impl Transfer {
    pub(super) fn entities(&mut self) -> Result<Tally, Error> {
        let from = without_models(&self.from)?;
        let to = without_models(&self.to)?;
        // Taken first, so that no ingest changes an entity between comparing it and replacing it.
        let writer = to.writer()?;
        let ids: Vec<String> = from.catalog()?.states.into_keys().collect();
        let mut tally = Tally::default();
        for batch in ids.chunks(BATCH) {
            for id in batch {
                let Some(entity) = from.reader.with_withdrawn().entity(id)? else { continue };
                let destination = to.reader.with_withdrawn().entity(id)?.as_ref().map(version);
                let item = Item { kind: Kind::Entity, name: id, source: version(&entity), destination };
                self.reconcile(&mut tally, item, || writer.put_copy(id, &entity))?;
                if self.direction == Direction::Push && lacks_source(&from, id)? && lacks_source(&to, id)? {
                    tally.notes.push(Note::new(id, NO_SOURCE));
                }
            }
            writer.commit()?;
        }
        self.unread(&mut tally, &from.unread()?, &to.unread()?, &writer)?;
        let others: Vec<String> = to.catalog()?.states.into_keys().collect();
        let tally = self.finish(tally, Kind::Entity, &ids, &others)?;
        writer.finish()?;
        if let Some(embedder) = &self.from.embedder {
            to.copy_vectors(&from, &embedder.id())?;
        }
        Ok(tally)
    }

    /// The list is not counted as an entity, but is named among them if it is left out.
    fn unread(
        &mut self,
        tally: &mut Tally,
        from: &[UnreadFile],
        to: &[UnreadFile],
        writer: &Writer,
    ) -> Result<(), Error> {
        let name = "(the list of unread files)";
        let version = |list: &[UnreadFile]| Version::of([UnreadFile::render_list(list)]);
        if from.is_empty() && self.ledger.get(Kind::UnreadFile, name).is_none() {
            return Ok(());
        }
        let destination = (!to.is_empty() || from.is_empty()).then(|| version(to));
        let mut own = Tally::default();
        let item = Item { kind: Kind::UnreadFile, name, source: version(from), destination };
        self.reconcile(&mut own, item, || writer.set_unread(from))?;
        tally.conflicts.append(&mut own.conflicts);
        Ok(())
    }
}

impl Project {
    /// Fails if its cluster has no library yet, and an ingest would pay again for what its files have.
    pub(crate) fn check_pushed(&self) -> Result<(), Error> {
        if self.config.storage.is_none() || !without_models(self)?.reader.revision()?.is_empty() {
            return Ok(());
        }
        match stored_documents(&without_models(&self.on_files())?)?.iter().filter(|it| it.is_paid).count() {
            0 => Ok(()),
            paid => Err(Error::Usage(format!(
                "the cluster has no library yet, and {} has paid extractions ({paid}). Copy them with \
                 `reigner storage push`, or pay again with --force",
                self.artifacts_path().display()
            ))),
        }
    }
}

/// With no embedder, a library leaves the vectors that it lacks to the next ingest or search.
fn without_models(project: &Project) -> Result<Library, Error> {
    Ok(project.backend.library(project, project.schema()?))
}

/// As an entity of the Python original does. Only that project's own index has the name.
fn lacks_source(library: &Library, id: &str) -> Result<bool, Error> {
    let manifest = reigner_library::Error::or_none(library.reader.manifest(id))?;
    Ok(manifest.flatten().is_some_and(|manifest| manifest.source.is_none()))
}

/// An entity's files are written in one step, and it is withdrawn in another.
fn version(entity: &StoredEntity) -> Version {
    let files = entity.files.iter().map(|file| format!("{} {}\n", sha256(&file.content), file.name));
    Version::of([files.collect::<String>(), entity.is_withdrawn.to_string()])
}
