//! State that outlives a call: one file for each reference, in the project's `.reigner/`, which no grant reaches.
//!
//! A change holds an OS lock and replaces the file in one step, so readers need no lock and a kill loses nothing.
//! A project that several machines use keeps the same files in a [`SharedState`].

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use reigner_core::files::{refuse_later, sha256, write_atomically};
use reigner_core::plugin_state::{FOLDER, SharedState};
use serde::{Deserialize, Serialize};

use super::Host;
use crate::bindings::common::Failure;
use crate::bindings::state;
use crate::call::Access;
use crate::need::Need;

const VERSION: u32 = 1;
const MAX_KEY_BYTES: usize = 1024;
const MAX_KEYS: usize = 10_000;
/// Of all keys and values. Each change rewrites them all.
const MAX_BYTES: usize = 4 << 20;

type Values = BTreeMap<String, Vec<u8>>;

#[derive(Deserialize, Serialize)]
struct Stored {
    version: u32,
    /// The plugin's reference, for people who open the file: its name is only a hash.
    reference: String,
    /// In Base64.
    values: BTreeMap<String, String>,
}

struct StateFile {
    name: String,
    path: PathBuf,
    shared: Option<Arc<dyn SharedState>>,
    plugin: String,
    reference: String,
}

impl state::Host for Host {
    async fn get(&mut self, key: String) -> Result<Option<Vec<u8>>, Failure> {
        let file = self.state_file(&key, &[Access::ReadOnly, Access::Full])?;
        blocking(move || Ok(file.parse(file.read()?.as_deref())?.remove(&key))).await
    }

    async fn set(&mut self, key: String, value: Vec<u8>) -> Result<(), Failure> {
        let file = self.state_file(&key, &[Access::Full])?;
        let set = move |values: &mut Values| {
            values.insert(key.clone(), value.clone());
            true
        };
        file.change(set).await.map(drop)
    }

    async fn remove(&mut self, key: String) -> Result<(), Failure> {
        let file = self.state_file(&key, &[Access::Full])?;
        file.change(move |values| values.remove(&key).is_some()).await.map(drop)
    }

    async fn swap(
        &mut self,
        key: String,
        expected: Option<Vec<u8>>,
        value: Vec<u8>,
    ) -> Result<bool, Failure> {
        let file = self.state_file(&key, &[Access::Full])?;
        let swap = move |values: &mut Values| {
            let unchanged = values.get(&key) == expected.as_ref();
            if unchanged {
                values.insert(key.clone(), value.clone());
            }
            unchanged
        };
        file.change(swap).await
    }
}

impl Host {
    fn state_file(&self, key: &str, allowed: &[Access]) -> Result<StateFile, Failure> {
        let entry = &self.entry;
        if !entry.grant.state || !allowed.contains(&self.call.access) {
            return Err(self.record.denied(Need::State));
        }
        self.record.used(Need::State);
        if key.len() > MAX_KEY_BYTES {
            return Err(Failure::InvalidInput(format!("a state key is at most {MAX_KEY_BYTES} bytes")));
        }
        // `./a.wasm` and `a.wasm` are one reference.
        let reference = match entry.services.pinned.get(&entry.id.reference) {
            Some(pinned) => pinned.package.clone(),
            None => entry.id.reference.trim_start_matches("./").to_owned(),
        };
        let partition =
            entry.services.state_partition.as_ref().map(|it| format!("-{it}")).unwrap_or_default();
        let name = format!("{}{partition}.json", sha256(reference.as_bytes()));
        Ok(StateFile {
            path: entry.services.root.join(FOLDER).join(&name),
            name,
            shared: entry.services.shared_state.clone(),
            plugin: entry.id.name.clone(),
            reference,
        })
    }
}

impl StateFile {
    /// Saves the values if `edit` says that it changed them, and returns what it said.
    async fn change(self, edit: impl Fn(&mut Values) -> bool + Send + 'static) -> Result<bool, Failure> {
        let lock = match self.shared {
            Some(_) => None,
            None => Some(lock(&self.path.with_extension("lock")).await.map_err(|error| self.failed(error))?),
        };
        blocking(move || {
            let _lock = lock;
            loop {
                let before = self.read()?;
                let mut values = self.parse(before.as_deref())?;
                if !edit(&mut values) {
                    return Ok(false);
                }
                if self.replace(before.as_deref(), &self.render(values)?)? {
                    return Ok(true);
                }
            }
        })
        .await
    }

    fn read(&self) -> Result<Option<Vec<u8>>, Failure> {
        if let Some(shared) = &self.shared {
            return shared.read(&self.name).map_err(unavailable);
        }
        match fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            other => other.map(Some).map_err(|error| self.failed(error)),
        }
    }

    /// Returns false if another change came after `before` was read. A local file's lock rules that out.
    fn replace(&self, before: Option<&[u8]>, content: &[u8]) -> Result<bool, Failure> {
        match &self.shared {
            Some(shared) => shared.swap(&self.name, before, content).map_err(unavailable),
            None => write_atomically(&self.path, content).map(|()| true).map_err(|error| self.failed(error)),
        }
    }

    fn parse(&self, bytes: Option<&[u8]>) -> Result<Values, Failure> {
        let Some(bytes) = bytes else { return Ok(Values::new()) };
        refuse_later(bytes, "version", VERSION).map_err(|cause| self.failed(cause))?;
        let stored = serde_json::from_slice::<Stored>(bytes).ok().filter(|stored| stored.version == VERSION);
        let decode = |(key, value): (String, String)| Some((key, BASE64.decode(value).ok()?));
        stored
            .and_then(|stored| stored.values.into_iter().map(decode).collect())
            .ok_or_else(|| self.failed("the file is damaged. Delete it to start with no state."))
    }

    fn render(&self, values: Values) -> Result<Vec<u8>, Failure> {
        let bytes: usize = values.iter().map(|(key, value)| key.len() + value.len()).sum();
        if bytes > MAX_BYTES || values.len() > MAX_KEYS {
            return Err(Failure::Failed(format!(
                "plugin `{}` has too much state: the limit is {} MB and {MAX_KEYS} keys. Nothing was changed. \
                 It must remove keys, or keep this in a `write` folder.",
                self.plugin,
                MAX_BYTES >> 20
            )));
        }
        let values = values.into_iter().map(|(key, value)| (key, BASE64.encode(value))).collect();
        let stored = Stored { version: VERSION, reference: self.reference.clone(), values };
        serde_json::to_vec(&stored).map_err(|error| self.failed(error))
    }

    fn failed(&self, cause: impl std::fmt::Display) -> Failure {
        Failure::Failed(format!("the state of plugin `{}`, in {FOLDER}/{}: {cause}", self.plugin, self.name))
    }
}

fn unavailable(error: io::Error) -> Failure {
    Failure::Transient(error.to_string())
}

/// Polls, because a thread that waited for the lock could not be stopped at the call's deadline.
async fn lock(path: &Path) -> io::Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let file = File::options().create(true).write(true).truncate(false).open(path)?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(1)).await,
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| Err(Failure::Failed(error.to_string())))
}
