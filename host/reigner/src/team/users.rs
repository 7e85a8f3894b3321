//! [`Users`] in a folder. Each credential is a file named by its digest, so a request reads one small file and there
//! is no cache to go stale.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use chrono::Utc;
use reigner_core::files::{refuse_later, sync_folder, write_privately};
use reigner_core::team::{Credential, Users};
use serde::{Deserialize, Serialize};

use super::{files_in, lock_folder, naming, unless_missing};

const VERSION: u32 = 1;
const EXTENSION: &str = "json";

/// The credentials of a project on one machine. Their folder is made with the first, and outlasts the last.
pub struct FileUsers {
    folder: PathBuf,
}

#[derive(Deserialize, Serialize)]
struct Stored {
    version: u32,
    #[serde(flatten)]
    credential: Credential,
}

impl FileUsers {
    /// Those in `users/` below `folder`. Nothing is read or made yet.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        Self { folder: folder.as_ref().join("users") }
    }

    fn path(&self, digest: &str) -> PathBuf {
        self.folder.join(digest).with_extension(EXTENSION)
    }

    /// With those that have expired.
    fn all(&self) -> io::Result<Vec<Credential>> {
        files_in(&self.folder, EXTENSION)?.iter().filter_map(|path| load(path).transpose()).collect()
    }
}

impl Users for FileUsers {
    fn add(&self, credential: &Credential) -> io::Result<()> {
        let _lock = lock_folder(&self.folder)?;
        for other in self.all()? {
            if has_expired(&other) {
                self.revoke(&other.digest)?;
            } else if other.user.id == credential.user.id && other.expires.or(credential.expires).is_none() {
                let message = format!("the user `{}` has a token already", other.user.id);
                return Err(io::Error::new(ErrorKind::AlreadyExists, message));
            }
        }
        let path = self.path(&credential.digest);
        let stored = Stored { version: VERSION, credential: credential.clone() };
        write_privately(&path, (serde_json::to_string(&stored)? + "\n").as_bytes()).map_err(naming(&path))
    }

    fn find(&self, digest: &str) -> io::Result<Option<Credential>> {
        Ok(load(&self.path(digest))?.filter(|found| found.digest == digest && !has_expired(found)))
    }

    fn list(&self) -> io::Result<Vec<Credential>> {
        let mut credentials = self.all()?;
        credentials.retain(|credential| !has_expired(credential));
        credentials.sort_by(|a, b| (&a.user.id, a.created).cmp(&(&b.user.id, b.created)));
        Ok(credentials)
    }

    fn revoke(&self, digest: &str) -> io::Result<()> {
        let path = self.path(digest);
        unless_missing(fs::remove_file(&path)).map_err(naming(&path))?;
        sync_folder(&self.folder);
        Ok(())
    }

    fn remove(&self, user_id: &str) -> io::Result<bool> {
        let mut theirs = self.list()?;
        theirs.retain(|credential| credential.user.id == user_id);
        theirs.iter().try_for_each(|credential| self.revoke(&credential.digest))?;
        Ok(!theirs.is_empty())
    }

    fn is_in_use(&self) -> io::Result<bool> {
        // A link to a volume that is not mounted counts too.
        let found = unless_missing(fs::symlink_metadata(&self.folder)).map_err(naming(&self.folder))?;
        Ok(found.is_some())
    }

    fn reset(&self) -> io::Result<()> {
        unless_missing(fs::remove_dir_all(&self.folder)).map(drop).map_err(naming(&self.folder))
    }
}

fn load(path: &Path) -> io::Result<Option<Credential>> {
    let parse = |bytes: Vec<u8>| {
        refuse_later(&bytes, "version", VERSION)?;
        let stored = serde_json::from_slice::<Stored>(&bytes);
        stored.map_err(|error| format!("{error}. Delete the file, and add its user again"))
    };
    let bytes = unless_missing(fs::read(path)).map_err(naming(path))?;
    let stored = bytes.map(parse).transpose().map_err(io::Error::other).map_err(naming(path))?;
    Ok(stored.map(|stored| stored.credential))
}

fn has_expired(credential: &Credential) -> bool {
    credential.expires.is_some_and(|expires| expires <= Utc::now())
}
