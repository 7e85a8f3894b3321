//! A granted folder: checked at start-up, and opened for each call.

use std::io;
use std::path::{Path, PathBuf};

use reigner_core::config::Grant;
use reigner_core::env::resolve_path;
use reigner_core::protected::{Use, real_path};
use wasmtime_wasi::{FsPerms, WasiCtxBuilder};

use crate::Services;
use crate::call::Access;
use crate::fault::Fault;

#[derive(Clone)]
pub struct Mount {
    pub guest: String,
    /// With no link in it.
    host: PathBuf,
    pub right: Use,
}

impl Mount {
    /// The error continues "plugin `name` …".
    pub fn refuse_protected(grant: &Grant, services: &Services) -> Result<(), String> {
        for (guest, folder, right) in folders(grant) {
            let Some(protected) = services.protected.conflict(&resolve_path(&services.root, folder), right)
            else {
                continue;
            };
            let (key, harm) =
                if right == Use::Write { ("write", "let it change") } else { ("read", "expose") };
            return Err(format!(
                "may not be granted `{key}: {{ {guest}: {} }}`: that would {harm} {protected}, which is protected.\n  \
                 Grant a folder that holds only the plugin's own files.",
                folder.display()
            ));
        }
        Ok(())
    }

    /// A folder to write to need not exist yet. The error continues "plugin `name` …".
    pub fn all(grant: &Grant, root: &Path) -> Result<Vec<Self>, String> {
        let mounts = folders(grant).map(|(guest, folder, right)| {
            let host = real_path(&resolve_path(root, folder));
            let problem = match host.metadata() {
                Ok(found) if found.is_dir() => None,
                Ok(_) => Some("it is a file. Grant a folder.".to_owned()),
                Err(error) if error.kind() != io::ErrorKind::NotFound => Some(error.to_string()),
                Err(_) if right == Use::Write => None,
                Err(_) => Some("there is no such folder. Make it, or correct the path.".to_owned()),
            };
            match problem {
                Some(problem) => Err(format!("is granted {} as {guest}, but {problem}", folder.display())),
                None => Ok(Self { guest: guest.clone(), host, right }),
            }
        });
        mounts.collect()
    }

    /// Adds it to `wasi` with the right that `access` leaves it, and returns it with that right.
    pub fn open(&self, wasi: &mut WasiCtxBuilder, access: Access) -> Result<Self, Fault> {
        let failed = |cause: &dyn std::fmt::Display| {
            Fault::Folder(format!("cannot be given {} as {}: {cause}", self.host.display(), self.guest))
        };
        if real_path(&self.host) != self.host {
            return Err(failed(&"it has become a link since it was checked. Start reigner again."));
        }
        if self.right == Use::Write {
            std::fs::create_dir_all(&self.host).map_err(|error| failed(&error))?;
        }
        let right = if access == Access::Full { self.right } else { Use::Read };
        let perms = if right == Use::Write { FsPerms::ReadWrite } else { FsPerms::ReadOnly };
        wasi.preopened_dir(&self.host, &self.guest, perms).map_err(|error| failed(&error))?;
        Ok(Self { right, ..self.clone() })
    }
}

fn folders(grant: &Grant) -> impl Iterator<Item = (&String, &PathBuf, Use)> {
    let read = grant.read.iter().map(|(guest, folder)| (guest, folder, Use::Read));
    read.chain(grant.write.iter().map(|(guest, folder)| (guest, folder, Use::Write)))
}
