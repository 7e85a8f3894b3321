//! The folders that one case is granted. All that can be written to are scratch, so a test changes no real file.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use reigner::Error;
use reigner_core::config::Grant;
use reigner_core::env::resolve_path;
use serde_json::json;

use super::expect::Mismatch;
use super::file::Case;
use crate::author::is_below;
use crate::template;

/// Each scratch folder, by its path in the guest.
pub(super) struct Folders(BTreeMap<PathBuf, PathBuf>);

impl Folders {
    /// Points `grant` at empty folders in `scratch`, then writes the case's `files` there. A folder that the test
    /// file itself grants for reading stays the real one, from `dir`.
    pub fn prepare(grant: &mut Grant, case: &Case, dir: &Path, scratch: &Path) -> Result<Self, Error> {
        let root = scratch.join("folders");
        if root.exists() {
            fs::remove_dir_all(&root).map_err(|error| Error::io(&root, error))?;
        }
        let mut replaced: Vec<_> = grant.write.iter_mut().collect();
        match case.grant {
            Some(_) => grant.read.values_mut().for_each(|host| *host = resolve_path(dir, host)),
            None => replaced.extend(&mut grant.read),
        }
        let mut folders = Self(BTreeMap::new());
        for (number, (guest, host)) in replaced.into_iter().enumerate() {
            *host = root.join(number.to_string());
            fs::create_dir_all(&host).map_err(|error| Error::io(host, error))?;
            folders.0.insert(in_guest(guest), host.clone());
        }
        for (path, text) in &case.files {
            match folders.on_host(path) {
                Err(_) if case.files_are_shared && case.grant.is_some() => {}
                file => template::write(&file?, text.as_bytes())?,
            }
        }
        Ok(folders)
    }

    /// The files that do not hold what is `expected`.
    pub fn check(&self, expected: &BTreeMap<String, String>) -> Vec<Mismatch> {
        let differing = expected.iter().filter_map(|(path, text)| {
            let actual = match self.on_host(path).map(fs::read) {
                Ok(Ok(bytes)) if bytes == text.as_bytes() => return None,
                Ok(Ok(bytes)) => json!(String::from_utf8_lossy(&bytes)).to_string(),
                Ok(Err(error)) => error.to_string(),
                Err(error) => error.to_string(),
            };
            Some(Mismatch::new(path, json!(text), actual))
        });
        differing.collect()
    }

    /// In reverse, so that an inner folder is tried before the one around it.
    fn on_host(&self, path: &str) -> Result<PathBuf, Error> {
        let found = self.0.iter().rev().find_map(|(guest, host)| {
            Some(host.join(in_guest(path).strip_prefix(guest).ok().filter(|below| is_below(below))?))
        });
        found.ok_or_else(|| {
            Error::Usage(format!(
                "{path} is not in a scratch folder. Request its folder under `read` or `write` in plugin.toml."
            ))
        })
    }
}

/// A guest starts in `/`.
fn in_guest(path: &str) -> PathBuf {
    Path::new("/").join(path)
}
