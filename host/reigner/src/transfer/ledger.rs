//! What this copy of a project and one database last had in common. Without it, any difference is a conflict.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use reigner_core::files::{refuse_later, sha256, write_privately};
use serde::{Deserialize, Serialize};

use crate::Error;

const FOLDER: &str = ".reigner/transfers";
const VERSION: u32 = 1;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Entity,
    /// The list of files that could not be read.
    UnreadFile,
    Session,
    Credential,
    PluginState,
}

/// A digest for each part of an item that is written in a step of its own.
#[derive(Clone, PartialEq, Eq, Deserialize, Serialize)]
pub(super) struct Version(Vec<String>);

impl Version {
    pub fn of<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> Self {
        Self(parts.into_iter().map(|part| sha256(part.as_ref())).collect())
    }

    /// Whether this is `old`, or what an interrupted copy of `new` over it would leave.
    pub fn is_between(&self, old: &Self, new: &Self) -> bool {
        self.0.iter().enumerate().all(|(at, part)| old.0.get(at) == Some(part) || new.0.get(at) == Some(part))
    }
}

#[derive(Deserialize, Serialize)]
pub(super) struct Ledger {
    version: u32,
    items: BTreeMap<Kind, BTreeMap<String, Version>>,
    #[serde(skip)]
    path: PathBuf,
}

impl Ledger {
    /// The one for the project at `root` and the database of this `identity`.
    pub fn load(root: &Path, identity: &str) -> Result<Self, Error> {
        let path = root.join(FOLDER).join(format!("{}.json", &sha256(identity.as_bytes())[..16]));
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Self { version: VERSION, items: BTreeMap::new(), path });
            }
            other => other.map_err(|error| Error::io(&path, error))?,
        };
        let ledger = refuse_later(&bytes, "version", VERSION).and_then(|()| {
            serde_json::from_slice::<Self>(&bytes).map_err(|error| format!("{error}. Delete this file"))
        });
        let ledger = ledger.map_err(|cause| Error::Failed(format!("{}: {cause}", path.display())))?;
        Ok(Self { path, ..ledger })
    }

    pub fn get(&self, kind: Kind, name: &str) -> Option<&Version> {
        self.items.get(&kind)?.get(name)
    }

    /// Save it only once the copy is durable.
    pub fn set(&mut self, kind: Kind, name: &str, version: Version) {
        self.items.entry(kind).or_default().insert(name.to_owned(), version);
    }

    /// Forgets one kind, and saves that at once.
    pub fn clear(&mut self, kind: Kind) -> io::Result<()> {
        self.items.remove(&kind);
        self.save()
    }

    pub fn save(&self) -> io::Result<()> {
        let save = || {
            self.path.parent().map(fs::create_dir_all).transpose()?;
            // It is true of this copy alone, so git must not carry it to another.
            write_privately(&self.path.with_file_name(".gitignore"), b"*\n")?;
            write_privately(&self.path, &serde_json::to_vec(self)?)
        };
        save().map_err(|error| io::Error::other(format!("{}: {error}", self.path.display())))
    }
}
