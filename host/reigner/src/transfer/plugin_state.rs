//! What plugins have kept between calls.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;

use reigner_core::files::write_atomically;
use reigner_core::plugin_state::{FOLDER, SharedState};

use super::{Item, Kind, Tally, Transfer, Version, failed};
use crate::team::naming;
use crate::{Error, Project};

impl Transfer {
    pub(super) fn plugin_state(&mut self) -> Result<Tally, Error> {
        let from = state_of(&self.from);
        let to = state_of(&self.to);
        let names = sorted_names(&*from)?;
        let mut tally = Tally::default();
        for name in &names {
            let Some(source) = from.read(name).map_err(failed)? else { continue };
            let old = to.read(name).map_err(failed)?;
            let destination = old.as_ref().map(|old| Version::of([old]));
            let item = Item { kind: Kind::PluginState, name, source: Version::of([&source]), destination };
            self.reconcile(&mut tally, item, || {
                let is_swapped = to.swap(name, old.as_deref(), &source).map_err(failed)?;
                let changed =
                    || format!("a plugin changed its state ({name}) while that was being copied. Try again");
                is_swapped.then_some(()).ok_or_else(|| Error::Failed(changed()))
            })?;
        }
        self.finish(tally, Kind::PluginState, &names, &sorted_names(&*to)?)
    }
}

fn state_of(project: &Project) -> Arc<dyn SharedState> {
    project.backend.plugin_state().unwrap_or_else(|| Arc::new(Folder(project.path(FOLDER))))
}

/// Only those that the sandbox would make, so that no name from a database leads out of the folder.
fn sorted_names(state: &dyn SharedState) -> Result<Vec<String>, Error> {
    let mut names = state.names().map_err(failed)?;
    names.retain(|name| {
        name.strip_suffix(".json").is_some_and(|it| it.bytes().all(|it| it.is_ascii_hexdigit()))
    });
    names.sort();
    Ok(names)
}

/// The files as the sandbox keeps them on one machine, each with a lock file beside it.
struct Folder(PathBuf);

impl SharedState for Folder {
    fn names(&self) -> io::Result<Vec<String>> {
        let entries = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.map_err(naming(&self.0))?,
        };
        entries
            .map(|entry| Ok(entry.map_err(naming(&self.0))?.file_name().to_string_lossy().into_owned()))
            .collect()
    }

    fn read(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        match fs::read(self.0.join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            other => other.map(Some).map_err(naming(&self.0)),
        }
    }

    fn swap(&self, name: &str, expected: Option<&[u8]>, content: &[u8]) -> io::Result<bool> {
        let path = self.0.join(name);
        fs::create_dir_all(&self.0).map_err(naming(&self.0))?;
        let lock = File::create(path.with_extension("lock")).map_err(naming(&self.0))?;
        lock.lock().map_err(naming(&self.0))?;
        if self.read(name)?.as_deref() != expected {
            return Ok(false);
        }
        write_atomically(&path, content).map(|()| true).map_err(naming(&self.0))
    }
}
