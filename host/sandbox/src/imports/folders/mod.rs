//! Folders, through `wasi:filesystem`.
//!
//! wasmtime keeps a guest inside each folder and refuses writes to a read-only one. This module stands in front of
//! it to add what it lacks: caps, protected names, the ban on links, the record, and denials in words.

mod mount;
mod quota;
mod reader;
mod wasi;

use std::collections::HashMap;
use std::fs::File;
use std::sync::{Arc, Weak};

use reigner_core::protected::{Use, reserved_name};
use wasmtime::component::Resource;
use wasmtime_wasi::WasiCtxBuilder;
use wasmtime_wasi::filesystem::Descriptor;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;
use wasmtime_wasi::p2::{FsError, FsResult};

pub use self::mount::Mount;
use self::quota::WriteQuota;
use crate::call::{Access, Call};
use crate::entry::Entry;
use crate::fault::Fault;
use crate::grant::{guest_path, is_within};
use crate::need::{self, Forbidden, Need};
use crate::record::Record;

/// Files and listings open at once. They count against the process's limit on open files, which may be as low as 256.
const MAX_OPEN: usize = 64;

/// One call's folders.
pub struct Folders {
    record: Record,
    mounts: Vec<Mount>,
    /// By descriptor.
    places: HashMap<u32, Place>,
    /// A stream keeps its file open after the descriptor is dropped, so the files themselves are counted.
    open: Vec<Weak<File>>,
    listings: usize,
    bytes: WriteQuota,
    files: WriteQuota,
}

/// Where an open file or folder is.
#[derive(Clone, Copy)]
struct Place {
    /// The index of its mount.
    mount: usize,
    /// A name on the way to it, such as `.git`, that may be read and not changed. A guest's later paths start at the
    /// descriptor, and so no longer show that name.
    reserved: Option<&'static str>,
}

impl Place {
    fn join(self, path: &str) -> Self {
        Self { reserved: self.reserved.or_else(|| reserved_name(path, Use::Write)), ..self }
    }
}

impl Folders {
    pub fn open(
        entry: &Entry,
        call: &Call,
        record: &Record,
        wasi: &mut WasiCtxBuilder,
    ) -> Result<Self, Fault> {
        let mounts = entry.mounts.iter().filter(|_| call.access != Access::Describe);
        Ok(Self {
            record: record.clone(),
            mounts: mounts.map(|mount| mount.open(wasi, call.access)).collect::<Result<_, _>>()?,
            places: HashMap::new(),
            open: Vec::new(),
            listings: 0,
            bytes: WriteQuota::new(call.budget.written_bytes(), Fault::Written),
            files: WriteQuota::new(call.budget.files(), Fault::Files),
        })
    }

    /// Records the folders that the plugin requests and lacks. A guest's C library matches paths to folders by itself,
    /// so the host never sees an attempt to use a missing one.
    fn record_ungranted(&self, entry: &Entry) {
        let Some(requests) = entry.requests() else {
            if entry.mounts.is_empty() {
                let fix = need::addition(entry, "read: { /data: ./data }");
                let name = &entry.id.name;
                self.record.note(format!("plugin `{name}` has no folders\n  If it needs one, {fix}"));
            }
            return;
        };
        let lacking = |path: &&String| !entry.mounts.iter().any(|mount| is_within(&mount.guest, path));
        let write = requests.write.iter().filter(lacking).map(|path| Need::Write(guest_path(path)));
        let read = requests.read.iter().filter(lacking).map(|path| Need::Read(guest_path(path)));
        self.record.withheld(read.chain(write));
    }

    fn place(&self, fd: &Resource<Descriptor>) -> FsResult<Place> {
        self.places.get(&fd.rep()).copied().ok_or_else(|| ErrorCode::BadDescriptor.into())
    }

    /// Checks an action on `path` below `fd`, or on `fd` itself if `path` is empty.
    fn admit(&self, fd: &Resource<Descriptor>, path: &str, wanted: Use) -> FsResult<Admitted> {
        let place = self.place(fd)?;
        let Mount { guest, right, .. } = &self.mounts[place.mount];
        let admitted = Admitted { record: self.record.clone(), folder: guest.clone(), wanted };
        if wanted == Use::Write && *right != Use::Write {
            self.record.denied(Need::Write(guest.clone()));
            return Err(ErrorCode::NotPermitted.into());
        }
        let reserved = match wanted {
            Use::Read => reserved_name(path, wanted),
            Use::Write => place.join(path).reserved,
        };
        match reserved {
            Some(name) => Err(admitted.deny(Forbidden::Name(name))),
            None => Ok(admitted),
        }
    }

    fn check_open_limit(&mut self) -> FsResult<()> {
        self.open.retain(|file| file.strong_count() > 0);
        if self.open.len() + self.listings >= MAX_OPEN {
            return Err(FsError::trap(Fault::Crash(format!(
                "tried to hold more than {MAX_OPEN} files open"
            ))));
        }
        Ok(())
    }

    fn track(&mut self, descriptor: &Descriptor) {
        self.open.push(Arc::downgrade(match descriptor {
            Descriptor::File(file) => &file.file,
            Descriptor::Dir(dir) => &dir.dir,
        }));
    }
}

/// An action that the grant allows, and that wasmtime has yet to try.
struct Admitted {
    record: Record,
    folder: String,
    wanted: Use,
}

impl Admitted {
    /// Records the outcome. The grant allowed the action, so "not permitted" from wasmtime means that the path
    /// leads out of the folder.
    fn finish<T>(self, result: FsResult<T>) -> FsResult<T> {
        if let Err(error) = &result
            && matches!(error.downcast_ref(), Some(ErrorCode::NotPermitted))
        {
            return Err(self.deny(Forbidden::Outside));
        }
        self.record.used(match self.wanted {
            Use::Read => Need::Read(self.folder),
            Use::Write => Need::Write(self.folder),
        });
        result
    }

    fn deny(self, forbidden: Forbidden) -> FsError {
        self.record.denied(Need::InFolder(self.folder, forbidden));
        ErrorCode::NotPermitted.into()
    }
}
