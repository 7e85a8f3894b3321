//! The users of a shared server and the record of what they did, as files that only their owner can read.

mod record;
mod users;

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::{SubsecRound, TimeDelta, Utc};
use reigner_core::files::write_privately;
use reigner_core::model::Usage;
use reigner_core::team::{Credential, Record, User, Users};
use uuid::Uuid;

pub use self::record::FileRecord;
pub use self::users::FileUsers;
use crate::{Error, Project};

/// Starts each token, so that people and secret scanners can tell what it is for.
pub const TOKEN_PREFIX: &str = "reigner_";

/// 64 hexadecimal digits that nobody can guess.
pub fn new_secret() -> String {
    format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())
}

/// Adds a credential for `user`, and returns its token, which is not kept.
pub fn issue_token(users: &dyn Users, user: User, lifetime: Option<TimeDelta>) -> io::Result<String> {
    let token = format!("{TOKEN_PREFIX}{}", new_secret());
    let created = Utc::now().trunc_subsecs(0);
    let expires = lifetime.map(|lifetime| created + lifetime);
    users.add(&Credential { digest: Credential::digest_of(&token), user, created, expires })?;
    Ok(token)
}

impl Project {
    /// Who may use its server.
    #[doc(hidden)]
    pub fn users(&self) -> Result<Arc<dyn Users>, Error> {
        Ok(self.backend.users(self))
    }

    /// What they did there.
    #[doc(hidden)]
    pub fn record(&self) -> Result<Arc<dyn Record>, Error> {
        Ok(self.backend.record(self))
    }

    /// One of the agent's models whose price is not known, so that no budget could bind it.
    #[doc(hidden)]
    pub fn unpriced_model(&self) -> Option<String> {
        let specs = [Some(self.config.model.clone()), self.config.oracle.clone(), self.reviewer()];
        let mut models = specs.iter().flatten().map(|spec| self.connect_lazily(spec));
        models.find(|model| model.cost(&Usage::new(1, 1, 0, 0)).is_none()).map(|model| model.id().to_owned())
    }

    pub(crate) fn team_folder(&self) -> PathBuf {
        self.path(".reigner/team")
    }
}

/// Makes `folder`, which only its owner can enter and git ignores, and locks it until the file is dropped.
fn lock_folder(folder: &Path) -> io::Result<File> {
    let lock = || {
        let ignore = folder.join(".gitignore");
        if !ignore.try_exists()? {
            fs::create_dir_all(folder)?;
            #[cfg(unix)]
            fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
            write_privately(&ignore, b"*\n")?;
        }
        let file = open_to_append(&folder.join(".lock"))?;
        file.lock()?;
        Ok(file)
    };
    lock().map_err(naming(folder))
}

fn open_to_append(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create(true).open(path)
}

/// The files of `folder` that have this extension, in order of name.
fn files_in(folder: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let entries = unless_missing(fs::read_dir(folder)).map_err(naming(folder))?;
    let paths = entries.into_iter().flatten().map(|entry| entry.map(|entry| entry.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>().map_err(naming(folder))?;
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    Ok(paths)
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// Puts `path` in an error's message.
fn naming(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
