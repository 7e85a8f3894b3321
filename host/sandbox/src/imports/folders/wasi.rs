//! Each function of `wasi:filesystem`: checked and charged here, then handed to wasmtime.

use reigner_core::protected::Use;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemView};
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry, DirectoryEntryStream,
    ErrorCode, HostDescriptor, HostDirectoryEntryStream, MetadataHashValue, NewTimestamp, OpenFlags,
    PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};

use super::Place;
use super::quota::Metered;
use super::reader::FileReader;
use crate::call::Access;
use crate::imports::Host;
use crate::need::Forbidden;

type Fd = Resource<Descriptor>;

/// Functions that need no check: they read or flush something that is already open.
macro_rules! unchecked {
    ($($name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {$(
        async fn $name(&mut self, fd: Fd, $($argument: $type),*) -> $output {
            self.filesystem().$name(fd, $($argument),*).await
        }
    )*};
}

/// Functions that need only the right to act on `path`.
macro_rules! admitted {
    ($($wanted:ident $name:ident($($argument:ident: $type:ty),*) at $path:expr => $output:ty;)*) => {$(
        async fn $name(&mut self, fd: Fd, $($argument: $type),*) -> FsResult<$output> {
            let admitted = self.folders.admit(&fd, $path, Use::$wanted)?;
            admitted.finish(self.filesystem().$name(fd, $($argument),*).await)
        }
    )*};
}

impl HostDescriptor for Host {
    unchecked! {
        advise(offset: u64, length: u64, advice: Advice) -> FsResult<()>;
        get_flags() -> FsResult<DescriptorFlags>;
        get_type() -> FsResult<DescriptorType>;
        is_same_object(other: Fd) -> wasmtime::Result<bool>;
        metadata_hash() -> FsResult<MetadataHashValue>;
        read(length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)>;
        stat() -> FsResult<DescriptorStat>;
        sync() -> FsResult<()>;
        sync_data() -> FsResult<()>;
        // A listing shows protected names too, and a C library asks for the identity of each entry.
        metadata_hash_at(flags: PathFlags, path: String) -> FsResult<MetadataHashValue>;
    }

    admitted! {
        Read readlink_at(path: String) at &path => String;
        Read stat_at(flags: PathFlags, path: String) at "" => DescriptorStat;
        Write remove_directory_at(path: String) at &path => ();
        Write set_times(accessed: NewTimestamp, modified: NewTimestamp) at "" => ();
        Write set_times_at(flags: PathFlags, path: String, accessed: NewTimestamp, modified: NewTimestamp) at &path => ();
        Write unlink_file_at(path: String) at &path => ();
    }

    async fn open_at(
        &mut self,
        fd: Fd,
        follow: PathFlags,
        path: String,
        how: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Fd> {
        let creates = how.contains(OpenFlags::CREATE);
        let writes = creates || how.contains(OpenFlags::TRUNCATE) || flags.contains(DescriptorFlags::WRITE);
        let admitted = self.folders.admit(&fd, &path, if writes { Use::Write } else { Use::Read })?;
        self.folders.check_open_limit()?;
        match self.type_at(&fd, follow, &path).await {
            Ok(DescriptorType::RegularFile | DescriptorType::Directory | DescriptorType::SymbolicLink) => {}
            // Opening a pipe would block a thread that no deadline can stop.
            Ok(_) => return Err(admitted.deny(Forbidden::Device)),
            Err(_) if creates => self.folders.files.take(1).map_err(FsError::trap)?,
            Err(_) => {}
        }
        let place = self.folders.place(&fd)?.join(&path);
        let opened = admitted.finish(self.filesystem().open_at(fd, follow, path, how, flags).await)?;
        self.folders.places.insert(opened.rep(), place);
        self.folders.track(self.table.get(&opened)?);
        Ok(opened)
    }

    async fn create_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        // Making sure that a folder exists is not a write, and libraries do it before each file.
        if self.type_at(&fd, PathFlags::empty(), &path).await.is_ok() {
            return Err(ErrorCode::Exist.into());
        }
        let admitted = self.folders.admit(&fd, &path, Use::Write)?;
        self.folders.files.take(1).map_err(FsError::trap)?;
        admitted.finish(self.filesystem().create_directory_at(fd, path).await)
    }

    async fn rename_at(&mut self, fd: Fd, path: String, new_fd: Fd, new_path: String) -> FsResult<()> {
        self.folders.admit(&fd, &path, Use::Write)?;
        let admitted = self.folders.admit(&new_fd, &new_path, Use::Write)?;
        // A relative link that is moved points somewhere new.
        if matches!(self.type_at(&fd, PathFlags::empty(), &path).await, Ok(DescriptorType::SymbolicLink)) {
            return Err(admitted.deny(Forbidden::Link));
        }
        admitted.finish(self.filesystem().rename_at(fd, path, new_fd, new_path).await)
    }

    /// A link is harmless to the guest, but people and programs outside the sandbox would follow it.
    async fn symlink_at(&mut self, fd: Fd, _target: String, _path: String) -> FsResult<()> {
        Err(self.folders.admit(&fd, "", Use::Read)?.deny(Forbidden::Link))
    }

    async fn link_at(&mut self, _: Fd, _: PathFlags, _: String, new_fd: Fd, _: String) -> FsResult<()> {
        Err(self.folders.admit(&new_fd, "", Use::Read)?.deny(Forbidden::Link))
    }

    async fn read_directory(&mut self, fd: Fd) -> FsResult<Resource<DirectoryEntryStream>> {
        let admitted = self.folders.admit(&fd, "", Use::Read)?;
        self.folders.check_open_limit()?;
        let listing = admitted.finish(self.filesystem().read_directory(fd).await)?;
        self.folders.listings += 1;
        Ok(listing)
    }

    fn read_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynInputStream>> {
        let Descriptor::File(file) = self.table.get(&fd)? else { return Err(ErrorCode::IsDirectory.into()) };
        let reader = FileReader { file: file.file.clone(), position: offset };
        Ok(self.table.push(Box::new(reader) as DynInputStream)?)
    }

    async fn set_size(&mut self, fd: Fd, size: u64) -> FsResult<()> {
        self.charge(&fd, size, 0)?;
        self.filesystem().set_size(fd, size).await
    }

    async fn write(&mut self, fd: Fd, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        self.charge(&fd, offset, bytes.len() as u64)?;
        self.filesystem().write(fd, bytes, offset).await
    }

    fn write_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        self.charge(&fd, offset, 0)?;
        let stream = self.filesystem().write_via_stream(fd, offset)?;
        self.meter(stream)
    }

    fn append_via_stream(&mut self, fd: Fd) -> FsResult<Resource<DynOutputStream>> {
        self.charge(&fd, 0, 0)?;
        let stream = self.filesystem().append_via_stream(fd)?;
        self.meter(stream)
    }

    fn drop(&mut self, fd: Fd) -> wasmtime::Result<()> {
        self.folders.places.remove(&fd.rep());
        HostDescriptor::drop(&mut self.filesystem(), fd)
    }
}

impl Host {
    async fn type_at(&mut self, fd: &Fd, follow: PathFlags, path: &str) -> FsResult<DescriptorType> {
        Ok(self.filesystem().stat_at(Resource::new_borrow(fd.rep()), follow, path.to_owned()).await?.type_)
    }

    /// Charges for `length` bytes at `offset`, and for the hole before them if that is past the file's end.
    fn charge(&mut self, fd: &Fd, offset: u64, length: u64) -> FsResult<()> {
        self.folders.admit(fd, "", Use::Write)?;
        let Descriptor::File(file) = self.table.get(fd)? else { return Err(ErrorCode::BadDescriptor.into()) };
        let hole = offset.saturating_sub(file.file.metadata()?.len());
        self.folders.bytes.take(hole.saturating_add(length)).map_err(FsError::trap)
    }

    fn meter(&mut self, stream: Resource<DynOutputStream>) -> FsResult<Resource<DynOutputStream>> {
        let metered = Metered { stream: self.table.delete(stream)?, quota: self.folders.bytes.clone() };
        Ok(self.table.push(Box::new(metered) as DynOutputStream)?)
    }
}

impl preopens::Host for Host {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Fd, String)>> {
        if self.call.access != Access::Describe {
            self.folders.record_ungranted(&self.entry);
        }
        let folders = preopens::Host::get_directories(&mut self.filesystem())?;
        // They come in the order in which they were mounted.
        for (mount, (fd, _)) in folders.iter().enumerate() {
            self.folders.places.insert(fd.rep(), Place { mount, reserved: None });
        }
        Ok(folders)
    }
}

impl HostDirectoryEntryStream for Host {
    async fn read_directory_entry(
        &mut self,
        listing: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        self.filesystem().read_directory_entry(listing).await
    }

    fn drop(&mut self, listing: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        self.folders.listings = self.folders.listings.saturating_sub(1);
        HostDirectoryEntryStream::drop(&mut self.filesystem(), listing)
    }
}

impl types::Host for Host {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        self.filesystem().convert_error_code(error)
    }

    fn filesystem_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> wasmtime::Result<Option<ErrorCode>> {
        self.filesystem().filesystem_error_code(error)
    }
}
