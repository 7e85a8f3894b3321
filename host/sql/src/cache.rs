//! Keeps the databases of large documents on disk, so that a second query need not read the document.
//!
//! They are in the entity's own cache folder, which goes when the entity is replaced, pruned or forgotten.

use std::error::Error;
use std::path::PathBuf;

use reigner_core::files::sha256;
use reigner_core::schema::SOURCE_FILE;
use reigner_library::Library;
use reigner_library::store::EntityState;

use crate::catalog::Wanted;
use crate::database::Database;
use crate::sheet::Sheet;

/// Raise this with any change to how a table is found, typed or stored.
const FORMAT: u32 = 3;
/// A smaller document is read again in a few milliseconds. In bytes.
const SMALLEST: u64 = 1 << 20;

/// The place for one table of one version of a document.
pub struct Cache<'a> {
    library: &'a Library,
    id: &'a str,
    state: EntityState,
    folder: PathBuf,
    /// Starts the name of each file that is of this version.
    version: String,
    file: PathBuf,
}

impl<'a> Cache<'a> {
    /// `None` if the document is small, or the library cannot be written to.
    pub fn of(library: &'a Library, id: &'a str, table: Option<&Wanted>) -> Option<Self> {
        let reader = &library.reader;
        let state = reader.state(id).ok()??;
        reader.manifest(id).ok()??.sizes.get(SOURCE_FILE).filter(|size| **size >= SMALLEST)?;
        let folder = reader.cache_folder(id)?;
        // The strict stamp also changes with an edit by hand, and does not survive a copy from another machine.
        let version = format!("table-{FORMAT}-{:x}-", state.strict_stamp);
        let file = folder.join(format!("{version}{:.16}.sqlite", sha256(format!("{table:?}").as_bytes())));
        Some(Self { library, id, state, folder, version, file })
    }

    pub fn open(&self) -> Option<Database> {
        Database::open(&self.file)
    }

    /// `None` if it cannot be stored.
    pub fn store(&self, sheet: &Sheet) -> Option<Database> {
        self.write(sheet)
            .inspect_err(|error| tracing::debug!(target: "library", "no table is cached: {error}"))
            .ok()?;
        self.open()
    }

    fn write(&self, sheet: &Sheet) -> Result<(), Box<dyn Error>> {
        for entry in self.folder.read_dir()?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with("table-") && !name.starts_with(&self.version) {
                std::fs::remove_file(entry.path())?;
            }
        }
        let temporary = tempfile::Builder::new().prefix(&self.version).tempfile_in(&self.folder)?;
        // The folder that has the file must be that of the version which was read.
        if self.library.reader.state(self.id)? != Some(self.state) {
            return Err("the document has changed".into());
        }
        Database::write(temporary.path(), sheet)?;
        temporary.as_file().sync_all()?;
        temporary.persist(&self.file)?;
        Ok(())
    }
}
